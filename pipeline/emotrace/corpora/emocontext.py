"""EmoContext: a row a dialogue of three turns, of which the last is labelled."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from emotrace.common.errors import EmotraceError
from emotrace.common.turns import SPLITS
from emotrace.corpora.split import Split, Turn, turn_table
from emotrace.corpora.supplied import split_file
from emotrace.tables.text import read_text

LABELS = ("angry", "happy", "others", "sad")
COLUMNS = ("id", "turn1", "turn2", "turn3", "label")
SUFFIXES = (".txt", ".tsv", ".csv")

# Whatever the order of the columns, a separator follows the name of one of the turns.
_HEADER = re.compile(r'turn[ _-]?[123][ "]*([\t,;|])', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')


def read_emocontext(folder: Path, encoding: str | None = None) -> dict[str, Split]:
    return {
        split: read_emocontext_file(split_file(folder, split, SUFFIXES), encoding)
        for split in SPLITS
    }


def read_emocontext_file(path: Path, encoding: str | None = None) -> Split:
    dialogues = {}
    for line, (dialogue, first, second, third, label) in _rows(path, encoding):
        dialogue, label = dialogue.strip(), label.strip().lower()
        if label not in LABELS:
            raise EmotraceError(
                f"{path}, line {line}: the label is {label!r:.60}: use one of {', '.join(LABELS)}, "
                "or get a fresh copy if the file was cut short"
            )
        if not dialogue or dialogue in dialogues:
            raise EmotraceError(
                f"{path}, line {line}: the id {dialogue!r:.60} is blank or taken: "
                "give each row its own"
            )
        dialogues[dialogue] = [
            Turn("A", first, None),
            Turn("B", second, None),
            Turn("A", third, label),
        ]
    return Split(turn_table(dialogues), str(path))


def _rows(path: Path, encoding: str | None) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its values for COLUMNS."""
    text = read_text(path, encoding)
    heading = _HEADER.search(text)
    if not heading:
        raise EmotraceError(f"{path} has no header: start it with {', '.join(COLUMNS)}")
    separator = heading[1]
    quoted = separator != "\t" or _is_requoted(text)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
    )
    try:
        rows = (row for row in reader if any(cell.strip() for cell in row))
        header = next((names for names in map(_names, rows) if "turn1" in names), [])
        if missing := [name for name in COLUMNS if name not in header]:
            raise EmotraceError(
                f"{path} has no column {missing[0]}: use the file that has {', '.join(COLUMNS)}"
            )
        positions = [header.index(name) for name in COLUMNS]
        for row in rows:
            if len(row) <= max(positions) or any(cell.strip() for cell in row[len(header) :]):
                raise EmotraceError(
                    f"{path}, line {reader.line_num} has {len(row)} columns, not {len(header)}: "
                    "mend it, or get a fresh copy if the file was cut short"
                )
            yield reader.line_num, [row[position] for position in positions]
    except csv.Error as error:
        raise EmotraceError(f"{path}, line {reader.line_num}: {error}: get a fresh copy") from None


def _names(row: list[str]) -> list[str]:
    return [re.sub(r"[\s_-]", "", cell).lower() for cell in row]


def _is_requoted(text: str) -> bool:
    """Whether a spreadsheet or pandas saved this tab-separated text again, with CSV's quoting.

    In the published files a double quote is just a character of the turn.
    """
    cells = [cell for cell in re.split(r"[\t\r\n]", text) if '"' in cell]
    return all(map(_QUOTED_CELL.fullmatch, cells)) and any(
        '"' in cell[1:-1] or "," in cell or cell.lower() == '"turn1"' for cell in cells
    )
