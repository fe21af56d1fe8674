"""Telling a file's format from its content, since exports are often named wrongly."""

import re
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from emotrace.common.errors import EmotraceError
from emotrace.tables.columns import header_key, no_text_column, roles_among
from emotrace.tables.delimited import Layout, find_layout, likely_header, read_delimited
from emotrace.tables.records import LISTS_OF_TURNS, read_json_records, sheet_of_records
from emotrace.tables.sheet import Sheet, check_bytes, check_width, distinct_headers
from emotrace.tables.text import read_text
from emotrace.tables.transcript import parse_turn, read_transcript
lazy from emotrace.tables.workbook import read_workbook  # openpyxl is slow to import.

UNREAD_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook: save it as a plain .xlsx or CSV",
    b"\x1f\x8b": "compressed: unpack it first",
    b"%PDF": "a PDF: export the conversations as CSV",
    b"{\\rt": "rich text: save it as plain text",
    b"WEBV": "subtitles: write each turn as `Name: text`, without the cues",
    **dict.fromkeys([b"<?xm", b"<!DO", b"<!do", b"<htm"], "HTML or XML: save it as .xlsx or CSV"),
}
JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{])')


def read_sheet(path: Path, named: Mapping[str, str], encoding: str | None) -> Sheet:
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise EmotraceError(f"{path} {problem}: give the path of a file of conversations")
    check_bytes(path, path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1":
        return _read_parquet(path, named)
    if start == b"PK\x03\x04":
        return read_workbook(path, named)
    for signature, advice in UNREAD_FORMATS.items():
        if start.startswith(signature):
            raise EmotraceError(f"{path} is {advice}")
    return _read_text_format(path, read_text(path, encoding), named)


def _read_text_format(path: Path, text: str, named: Mapping[str, str]) -> Sheet:
    suffix = path.suffix.lower()
    if not text.strip():
        raise EmotraceError(f"{path} is empty: export it again")
    if text[:20].count("\0") > 5:
        raise EmotraceError(f"{path} is not plain text: if it is UTF-16, add --encoding utf-16-le")
    if suffix in (".json", ".jsonl", ".ndjson") or JSON_START.match(text):
        return read_json_records(path, text, named)
    is_table = suffix in (".csv", ".tsv")
    layout = find_layout(text, named)
    if layout and (is_table or not _is_speech(layout)):
        return read_delimited(path, text, layout)
    if is_table:
        raise no_text_column(path, likely_header(text), named)
    return read_transcript(path, text)


def _is_speech(layout: Layout) -> bool:
    """Whether a supposed header is just a line of a transcript that has the word "message"."""
    if ": " in layout.cells[0] and parse_turn(layout.cells[0]):
        return True
    return layout.header.position > 0 and layout.header.fit[0] < 2


def _read_parquet(path: Path, named: Mapping[str, str]) -> Sheet:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_bytes(path, sum(group.total_byte_size for group in groups))
            check_width(path, len(file.schema_arrow))
            rows = file.read()
        rows.validate(full=True)
        nested = [field.name for field in rows.schema if pa.types.is_nested(field.type)]
        if "text" in roles_among(nested, named) or LISTS_OF_TURNS & set(map(header_key, nested)):
            return sheet_of_records(path, rows.to_pylist(), named)
        rows = rows.rename_columns(distinct_headers(rows.column_names))
    except EmotraceError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise EmotraceError(f"{path} is a damaged Parquet file: export it again") from error
    return Sheet(path, rows.replace_schema_metadata(), range(1, len(rows) + 1), "row")
