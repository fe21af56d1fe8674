"""CSV and TSV, read as text. The separator is the one that makes sense of the header."""

import csv
import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from emotrace.common.errors import EmotraceError
from emotrace.tables.grid import HEADER_SEARCH_ROWS, Header, Row, find_header, is_blank, sheet_below
from emotrace.tables.sheet import MAX_BYTES, Sheet

SEPARATORS = ",\t;|"
HEADER_SEARCH_CHARACTERS = 1_000_000


class Layout(NamedTuple):
    separator: str
    header: Header
    cells: list[str]  # of the header


def find_layout(text: str, named: Mapping[str, str]) -> Layout | None:
    """The separator and the header row, or None if no separator gives a column of text."""
    layouts = []
    for separator in SEPARATORS:
        top = _top_rows(text, separator)
        if header := find_header(top, named):
            layouts.append(Layout(separator, header, top[header.position][1]))
    return max(layouts, key=lambda layout: layout.header.fit, default=None)


def likely_header(text: str) -> list[str]:
    """The widest of the first rows, to show a user whose columns were not recognised."""
    rows = [cells for separator in SEPARATORS for _, cells in _top_rows(text, separator)[:1]]
    return max(rows, key=len, default=[])


def read_delimited(path: Path, text: str, layout: Layout) -> Sheet:
    separator, position = layout.separator, layout.header.position
    spaced = all(cell.startswith(" ") for cell in layout.cells[1:])
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": spaced}
    if separator == "\t" and _quotes_are_text(text, layout):
        dialect["quoting"] = csv.QUOTE_NONE
    rows: list[Row] = []
    try:
        rows.extend(_rows(text, strict=True, **dialect))
    except _BrokenQuote as error:
        raise EmotraceError(
            f"{path}, line {error}: a quote opens a cell and does not close it: "
            'put the whole cell in quotes, and double each quote inside it ("")'
        ) from None
    _check_widths(path, rows[position:], separator)
    return sheet_below(path, rows, position, "line")


class _BrokenQuote(Exception):
    """Holds the line on which the broken row starts."""


def _rows(text: str, **dialect: Any) -> Iterator[Row]:
    """Each row that is not blank, with the line on which it starts."""
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(io.StringIO(text, newline=None), **dialect)
    line = 1
    try:
        for cells in reader:
            if not is_blank(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise _BrokenQuote(line) from None


def _top_rows(text: str, separator: str) -> list[Row]:
    rows = _rows(text[:HEADER_SEARCH_CHARACTERS], delimiter=separator)
    return list(islice(rows, HEADER_SEARCH_ROWS))


def _quotes_are_text(text: str, layout: Layout) -> bool:
    """Whether a TSV was written without quoting, so that a quote which opens a turn is part of it.

    Each line of such a file is a whole row, and reading quotes would break or join some rows.
    """
    if '"' not in text:
        return False
    lines = [cells for _, cells in _rows(text, delimiter="\t", quoting=csv.QUOTE_NONE)]
    if layout.cells not in lines[:HEADER_SEARCH_ROWS]:
        return False
    if any(len(cells) != len(layout.cells) for cells in lines[layout.header.position :]):
        return False
    with suppress(_BrokenQuote):
        return sum(1 for _ in _rows(text, delimiter="\t", strict=True)) < len(lines)
    return True


def _check_widths(path: Path, rows: list[Row], separator: str) -> None:
    """Refuse a row of another width than the header: its cells may be in the wrong columns."""
    header, body = rows[0][1], rows[1:]
    widths = {len(cells) for _, cells in body}
    if len(widths) == 1:
        # Some programs end the header, or every row but the header, with a separator.
        shared = min(len(header), *widths)
        if all(is_blank(cells[shared:]) for _, cells in rows):
            return
    for line, cells in body:
        if len(cells) != len(header):
            raise EmotraceError(
                f"{path}, line {line} has {len(cells)} cell(s) and the header has {len(header)}: "
                f"give it a cell for each column, and put quotes around text that holds "
                f"{separator!r} or a line break; remove it if it is a footer"
            )
