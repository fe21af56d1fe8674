"""What CSV files and worksheets share: a header somewhere near the top, then rows of cells."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from emotrace.tables.columns import roles_among
from emotrace.tables.sheet import Sheet, check_width, distinct_headers, text_column

HEADER_SEARCH_ROWS = 50

Row = tuple[int, list[str]]  # its number in the file, and its cells


class Header(NamedTuple):
    fit: tuple[int, bool]  # the roles it fills; whether it has several cells, unlike a title
    position: int


def is_blank(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def find_header(rows: Sequence[Row], named: Mapping[str, str]) -> Header | None:
    """The row that names a column of text and the most other roles; the first of equals."""
    top = [cells for _, cells in rows[:HEADER_SEARCH_ROWS]]
    candidates = [
        Header((len(roles), _filled(cells) > 1), position)
        for position, cells in enumerate(top)
        if "text" in (roles := roles_among(cells, named)) and not _is_data(top, position, named)
    ]
    return max(candidates, key=lambda header: header.fit, default=None)


def _is_data(rows: list[list[str]], position: int, named: Mapping[str, str]) -> bool:
    """Whether a row only looks like a header, as `17,message,user,Hello` does."""
    cells = rows[position]
    if all(_filled(above) < _filled(cells) for above in rows[:position]):
        return False  # Titles are narrower than their table.
    column = next(k for k, cell in enumerate(cells) if "text" in roles_among([cell], named))
    recurs = any(row != cells and row[column : column + 1] == [cells[column]] for row in rows)
    few_roles = len(roles_among(cells, named)) < min(3, max(2, _filled(cells)))
    return recurs or few_roles or any(cell.strip().isdigit() for cell in cells)


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def sheet_below(path: Path, rows: Sequence[Row], position: int, unit: str) -> Sheet:
    """The table whose header is `rows[position]`, without columns that are wholly empty."""
    number, header = rows[position]
    notes = []
    if position:
        notes.append(f"the header is {unit} {number}; what stands above it was not read as turns")
    below = rows[position + 1 :]
    # Exports that were joined end to end repeat their header.
    body = [row for row in below if row[1] != header or len(header) == 1]
    if len(body) < len(below):
        notes.append(f"{len(below) - len(body):,} repeat(s) of the header were not read as turns")
    cells = [header, *(row[1] for row in body)]
    check_width(path, max(map(len, cells)))
    columns = list(zip_longest(*cells, fillvalue=""))
    names = distinct_headers([column[0] for column in columns])
    table = pa.table(
        {
            name: text_column(column[1:])
            for name, column in zip(names, columns, strict=True)
            if not is_blank(column)
        }
    )
    return Sheet(path, table, [row[0] for row in body], unit, notes)
