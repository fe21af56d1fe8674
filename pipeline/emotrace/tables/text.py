"""Turning a file's bytes into text."""

from pathlib import Path

from charset_normalizer import from_bytes

from emotrace.common.errors import EmotraceError

# Left to choose among every code page, the library misreads short Windows-1252 files.
LIKELY_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text, without a byte-order mark and with its line ends as they are."""
    data = path.read_bytes()
    try:
        if encoding:
            return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise EmotraceError(
            f"{encoding!r} is not an encoding: use a name such as utf-8, cp1251 or shift_jis"
        ) from None
    except UnicodeError as error:
        raise EmotraceError(f"{path} is not {encoding} ({error}): correct --encoding") from None
    # Chat looks like noise to the library, which would then read emoji as Windows-1252. Given
    # next to nothing to judge by, it takes the first encoding that decodes the whole file.
    match = from_bytes(
        data, steps=1, chunk_size=2, cp_isolation=LIKELY_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise EmotraceError(
            f"{path} is not UTF-8, UTF-16 or Windows-1252 text: "
            "save it as UTF-8, or name its encoding with --encoding"
        )
    return str(match).removeprefix("\ufeff")
