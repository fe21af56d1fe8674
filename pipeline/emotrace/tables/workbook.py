"""Excel workbooks: the one sheet that holds turns, with every cell as text."""

import warnings
import zipfile
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from emotrace.common.errors import EmotraceError
from emotrace.tables.columns import listing, no_text_column
from emotrace.tables.grid import Row, find_header, is_blank, sheet_below
from emotrace.tables.sheet import MAX_COLUMNS, Sheet, cell_text, check_bytes, check_width

EXCEL_ROWS = 1_048_576


def read_workbook(path: Path, named: Mapping[str, str]) -> Sheet:
    try:
        with zipfile.ZipFile(path) as archive:
            check_bytes(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions.
            grids = _visible_sheets(path)
    except EmotraceError, MemoryError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise EmotraceError(
            f"{path} is damaged or is not an Excel workbook: save it again as .xlsx or CSV"
        ) from error
    headers = {name: header for name, rows in grids.items() if (header := find_header(rows, named))}
    if not headers:
        tops = [cells for rows in grids.values() for _, cells in rows[:5]]
        raise no_text_column(path, max(tops, key=len, default=[]), named)
    best_fit = max(header.fit for header in headers.values())
    best = [name for name, header in headers.items() if header.fit == best_fit]
    if len(best) > 1:
        raise EmotraceError(
            f"{path} has turns on the sheets {listing(best)}: "
            "move them onto one sheet, or hide all but the one to read"
        )
    [name] = best
    sheet = sheet_below(path, grids[name], headers[name].position, "row")
    if others := [other for other, rows in grids.items() if rows and other != name]:
        sheet.notes.append(f"read the sheet {name!r}, and not {listing(others)}")
    return sheet


def _visible_sheets(path: Path) -> dict[str, list[Row]]:
    cells = _cells(path, computed=False)
    if any(cell.data_type == "f" for rows in cells.values() for row in rows for cell in row):
        for name, rows in _cells(path, computed=True).items():
            for row, computed_row in zip(cells[name], rows, strict=False):
                for position, cell in enumerate(computed_row):
                    # A turn such as "=D" has no result, or an error: it stays as it was typed.
                    if cell.data_type != "e" and (cell.value, cell.data_type) != (None, "n"):
                        row[position] = cell
    grids = {}
    for name, rows in cells.items():
        texts = (list(map(_text, row)) for row in rows)
        grids[name] = [(number, row) for number, row in enumerate(texts, 1) if not is_blank(row)]
    return grids


def _text(cell: Any) -> str:
    text = unescape(cell_text(cell.value))
    # An id that shows as 007 may be the number 7 in the format 000.
    is_padded = cell.data_type == "n" and text.isdigit() and set(cell.number_format) == {"0"}
    return text.zfill(len(cell.number_format)) if is_padded else text


def _cells(path: Path, computed: bool) -> dict[str, list[list[Any]]]:
    """The cells of each visible sheet, with formulas as they were typed or as last computed."""
    sheets: dict[str, list[list[Any]]] = {}
    # Given an open file, openpyxl does not insist on a suffix.
    with (
        path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=computed)) as workbook,
    ):
        worksheets: list[Any] = workbook.worksheets
        for worksheet in worksheets:
            if worksheet.sheet_state == "visible":
                worksheet.reset_dimensions()  # Some exporters state a size that would cut rows off.
                rows = sheets[worksheet.title] = []
                for row in worksheet.iter_rows():
                    # Formatting can stretch a row to the sheet's last column.
                    if any(cell.value is not None for cell in row[MAX_COLUMNS:]):
                        check_width(path, len(row))
                    rows.append(list(row[:MAX_COLUMNS]))
                    if len(rows) > EXCEL_ROWS:
                        raise ValueError("a row number beyond Excel's last")
    return sheets
