"""Plain transcripts: `Name: text` lines, with an empty line between dialogues."""

import io
import re
from pathlib import Path

import pyarrow as pa

from emotrace.common.errors import EmotraceError
from emotrace.tables.grid import HEADER_SEARCH_ROWS
from emotrace.tables.sheet import Sheet, text_column

CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?"
STAMP = rf"(?:\d[\d/.-]{{5,9}},?[ T])?{CLOCK}"
TURN = re.compile(
    rf"(?:[\[(]?(?P<before>{STAMP})[\])]?\s(?:-\s)?)?"
    r"(?P<speaker>[^\s:：][^:：]{0,59}?)"
    rf"(?:\s?[\[(](?P<after>{STAMP})[\])])?"
    # Not the colon of a web address, a time of day or a smiley.
    r"\s?(?!(?<=\d):\d\d)(?!(?<=\s):\S)[:：](?!//)(?P<text>.*)",
    re.DOTALL,
)
NOT_A_NAME = re.compile(r'[!?"\t]|[,;]\S|^\W*$')  # a sentence, or the cells of a table
MOST_WORDS_IN_A_NAME = 4


def parse_turn(line: str) -> tuple[str, str, str] | None:
    """The speaker, text and time (often "") of a line that starts a turn."""
    match = TURN.match(line.strip())
    if match is None:
        return None
    speaker = match["speaker"].strip()
    if len(speaker.split()) > MOST_WORDS_IN_A_NAME or NOT_A_NAME.search(speaker):
        return None
    return speaker, match["text"].strip(), match["before"] or match["after"] or ""


def read_transcript(path: Path, text: str) -> Sheet:
    lines = [line.rstrip() for line in io.StringIO(text, newline=None)]
    margin = min(_indent(line) for line in lines if line)
    starts: list[tuple[int, int, str, str]] = []  # line number, dialogue, speaker, time
    texts: list[list[str]] = []
    dialogue, after_gap, titles, continued = 0, True, [], []
    for number, line in enumerate(lines, 1):
        if _is_gap(line):
            after_gap = True
        elif (_indent(line) <= margin + 1 or after_gap) and (turn := parse_turn(line)):
            dialogue += after_gap
            after_gap = False
            starts.append((number, dialogue, turn[0], turn[2]))
            texts.append([turn[1]])
        elif not texts or (after_gap and _is_heading(line)):
            titles.append(number)
        else:
            texts[-1].append(line.strip())
            continued.append(number)
            after_gap = False  # The empty line was a paragraph break.
    if not starts or starts[0][0] > HEADER_SEARCH_ROWS:
        raise EmotraceError(
            f"{path} is neither a table with a column of text nor a transcript: "
            "name the column with --text, or write each turn as `Name: text`"
        )
    numbers, dialogues, speakers, times = zip(*starts, strict=True)
    notes = [
        f"{len(found):,} line(s) without `Name:` {fate}; the first is line {found[0]}"
        for found, fate in [(titles, "were read as titles"), (continued, "joined the turn above")]
        if found
    ]
    if dialogue == len(starts) > 1:
        dialogues = (1,) * len(starts)
        notes.append("an empty line follows every turn, so the file is one dialogue")
    columns = {"dialogue": pa.array(dialogues)}
    if any(times):
        columns["written_at"] = text_column(times)  # Not a usual header: the lines give the order.
    columns["speaker"] = text_column(speakers)
    columns["text"] = text_column(["\n".join(parts).strip() for parts in texts])
    return Sheet(path, pa.table(columns), numbers, "line", notes)


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs())


def _is_gap(line: str) -> bool:
    return not line or (len(line) >= 3 and set(line) <= set("-=*_` "))


def _is_heading(line: str) -> bool:
    return (
        re.match(r"(?i)# |[#=*-]{2,}|(dialog(ue)?|conversation|chat|ticket)\W{1,3}\d+$", line)
        is not None
    )
