import gzip
import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from emotrace.common.errors import EmotraceError
from emotrace.knowledge import conceptnet
from emotrace.knowledge.conceptnet import convert_conceptnet


def row(start, end, weight=1.0, **info):
    text = json.dumps({**info, "sources": [{"weight": 9}], "weight": weight}, ensure_ascii=False)
    return f"/a/[/r/IsA/,{start}/,{end}/]\t/r/IsA\t{start}\t{end}\t{text}\n"


DUMP = "".join(
    [
        row("/c/en/tea/n/wn/food", "/c/en/drink", 2, surfaceText='"[[tea]]" is a \\ drink\t'),
        row("/c/en/tea", "/c/en/drink/n", 3.5),
        row("/c/en/drink", "/c/en/tea"),
        row("/c/en/tea", "/c/en/weak", 0.99999999),
        row("/c/en/café", '/c/en/"null"'),
        row("/c/en/null", "/c/en/007"),
        row("/c/enm/ale", "/c/en/drink"),
        row("/c/en/tea", "http://dbpedia.example/c/en/tea"),
        row("/c/fr/thé", "/c/en/tea"),
    ]
).encode()


def in_plain_python(content):
    weights = {}
    for line in content.splitlines():
        _, _, start, end, info = line.decode().split("\t")
        weight = json.loads(info)["weight"]
        if start.startswith("/c/en/") and end.startswith("/c/en/") and weight >= 1:
            pair = start.split("/")[3], end.split("/")[3]
            weights[pair] = max(weight, weights.get(pair, 0))
    return [(*pair, float(np.float32(weights[pair]))) for pair in sorted(weights)]


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conceptnet")

    def run(content):
        (folder / "dump").write_bytes(content)
        (folder / "edges").unlink(missing_ok=True)
        try:
            count = convert_conceptnet(folder / "dump", folder / "edges")
        except EmotraceError:
            assert not (folder / "edges").exists()
            raise
        table = parquet.read_table(folder / "edges")
        assert table.column_names == ["start", "end", "weight"]
        assert count == len(table)
        return [tuple(edge.values()) for edge in table.to_pylist()]

    return run


FORMS = {
    "plain": DUMP,
    "gzip": gzip.compress(DUMP),
    "gzip members": gzip.compress(DUMP[:300]) + gzip.compress(DUMP[300:]),
    "Windows": b"\xef\xbb\xbf" + DUMP.replace(b"\n", b"\r\n"),
    "no final newline": DUMP.rstrip(),
    "empty lines": b"\n" + DUMP.replace(b"\n", b"\n\n") + b"\n" * 300,
}


@pytest.mark.parametrize("block_bytes", [200, 1 << 20])
@pytest.mark.parametrize("form", FORMS)
def test_equals_plain_python(convert, monkeypatch, form, block_bytes):
    monkeypatch.setattr(conceptnet, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(conceptnet, "BATCH_ROWS", 2)
    assert convert(FORMS[form]) == in_plain_python(DUMP)
    assert len(in_plain_python(DUMP)) == 4


terms = st.text(
    st.characters(codec="utf-8", min_codepoint=32, exclude_characters="/"), min_size=1, max_size=2
)
nodes = st.builds("/c/{}/{}{}".format, st.sampled_from(["en", "de"]), terms, st.just("/n"))


@settings(max_examples=25)
@given(st.lists(st.builds(row, nodes, nodes, st.floats(-2, 20))))
def test_any_terms_equal_plain_python(convert, rows):
    content = DUMP + "".join(rows).encode()
    assert convert(content) == in_plain_python(content)


@pytest.mark.shared
@pytest.mark.parametrize("name", ["test-build-assertions.csv", "english-extract.csv.gz"])
def test_real_rows_equal_plain_python(convert, shared_data, name):
    content = (shared_data / "conceptnet" / name).read_bytes()
    plain = gzip.decompress(content) if name.endswith(".gz") else content
    assert convert(content) == in_plain_python(plain)


def test_control_character_is_not_a_separator(convert):
    link = "/a/\t/r/ExternalURL\t/c/en/tea\thttp://example.org/\x01\x08\t{}\n"
    assert convert(link.encode() + DUMP) == in_plain_python(DUMP)


def test_row_order_does_not_change_the_bytes(tmp_path):
    for name, lines in ("a", DUMP.splitlines(True)), ("b", DUMP.splitlines(True)[::-1]):
        (tmp_path / "dump").write_bytes(b"".join(lines))
        convert_conceptnet(tmp_path / "dump", tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


FAULTS = {
    "is empty": [b"", b"\n\n", gzip.compress(b"")],
    "no English edges": [row("/c/fr/a", "/c/en/b"), row("/c/en/a", "/c/en/b", 0.5)],
    "truncated or corrupt": [FORMS["gzip"][:-1], FORMS["gzip"][:99], FORMS["gzip"] + b"junk"],
    "last row is cut short": [DUMP[:-3], DUMP[: DUMP.rindex(b"]")], DUMP[: DUMP.rindex(b'{"so')]],
    "line 10 is not 5 tab-separated": [DUMP + b"a\tb\n" + DUMP],
    "line 1 is not 5 tab-separated": [b"<html>Not found</html>", DUMP.replace(b"\t", b",")],
    "CSV quotes": ['/a/\t/r/IsA\t/c/en/a\t/c/en/b\t"{""weight"": 1.0}"\n'],
    "line 5 is not UTF-8": [DUMP.decode().encode("cp1252")],
    "of UTF-8 text": [DUMP.decode().encode("utf-16")],
    "line of over": [b"x" * (3 << 20)],
    "line 1 lacks a term or a finite JSON weight": [
        *(row("/c/en/a", "/c/en/b", bad) for bad in (None, "heavy", float("nan"), 1e300, True)),
        row("/c/en/a", "/c/en/b").replace('{"so', "{so").encode() + DUMP,
        row("/c/en/", "/c/en/b"),
    ],
}


@pytest.mark.parametrize(
    ("message", "index"), [(key, index) for key in FAULTS for index in range(len(FAULTS[key]))]
)
def test_faulty_dump_is_refused(convert, monkeypatch, message, index):
    monkeypatch.setattr(conceptnet, "BLOCK_BYTES", 400)
    content = FAULTS[message][index]
    with pytest.raises(EmotraceError, match=message):
        convert(content if isinstance(content, bytes) else content.encode())


def test_flipped_bit_in_a_gzip_never_changes_the_graph(convert):
    rng = random.Random(0)
    for _ in range(30):
        damaged = bytearray(FORMS["gzip"])
        damaged[rng.randrange(10, len(damaged) - 10)] ^= 1 << rng.randrange(8)
        with pytest.raises(EmotraceError):
            convert(damaged)
