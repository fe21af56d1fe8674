"""Downloading one file over HTTP, through dropped connections and busy servers."""

import gzip
import re
import time
import zlib
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import requests
import urllib3

from emotrace.common.errors import EmotraceError
from emotrace.common.files import sha256_of, whole_file
from emotrace.common.progress import progress_bar, say

MAX_BYTES = 4 << 30
CHUNK_BYTES = 1 << 20
# Some hosts refuse a library's own name. `identity` keeps byte ranges those of the file itself.
HEADERS = {"User-Agent": "emotrace (dataset download)", "Accept-Encoding": "identity"}
WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype\s+html|html|head)\b", re.IGNORECASE)
CONTENT_RANGE = re.compile(r"bytes (?P<first>\d{1,18})-\d+/(?:(?P<size>\d{1,18})|\*)")


@dataclass(frozen=True)
class Patience:
    """How long to keep trying."""

    stall_seconds: float = 30
    first_wait_seconds: float = 1  # Doubles with each failure in a row.
    longest_wait_seconds: float = 120
    failures_in_a_row: int = 6  # An attempt that gets further than any before starts a new count.
    attempts: int = 100


class _TryAgain(Exception):
    """A fault that may pass. `wait` is the seconds that the server asked for."""

    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait


def download(url: str, sha256: str, target: Path, patience: Patience = Patience()) -> None:
    """Make `target` the file at `url`, resuming what an earlier call left beside it.

    The caller must keep other processes away from `target`. The error gives only the reason.
    """
    partial = target.with_name(f"{target.name}.partial")
    furthest = _size(partial)
    failures = 0
    for attempt in range(1, patience.attempts + 1):
        try:
            _attempt(url, sha256, partial, patience.stall_seconds)
            partial.replace(target)
            return
        except _TryAgain as fault:
            failures = 1 if _size(partial) > furthest else failures + 1
            furthest = max(furthest, _size(partial))
            if failures == patience.failures_in_a_row or attempt == patience.attempts:
                raise EmotraceError(f"{fault}, after {attempt} attempts") from fault
            if fault.wait > patience.longest_wait_seconds:
                raise EmotraceError(f"{fault}, and asks to wait {fault.wait:.0f} s") from fault
            wait = max(fault.wait, patience.first_wait_seconds * 2 ** (failures - 1))
            say(f"{url}: {fault}; trying again in {wait:.0f} s")
            time.sleep(wait)


def _attempt(url: str, sha256: str, partial: Path, stall_seconds: float) -> None:
    """Finish `partial` with one request and check it, or raise."""
    held = _size(partial)
    size: int | None
    headers = HEADERS | ({"Range": f"bytes={held}-"} if held else {})
    try:
        with requests.get(url, headers=headers, stream=True, timeout=stall_seconds) as response:
            nothing_left = response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
            if held and nothing_left:
                first, size = held, held
            else:
                _check_status(response)
                first, size = _extent(response, partial)
                _receive(response, partial, first, size)
    except (requests.Timeout, urllib3.exceptions.ReadTimeoutError) as error:
        raise _TryAgain(f"no data came for {stall_seconds:g} s") from error
    except requests.exceptions.SSLError as error:
        raise _TryAgain(f"the secure connection failed ({error})") from error
    except (requests.ConnectionError, urllib3.exceptions.HTTPError) as error:
        raise _TryAgain("the connection failed or dropped") from error
    except requests.RequestException as error:
        raise EmotraceError(str(error)) from error

    if size is not None and _size(partial) < size:
        raise _TryAgain("the server sent only a part")
    actual = sha256_of(partial)
    if actual == sha256:
        return
    if "gzip" in response.headers.get("Content-Encoding", "").lower() and _expand(partial, sha256):
        return
    mismatch = f"its SHA-256 is {actual}"
    if size is None and not response.raw.chunked:
        raise _TryAgain(mismatch)  # With no length stated, a dropped connection looks like the end.
    partial.unlink()
    if first > 0:
        raise _TryAgain(mismatch)  # The part held before may be the one at fault.
    raise EmotraceError(mismatch)


def _check_status(response: requests.Response) -> None:
    status = response.status_code
    if status in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
        return
    reason = f"the server answered HTTP {status}"
    if status < 500 and status not in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
        raise EmotraceError(reason)
    try:
        wait = urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except urllib3.exceptions.InvalidHeader, ValueError:
        wait = 0
    raise _TryAgain(reason, wait)


def _extent(response: requests.Response, partial: Path) -> tuple[int, int | None]:
    """Where in the file the body starts, and the file's size if the server states it."""
    if response.status_code == HTTPStatus.OK:
        return 0, response.raw.length_remaining
    stated = CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
    if not stated or int(stated["first"]) > _size(partial):
        partial.unlink(missing_ok=True)
        raise _TryAgain("the server sent the wrong range of bytes")
    return int(stated["first"]), int(stated["size"]) if stated["size"] else None


def _receive(response: requests.Response, partial: Path, first: int, size: int | None) -> None:
    def next_chunk() -> bytes:
        # read1 gives what has arrived, so a stall loses nothing. The bytes stay encoded because
        # some servers declare `Content-Encoding: gzip` for a file that is itself a .gz.
        return response.raw.read1(CHUNK_BYTES, decode_content=False)

    _check_size(size or 0)
    chunk = next_chunk()
    # Checked before the file is touched, so that a login page does not cost the part held.
    if first == 0 and WEB_PAGE.match(chunk):
        raise EmotraceError("the server sent a web page in its place")
    name = response.url.partition("?")[0].rpartition("/")[2]
    with (
        partial.open("ab") as file,
        progress_bar(name, size, initial=first, unit="B", unit_scale=True) as bar,
    ):
        file.truncate(first)
        written = first
        while chunk:
            written += len(chunk)
            _check_size(written)
            file.write(chunk)
            bar.update(len(chunk))
            chunk = next_chunk()


def _expand(partial: Path, sha256: str) -> bool:
    """Undo the compression that a server applied unasked, if that gives the wanted file."""
    try:
        with whole_file(partial) as draft:
            with gzip.open(partial) as packed, draft.open("wb") as file:
                while chunk := packed.read(CHUNK_BYTES):
                    file.write(chunk)
                    _check_size(file.tell())
            if sha256_of(draft) != sha256:
                raise EmotraceError("not the wanted file either")
    except EmotraceError, gzip.BadGzipFile, EOFError, zlib.error:
        return False
    return True


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise EmotraceError(f"it is past the limit of {MAX_BYTES:,} bytes")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
