"""Writing a table as JSON Lines, CSV or Parquet: whole or not at all, and safe to open."""

import csv
import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.parquet as pq

from emotrace.common.errors import EmotraceError
from emotrace.common.files import whole_file
from emotrace.tables.sheet import cell_text, python_values

SUFFIXES = (".jsonl", ".csv", ".parquet")
ROWS_AT_ONCE = 2000
FORMULA = re.compile(r"[\t\r]|[\s\0]*[=+\-@＝＋－＠]")
# Where Excel expects semicolons, a cell also starts after each `;` and line break in a text.
# There, a sign counts only before a call or a link, which spares ";-)" and lists.
INNER_FORMULA = re.compile(r'(?<=[;\r\n])(?=[ \t"]*(=|[+\-@][^;\r\n]*\w[(|]))')
NEGATIVE_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?")
# JSON allows these inside a string, but many programs end a line at them.
LINE_ENDS = re.compile("[\x85\u2028\u2029]")


def check_destination(out: Path, source: Path, model: Path) -> None:
    """Refuse now what would fail, or do harm, after the model has run."""
    if out.suffix.lower() not in SUFFIXES:
        raise EmotraceError(f"{out} has no known suffix: end it in {' or '.join(SUFFIXES)}")
    out = out.resolve()
    if out.exists():
        if source.exists() and out.samefile(source):
            raise EmotraceError(f"{out} is the input file: give -o another name")
        if not out.is_file():
            raise EmotraceError(f"{out} is not a regular file: give -o another name")
        if out.parent == model.resolve():
            raise EmotraceError(f"{out} is in the model's folder: give -o another name")
    folder = next(parent for parent in out.parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise EmotraceError(
            f"{out} cannot be written in {folder} ({error.strerror}): give -o another folder"
        ) from None


def write_table(table: pa.Table, out: Path) -> None:
    suffix = out.suffix.lower()
    with whole_file(out.resolve()) as draft:
        if suffix == ".parquet":
            pq.write_table(table, draft)
        elif suffix == ".csv":
            # Excel takes a file without a byte-order mark for the local code page.
            with draft.open("w", encoding="utf-8-sig", newline="") as file:
                write_csv(table, file)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                names = table.column_names
                for row in _rows(table):
                    file.write(json_line(dict(zip(names, row, strict=True))))


def write_csv(table: pa.Table, file: TextIO) -> None:
    writer = csv.writer(file)
    writer.writerow(map(_inert, table.column_names))
    writer.writerows(map(_inert, row) for row in _rows(table))


def json_line(record: dict[str, Any]) -> str:
    try:
        line = json.dumps(record, ensure_ascii=False, allow_nan=False, default=cell_text)
    except ValueError:  # JSON has no NaN or infinity, which a Parquet input may hold.
        loose = json.dumps(record, default=cell_text)
        return json_line(json.loads(loose, parse_constant=lambda _: None))
    return LINE_ENDS.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(ROWS_AT_ONCE):
        yield from zip(*map(python_values, batch.columns), strict=True)


def _inert(value: Any) -> str:
    """A cell that a spreadsheet shows and does not run."""
    text = INNER_FORMULA.sub("'", value if type(value) is str else cell_text(value))
    return f"'{text}" if FORMULA.match(text) and not NEGATIVE_NUMBER.fullmatch(text) else text
