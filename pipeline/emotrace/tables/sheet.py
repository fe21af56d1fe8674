"""A file's rows as every format hands them on, before any column has a meaning."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from emotrace.common.errors import EmotraceError

MAX_BYTES = 10**9  # of a file, and of what it unpacks to
MAX_COLUMNS = 1000


@dataclass
class Sheet:
    path: Path
    rows: pa.Table
    numbers: Sequence[int]  # where the user finds each row
    unit: str  # what those numbers count: "line", "row" or "turn"
    notes: list[str] = field(default_factory=list)  # what the user should know of the reading
    dialogue: str | None = None  # the column that follows the file's own grouping, if it has one
    inherited: frozenset[str] = frozenset()  # columns that describe a dialogue, not a turn

    def where(self, row: int) -> str:
        return f"{self.path}, {self.unit} {self.numbers[row]}"

    def texts(self, header: str) -> list[str]:
        """A column as text, with "" for a missing value."""
        cells = python_values(self.rows[header])
        return [cell if type(cell) is str else cell_text(cell) for cell in cells]


def python_values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """A column's values, with times as text: Python's datetime cannot hold nanoseconds."""
    return (column.cast(pa.string()) if pa.types.is_temporal(column.type) else column).to_pylist()


def cell_text(value: Any) -> str:
    """A typed cell as someone would have typed it: 7.0 is 7, and a missing value is blank."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def text_column(cells: Sequence[str | None]) -> pa.Array:
    """An Arrow column of text. Half of an emoji, left by a program that cut it, becomes U+FFFD."""
    try:
        return pa.array(cells, pa.string())
    except UnicodeEncodeError:
        mended = [
            cell and cell.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            for cell in cells
        ]
        return pa.array(mended, pa.string())


def distinct_headers(headers: Sequence[str]) -> list[str]:
    """Name the blank headers by position, and number the repeated ones."""
    names: dict[str, None] = {}
    for position, header in enumerate(text_column(headers).to_pylist(), 1):
        name = base = header.strip() or f"column {position}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} ({copy})"
        names[name] = None
    return list(names)


def check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise EmotraceError(
            f"{path} holds {size:,} bytes of data, over the limit of {MAX_BYTES:,}: "
            "divide it into smaller files"
        )


def check_width(path: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise EmotraceError(
            f"{path} has more than {MAX_COLUMNS:,} columns: remove those that you do not need"
        )
