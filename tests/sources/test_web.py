import gzip
import time
from email.utils import formatdate

import pytest
from tests.sources.server import BODY, answer, serving, sha256

from emotrace.common.errors import EmotraceError
from emotrace.sources import web
from emotrace.sources.web import Patience, download

PAGE = b"\n<!DOCTYPE html><html>Please sign in</html>"
GZIPPED = {"Content-Encoding": "gzip"}


@pytest.fixture
def target(tmp_path):
    return tmp_path / "file"


def succeeds(target, *script, body=BODY, **patience):
    with serving(*script) as server:
        download(server.url, sha256(body), target, Patience(**patience))
    assert target.read_bytes() == body
    assert list(target.parent.iterdir()) == [target]
    return server.seen


def fails(target, message, *script, **patience):
    with serving(*script) as server, pytest.raises(EmotraceError, match=message):
        download(server.url, sha256(BODY), target, Patience(**patience))
    assert not target.exists()
    return server.seen


def ranges(seen):
    return [headers["Range"] for headers in seen]


def test_names_itself_and_asks_for_plain_bytes(target):
    [headers] = succeeds(target, answer())
    assert headers["User-Agent"].startswith("emotrace")
    assert headers["Accept-Encoding"] == "identity"


@pytest.mark.parametrize("length", [True, False])
@pytest.mark.parametrize("has_ranges", [True, False])
def test_dropped_connection_resumes(target, has_ranges, length):
    seen = succeeds(target, answer(cut=1234, length=length), answer(ranges=has_ranges))
    assert ranges(seen) == [None, "bytes=1234-"]


def test_progress_renews_patience_up_to_the_total(target):
    fails(target, "after 10 attempts", answer(cut=2000), attempts=10)
    assert len(succeeds(target, answer(cut=2000))) == 15


def test_starting_over_is_not_progress(target):
    assert len(fails(target, "dropped", answer(cut=2000, ranges=False))) == 6


def test_server_that_caps_its_ranges(target):
    capped = answer(BODY[10:20], 206, {"Content-Range": f"bytes 10-19/{len(BODY)}"})
    assert ranges(succeeds(target, answer(cut=10), capped, answer()))[-1] == "bytes=20-"


@pytest.mark.parametrize("stated", ["bytes 999-1000/50000", "nonsense"])
def test_wrong_range_starts_over(target, stated):
    wrong = answer(b"xx", 206, {"Content-Range": stated})
    assert ranges(succeeds(target, answer(cut=10), wrong, answer())) == [None, "bytes=10-", None]


@pytest.mark.parametrize(
    ("held", "requests"), [(BODY[:99], 1), (BODY, 1), (b"stale", 2), (BODY + b"x", 2)], ids=range(4)
)
def test_part_left_by_a_killed_run(target, held, requests):
    target.with_name("file.partial").write_bytes(held)
    assert len(succeeds(target, answer())) == requests


@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_busy_server_is_retried_with_back_off(target, waits, status):
    fails(target, f"HTTP {status}, after 6 attempts", answer(b"busy", status))
    assert waits == [1, 2, 4, 8, 16]


@pytest.mark.parametrize(("header", "wait"), [("7", 7), ("soon", 1), (formatdate(0), 1)])
def test_retry_after(target, waits, header, wait):
    succeeds(target, answer(b"", 429, {"Retry-After": header}), answer())
    assert waits == [wait]


@pytest.mark.parametrize("header", ["3600", formatdate(time.time() + 86400)], ids=["s", "date"])
def test_retry_after_past_the_limit_ends_at_once(target, waits, header):
    fails(target, "asks to wait", answer(b"", 503, {"Retry-After": header}))
    assert waits == []


@pytest.mark.parametrize("status", [204, 403, 404, 416])
def test_refusal_is_not_retried(target, status):
    assert len(fails(target, f"HTTP {status}", answer(b"", status))) == 1


def test_stall_times_out_and_keeps_what_came(target):
    fails(target, "no data came", answer(cut=500, stall=True), stall_seconds=0.5, attempts=1)
    assert ranges(succeeds(target, answer())) == ["bytes=500-"]


def test_server_that_never_answers(target):
    silence = lambda handler: handler.server.closing.wait()  # noqa: E731
    fails(target, "no data came", silence, stall_seconds=0.05, attempts=2)


def test_redirect_keeps_the_range(target):
    moved = answer(b"", 302, {"Location": "/elsewhere"})
    assert ranges(succeeds(target, answer(cut=10), moved, answer()))[-1] == "bytes=10-"


def test_redirect_loop(target):
    fails(target, "redirects", answer(b"", 302, {"Location": "/again"}))


def test_wrong_checksum_never_becomes_the_file(target):
    assert len(fails(target, sha256(b"other"), answer(b"other"))) == 1
    assert not list(target.parent.iterdir())


def test_web_page_neither_becomes_the_file_nor_costs_the_part_held(target):
    fails(target, "web page", answer(cut=700), answer(PAGE, ranges=False))
    assert ranges(succeeds(target, answer())) == ["bytes=700-"]


def test_gz_file_declared_as_content_encoding_stays_packed(target):
    packed = gzip.compress(BODY)
    succeeds(target, answer(packed, headers=GZIPPED), body=packed)


def test_compression_applied_unasked_is_undone(target):
    packed = gzip.compress(BODY)
    succeeds(target, answer(packed, headers=GZIPPED, cut=900), answer(packed, headers=GZIPPED))


@pytest.mark.parametrize("body", [gzip.compress(PAGE), b"not gzip"], ids=["page", "plain"])
def test_wrong_encoded_body(target, body):
    fails(target, "SHA-256", answer(body, headers=GZIPPED))


@pytest.mark.parametrize("length", [True, False])
def test_size_limit(target, monkeypatch, length):
    monkeypatch.setattr(web, "MAX_BYTES", 1000)
    fails(target, "limit of 1,000 bytes", answer(length=length))
