"""MELD: one CSV file a split, one row a turn."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ftfy.fixes import fix_c1_controls

from emotrace.common.errors import EmotraceError
from emotrace.corpora.split import Split, Turn, turn_table

LABELS = ("anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise")
COLUMNS = ("Dialogue_ID", "Utterance_ID", "Speaker", "Utterance", "Emotion")


def read_meld(path: Path) -> Split:
    numbered: dict[int, dict[int, Turn]] = defaultdict(dict)
    repaired = 0
    for line, (dialogue, number, speaker, text, label) in _rows(path):
        if not all(value.isdecimal() and len(value) < 10 for value in (dialogue, number)):
            raise _not_meld(path, line, "its ids are not numbers")
        if label not in LABELS:
            raise _not_meld(path, line, f"{label!r:.60} is not one of MELD's emotions")
        turns = numbered[int(dialogue)]
        if int(number) in turns:
            raise _not_meld(path, line, f"dialogue {dialogue} has a turn {number} already")
        mended = _repair(text)
        repaired += mended != text
        turns[int(number)] = Turn(speaker, mended, label)
    dialogues = {
        str(dialogue): [turns[number] for number in sorted(turns)]
        for dialogue, turns in sorted(numbered.items())
    }
    return Split(turn_table(dialogues), str(path), repaired)


def _repair(text: str) -> str:
    """Copies from before November 2020 have C1 controls for punctuation, and no-break spaces."""
    return fix_c1_controls(text).replace("\xa0", " ")


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its values for COLUMNS."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, strict=True)
        try:
            header = next(reader, [])
            if missing := [name for name in COLUMNS if name not in header]:
                raise _not_meld(path, 1, f"there is no column {missing[0]}")
            positions = [header.index(name) for name in COLUMNS]
            for row in filter(None, reader):
                if len(row) != len(header):
                    raise _not_meld(path, reader.line_num, f"{len(row)} of {len(header)} columns")
                yield reader.line_num, [row[position] for position in positions]
        except csv.Error as error:
            raise _not_meld(path, reader.line_num, str(error)) from None
        except UnicodeDecodeError:
            raise EmotraceError(f"{path} is not UTF-8 text: use MELD's own CSV file") from None


def _not_meld(path: Path, line: int, fault: str) -> EmotraceError:
    return EmotraceError(f"{path}, line {line}: {fault}: use a whole copy of MELD's own CSV file")
