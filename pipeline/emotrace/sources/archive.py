"""Reading members of a zip archive as streams. Nothing is extracted, so no name can escape."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from emotrace.common.errors import EmotraceError

# WikiText-103's train text, the largest member that a preset reads, is about 0.5 GiB.
MAX_MEMBER_BYTES = 2 << 30

Archive = Path | IO[bytes]


def member_names(archive: Archive) -> list[str]:
    """The sorted names of the archive's files, without folders and macOS's metadata."""
    with _open_zip(archive) as zip_file:
        return _file_names(zip_file)


@contextmanager
def open_member(
    archive: Archive, pattern: str, max_bytes: int = MAX_MEMBER_BYTES
) -> Iterator[IO[bytes]]:
    """A seekable stream of the one member whose full name matches the glob (`*` matches `/` too).

    The member's CRC is checked when the block ends, however much of it was read.
    """
    name = _name_of(archive)
    with _open_zip(archive) as zip_file:
        matches = [member for member in _file_names(zip_file) if fnmatchcase(member, pattern)]
        if len(matches) != 1:
            raise EmotraceError(
                f"{name}: {len(matches)} members match {pattern!r} where one should: "
                "check that it is the right archive"
            )
        member = zip_file.getinfo(matches[0])
        # zipfile never returns more than the declared size, so the declaration can be trusted.
        if member.file_size > max_bytes:
            raise EmotraceError(
                f"{name}: {member.filename!r} expands to {member.file_size:,} bytes, past the "
                f"limit of {max_bytes:,}: check that it is the right archive"
            )
        # Only these two methods does zipfile expand in steps of bounded size.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise EmotraceError(
                f"{name}: {member.filename!r} is not compressed with deflate: zip it again"
            )
        try:
            stream = zip_file.open(member)
        except (BadZipFile, RuntimeError, ValueError, OSError) as error:
            raise _damaged(name, error) from error
        try:
            with stream:
                yield stream
                # A text wrapper closes the stream under it, perhaps before the end.
                with zip_file.open(member) if stream.closed else stream as rest:
                    while rest.read(1 << 20):
                        pass
        except (BadZipFile, zlib.error, EOFError) as error:
            raise _damaged(name, error) from error


def _open_zip(archive: Archive) -> ZipFile:
    try:
        return ZipFile(archive)
    except (BadZipFile, NotImplementedError, ValueError) as error:
        raise _damaged(_name_of(archive), error) from error


def _file_names(zip_file: ZipFile) -> list[str]:
    return sorted(
        name for name in zip_file.namelist() if not name.endswith("/") and "__MACOSX/" not in name
    )


def _name_of(archive: Archive) -> str:
    return str(archive if isinstance(archive, Path) else getattr(archive, "name", "the archive"))


def _damaged(name: str, error: Exception) -> EmotraceError:
    return EmotraceError(
        f"{name} is not a readable zip archive ({str(error) or 'it ends early'}): get a fresh copy"
    )
