"""DailyDialog: a zip a split, with a file of dialogues and a file of their labels, one a line."""

import re
from io import BytesIO
from pathlib import Path

from emotrace.common.errors import EmotraceError
from emotrace.corpora.split import Split, Turn, turn_table
from emotrace.sources.archive import Archive, open_member

LABELS = ("neutral", "anger", "disgust", "fear", "happiness", "sadness", "surprise")
_LABEL_OF_DIGIT = {str(digit): label for digit, label in enumerate(LABELS)}
PUBLISHED_NAMES = {"train": "train", "dev": "validation", "test": "test"}
END_OF_TURN = "__eou__"
# Members are read into memory. The largest published one has 6 MB.
MAX_BYTES = 64 << 20
# This train line has a turn too many: its fifth and sixth are one, as another edition shows.
BROKEN_LINE = 7852

# Applied in order, to text with single spaces.
_UNSPACING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?i)(?<=\w) ([’‘'′]) (s|t|m|d|ll|re|ve)\b", lambda m: m[1] + m[2].lower()),
        (r"(?i)\b(o|ma(?= . am\b)) ([’']) (?=\w)", r"\1\2"),  # o'clock, O'Neil, ma'am
        (r'" ([^"]+) "', r'"\1"'),
        (r"(?<!\S)['‘] ([^'‘’]+) (['’])(?!\w)", lambda m: m[0][0] + m[1] + m[2]),
        (r"(?<=s) '(?!\w)", "'"),  # my parents' house
        (r" ([,.?!;:%)”’。])(?!(?<=\.)\d)", r"\1"),
        (r"([($£¥“‘]) ", r"\1"),
        (r"(?<=[a-z]{2}[.?!])(?=[A-Z])", " "),  # Some sentences were run together.
    )
]


def read_dailydialog(path: Path, split: str) -> Split:
    """One split, from its own zip."""
    return _read_zip(path, split, str(path))


def read_dailydialog_archive(path: Path, split: str) -> Split:
    """One split, from the published archive that holds the three zips."""
    inner_name = f"{PUBLISHED_NAMES[split]}.zip"
    with open_member(path, f"*{inner_name}", MAX_BYTES) as stream:
        inner = BytesIO(stream.read())
    inner.name = f"{path} ({inner_name})"
    return _read_zip(inner, split, inner.name)


def natural_text(spaced: str) -> str:
    """Undo the spaces that the corpus put around punctuation: encoders never saw "I ’ m"."""
    text = " ".join(spaced.split())
    for pattern, replacement in _UNSPACING:
        text = pattern.sub(replacement, text)
    return text


def _read_zip(archive: Archive, split: str, origin: str) -> Split:
    text_lines = _lines(archive, f"*dialogues_{PUBLISHED_NAMES[split]}.txt", origin)
    label_lines = _lines(archive, f"*dialogues_emotion_{PUBLISHED_NAMES[split]}.txt", origin)
    if len(text_lines) != len(label_lines):
        raise _damaged(origin, f"{len(text_lines)} dialogues have {len(label_lines)} label lines")
    dialogues = {}
    repaired = 0
    for line, (text_line, label_line) in enumerate(zip(text_lines, label_lines, strict=True), 1):
        *texts, unclosed = text_line.split(END_OF_TURN)
        digits = label_line.split()
        if (split, line, len(texts), len(digits)) == ("train", BROKEN_LINE, 12, 11):
            texts[4:6] = [f"{texts[4]} {texts[5]}"]
            repaired += 1
        place = f"{origin}, line {line}"
        if unclosed.strip() or not texts:
            raise _damaged(place, f"it does not end with {END_OF_TURN}")
        if len(texts) != len(digits):
            raise _damaged(place, f"{len(texts)} turns have {len(digits)} labels")
        if not set(digits) <= _LABEL_OF_DIGIT.keys():
            raise _damaged(place, "a label is not a digit from 0 to 6")
        dialogues[str(line)] = [
            Turn("AB"[number % 2], natural_text(text), _LABEL_OF_DIGIT[digit])
            for number, (text, digit) in enumerate(zip(texts, digits, strict=True))
        ]
    return Split(turn_table(dialogues), origin, repaired)


def _lines(archive: Archive, pattern: str, origin: str) -> list[str]:
    with open_member(archive, pattern, MAX_BYTES) as stream:
        data = stream.read()
    try:
        return [line.decode() for line in data.rstrip().splitlines()]
    except UnicodeDecodeError:
        raise _damaged(origin, f"{pattern} is not UTF-8 text") from None


def _damaged(place: str, fault: str) -> EmotraceError:
    return EmotraceError(f"{place}: {fault}: use an unchanged copy of DailyDialog")
