"""Putting each dialogue's rows in order, by a column of turn numbers or timestamps."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

from emotrace.common.errors import EmotraceError
from emotrace.tables.columns import header_key
from emotrace.tables.sheet import Sheet
from emotrace.tables.timestamps import DAY, NO_DATE, Moment, day_first_readings, parse_moment

NUMBER = re.compile(r"[+-]?\d{1,30}(?:[.,]\d{1,30})?(?:[eE][+-]?\d\d?)?")
THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3}){1,9}")
NUMBERED = re.compile(r"(.{0,60}[^\d\s:/.,+-][\s_-]?|#)(\d{1,9})")  # "turn 10", "dia3_utt10"
FILE_ORDER = 'or keep the order of the rows with --order ""'

Dialogues = list[list[int]]  # the rows of each


class NotAnOrder(EmotraceError):
    """No value of the column is a number or a time."""


def ordered(sheet: Sheet, dialogues: Dialogues, columns: Mapping[str, str]) -> Dialogues:
    """Sort each dialogue's rows. Rows with the same number or time stay as the file has them."""
    header = columns["order"]
    cells = [cell.strip() for cell in sheet.texts(header)]
    # A dialogue of one turn, or with nothing in the column, has nothing to sort.
    sortable = [rows for rows in dialogues if len(rows) > 1 and any(cells[row] for row in rows)]
    values = {cells[row] for rows in sortable for row in rows}
    if numbers := _numbers(values, cells, sortable):
        readings = [[numbers.get(cell) for cell in cells]]
        _check_read(sheet, header, cells, readings[0], sortable)
        _check_repeats(sheet, columns, cells, sortable)
    else:
        cells = _with_dates(sheet, header, cells)
        readings = [
            _seconds(sheet, header, cells, sortable, day_first)
            for day_first in day_first_readings(set(cells))
        ]
    first, *others = [_sorted(sortable, keys) for keys in readings]
    for other in others:
        for one_way, other_way in zip(first, other, strict=True):
            if one_way != other_way:
                row = next(a for a, b in zip(one_way, other_way, strict=True) if a != b)
                raise EmotraceError(
                    f"{sheet.where(row)}: the turns' order depends on whether {cells[row]!r} in "
                    f"{header!r} gives the day or the month first: write dates as 2024-01-31, "
                    + FILE_ORDER
                )
    by_first_row = {before[0]: after for before, after in zip(sortable, first, strict=True)}
    return [by_first_row.get(rows[0], rows) for rows in dialogues]


def _sorted(dialogues: Dialogues, keys: Sequence[Any]) -> Dialogues:
    steps = [(keys[a], keys[b]) for rows in dialogues for a, b in pairwise(rows)]
    # An export that lists the newest turn first does so within each minute too.
    newest_first = any(a > b for a, b in steps) and not any(a < b for a, b in steps)
    return [
        sorted(rows[::-1] if newest_first else rows, key=keys.__getitem__) for rows in dialogues
    ]


def _numbers(values: set[str], cells: list[str], dialogues: Dialogues) -> dict[str, Decimal]:
    """The number that each value stands for, if the column is mostly one of numbers."""
    grouped = all(THOUSANDS.fullmatch(value) for value in values if "," in value)
    numbers = {
        value: Decimal(value.replace(",", "" if grouped else "."))
        for value in values
        if NUMBER.fullmatch(value) or (grouped and THOUSANDS.fullmatch(value))
    }
    if 2 * len(numbers) >= len(values - {""}):
        return numbers
    numbered = {}
    for value in values:
        if not (match := NUMBERED.fullmatch(value)) or parse_moment(value, False):
            return {}
        numbered[value] = match
    if any(len({numbered[cells[row]][1].casefold() for row in rows}) > 1 for rows in dialogues):
        return {}
    return {value: Decimal(match[2]) for value, match in numbered.items()}


def _with_dates(sheet: Sheet, header: str, cells: list[str]) -> list[str]:
    """Join times of day to the file's column of dates, if it has one."""
    dates = [name for name in sheet.rows.column_names if header_key(name) == "date"]
    moment = parse_moment(next(filter(None, cells), ""), False)
    if not dates or header in dates or moment is None or moment.scale != NO_DATE:
        return cells
    # A workbook's dates come with a midnight.
    days = [date.strip().removesuffix(" 00:00:00") for date in sheet.texts(dates[0])]
    return [cell and f"{day} {cell}" for day, cell in zip(days, cells, strict=True)]


def _seconds(
    sheet: Sheet, header: str, cells: list[str], dialogues: Dialogues, day_first: bool
) -> list[Any]:
    parsed = {cell: parse_moment(cell, day_first) for cell in set(cells) if cell}
    moments: list[Any] = [parsed.get(cell) for cell in cells]
    if dialogues and not any(parsed.values()):
        raise NotAnOrder(
            f"{sheet.path}: {header!r} holds neither turn numbers nor timestamps: "
            f"name another column with --order, {FILE_ORDER}"
        )
    _check_read(sheet, header, cells, moments, dialogues)
    for rows in dialogues:
        for before, row in pairwise(rows):
            if doubt := _doubt(moments[before], moments[row]):
                raise EmotraceError(
                    f"{sheet.where(row)}: {cells[row]!r} in {header!r} may be before or after "
                    f"{cells[before]!r}, as {doubt}: write both as 2024-01-31 14:05+01:00, "
                    + FILE_ORDER
                )
    return [moment and moment.seconds for moment in moments]


def _doubt(before: Moment, after: Moment) -> str | None:
    if before.scale != after.scale:
        return f"one is {after.scale} and the other {before.scale}"
    if before.scale == NO_DATE and before.seconds - after.seconds > DAY / 2:
        return "midnight may lie between them"
    return None


def _check_read(
    sheet: Sheet, header: str, cells: list[str], keys: Sequence[Any], dialogues: Dialogues
) -> None:
    unread = [row for rows in dialogues for row in rows if keys[row] is None]
    if unread:
        row = min(unread)
        raise EmotraceError(
            f"{sheet.where(row)}: {header!r} is {cells[row][:60]!r}, not a turn number or "
            f"timestamp like the others: mend it, name another column with --order, {FILE_ORDER}"
        )


def _check_repeats(
    sheet: Sheet, columns: Mapping[str, str], cells: list[str], dialogues: Dialogues
) -> None:
    """A turn number that comes round again suggests two dialogues taken for one."""
    for rows in dialogues:
        seen = {cells[rows[0]]}
        for before, row in pairwise(rows):
            if cells[row] in seen and cells[row] != cells[before]:
                again = f"{columns['order']!r} is {cells[row]!r} again within one dialogue"
                if "dialogue" not in columns:
                    raise EmotraceError(
                        f"{sheet.where(row)}: {again}: name the column that tells dialogues "
                        f"apart with --dialogue, {FILE_ORDER}"
                    )
                sheet.notes.append(
                    f"at {sheet.unit} {sheet.numbers[row]}, {again}; do two dialogues share an id?"
                )
                return
            seen.add(cells[row])
