"""One reader for every file of conversations that a user brings."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from emotrace.common.errors import EmotraceError
from emotrace.common.progress import say
from emotrace.common.turns import TURNS
from emotrace.tables.columns import find_columns, usual_column
from emotrace.tables.formats import read_sheet
from emotrace.tables.names import speaker_key, tidy
from emotrace.tables.ordering import Dialogues, NotAnOrder, ordered
from emotrace.tables.sheet import Sheet

ONLY_DIALOGUE = "1"
ROUNDED_ID = re.compile(r"\d[.,]\d{1,5}E\+\d\d")  # as Excel saves 12 digits or more in a CSV


@dataclass(frozen=True)
class Chats:
    sheet: Sheet
    turns: pa.Table  # follows TURNS; dialogues come in the order of their first rows
    row_of_turn: NDArray[np.int64]
    columns: dict[str, str]  # role to header, for the roles that the file has

    @property
    def rows(self) -> pa.Table:
        """The file's own columns, in the file's order."""
        return self.sheet.rows

    def where(self, turn: int) -> str:
        """The file and the place in it of a row of `turns`, for a message."""
        return self.sheet.where(self.row_of_turn[turn])


def read_chats(
    path: Path, columns: Mapping[str, str] = MappingProxyType({}), encoding: str | None = None
) -> Chats:
    """Read a file of conversations, saying on standard error whatever had to be assumed.

    `columns` gives the header of any role; "" says that the file has no such column.
    """
    sheet = read_sheet(Path(path), columns, encoding)
    if not len(sheet.rows):
        raise EmotraceError(f"{path} holds no turns: export it again")
    found = find_columns(sheet, columns)
    ids = _dialogue_ids(sheet, found.get("dialogue"))
    dialogues = _in_order(sheet, _grouped(ids), found, columns)
    if "speaker" not in found:
        sheet.notes.append("no speaker column (see --speaker), so one person says every turn")
    blank = [""] * len(ids)
    speakers = sheet.texts(found["speaker"]) if "speaker" in found else blank
    labels = sheet.texts(found["label"]) if "label" in found else blank
    texts = sheet.texts(found["text"])
    _note_blanks(sheet, found["text"], texts)
    if "speaker" in found:
        _note_blanks(sheet, found["speaker"], speakers)
    label_of = {label: tidy(label).lower() or None for label in set(labels)}
    row_of_turn = np.array([row for rows in dialogues for row in rows], np.int64)
    turn_of_row = np.empty(len(ids), np.int32)
    turn_of_row[row_of_turn] = [turn for rows in dialogues for turn in range(len(rows))]
    by_row = [
        ids,
        turn_of_row,
        _one_spelling_each(speakers),
        texts,
        [label_of[label] for label in labels],
    ]
    for note in sheet.notes:
        say(f"note: {path}: {note}")
    return Chats(sheet, pa.table(by_row, schema=TURNS).take(row_of_turn), row_of_turn, found)


def _in_order(
    sheet: Sheet, dialogues: Dialogues, found: dict[str, str], named: Mapping[str, str]
) -> Dialogues:
    """Sort by the named column, or by the best usual one that gives an order, kept in `found`."""
    if "order" in named:
        return ordered(sheet, dialogues, found) if named["order"] else dialogues
    untried = [name for name in sheet.rows.column_names if name not in found.values()]
    header = found.pop("order", None)
    while header:
        cells = sheet.texts(header)
        # A ticket's own date is the same in all its rows.
        if any(cells[row] != cells[rows[0]] for rows in dialogues for row in rows):
            try:
                dialogues = ordered(sheet, dialogues, found | {"order": header})
            except NotAnOrder:
                sheet.notes.append(f"{header!r} holds neither numbers nor times, so is no order")
            else:
                found["order"] = header
                break
        header = usual_column(sheet, "order", untried)
        untried = [name for name in untried if name != header]
    return dialogues


def _note_blanks(sheet: Sheet, header: str, cells: list[str]) -> None:
    if blank := cells.count(""):
        first = f"{sheet.unit} {sheet.numbers[cells.index('')]}"
        sheet.notes.append(f"{blank:,} turn(s) have no {header!r}; the first is {first}")


def _dialogue_ids(sheet: Sheet, header: str | None) -> list[str]:
    if header is None:
        sheet.notes.append("no dialogue column (see --dialogue), so the file is one dialogue")
        return [ONLY_DIALOGUE] * len(sheet.rows)
    ids = [cell.strip() for cell in sheet.texts(header)]
    if "" in ids:
        raise EmotraceError(
            f"{sheet.where(ids.index(''))}: {header!r} is blank: "
            "give every row its dialogue's id, and remove rows that are not turns"
        )
    if rounded := next(filter(ROUNDED_ID.fullmatch, ids), None):
        sheet.notes.append(
            f"{header!r} is {rounded!r} at {sheet.unit} {sheet.numbers[ids.index(rounded)]}: "
            "if a spreadsheet rounded the ids, dialogues have merged, so export them as text"
        )
    return ids


def _grouped(ids: list[str]) -> Dialogues:
    rows_of: dict[str, list[int]] = {}
    for row, dialogue in enumerate(ids):
        rows_of.setdefault(dialogue, []).append(row)
    return list(rows_of.values())


def _one_spelling_each(speakers: list[str]) -> list[str]:
    """Give names that differ only in case or spaces their commonest spelling."""
    counts = Counter(speakers)
    spellings: dict[str, str] = {}
    spelling_of = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        spelling_of[name] = spellings.setdefault(speaker_key(name), tidy(name))
    return [spelling_of[name] for name in speakers]
