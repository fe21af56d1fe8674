"""Plain transcripts: `Name: text` lines, with an empty line between dialogues."""

import io
import re
from itertools import accumulate
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import pyarrow as pa

from emotrace.common.errors import EmotraceError
from emotrace.tables.columns import RANKS, header_key
from emotrace.tables.grid import HEADER_SEARCH_ROWS
from emotrace.tables.sheet import Sheet, text_column

CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|\s?[AaPp]\.?[Mm]\b\.?)?"
STAMP = rf"(?:\d[\d/.-]{{5,9}},?[ T])?{CLOCK}"
# In brackets, a time may have any words around it, or be the time gone by: ( 1m 12s ).
BRACKETED = r"[\[(][^\[\]()]{0,40}?\d(?::\d\d|[ms]\b)[^\[\]()]{0,40}[\])]"
TURN = re.compile(
    rf"(?:(?P<before>{BRACKETED}|{STAMP})\s(?:-\s)?)?"
    r"(?P<addressed>(?<=\s)From\s)?(?P<speaker>[^\s:：][^:：]{0,59}?)(?(addressed)\sto\s[^:]{1,60})"
    rf"(?:\s?(?P<after>{BRACKETED}))?"
    # Not the colon of a web address, a time of day or a smiley.
    r"\s?(?!(?<=\d):\d\d)(?!(?<=\s):\S)[:：](?!//)(?P<text>.*)",
    re.DOTALL,
)
BOLD_NAME = re.compile(r"^\*\*([^*:]{1,60})(?::\*\*|\*\*:)")
DIRECTION_MARKS = "\u200e\u200f"
NOT_A_NAME = re.compile(r'[!?"\t]|[,;]\S|^\W*$')  # a sentence, or the cells of a table
MOST_WORDS_IN_A_NAME = 4
# `Ticket: 123` and the like, at the head of a dialogue.
DETAILS = {*RANKS["dialogue"], "date", "time", "subject", "status", "priority", "channel"}
RULE = 1000  # A rule or a title parts turns more than any number of empty lines.


class _Start(NamedTuple):
    line: int
    gap: int  # empty lines above it
    speaker: str
    time: str


def parse_turn(line: str) -> tuple[str, str, str] | None:
    """The speaker, text and time (often "") of a line that starts a turn."""
    match = TURN.match(BOLD_NAME.sub(r"\1:", line.strip().lstrip(DIRECTION_MARKS)))
    if match is None:
        return None
    speaker = match["speaker"].strip()
    if len(speaker.split()) > MOST_WORDS_IN_A_NAME or NOT_A_NAME.search(speaker):
        return None
    return speaker, match["text"].strip(), (match["before"] or match["after"] or "").strip("[]() ")


def read_transcript(path: Path, text: str) -> Sheet:
    lines = [line.rstrip() for line in io.StringIO(text, newline=None)]
    margin = min(_indent(line) for line in lines if line)
    starts: list[_Start] = []
    texts: list[list[str]] = []
    gap, titles, continued = RULE, [], []
    for number, (line, turn) in enumerate(zip(lines, _turns(lines), strict=True), 1):
        is_detail = gap and turn and header_key(turn[0]) in DETAILS
        if _is_gap(line):
            gap = RULE if line else min(gap + 1, RULE)
        elif turn and not is_detail and (gap or _indent(line) <= margin + 1):
            starts.append(_Start(number, gap, turn[0], turn[2]))
            texts.append([turn[1]])
            gap = 0
        elif not texts or is_detail or (gap and _is_heading(line)):
            titles.append(number)
            gap = RULE
        else:
            texts[-1].append(line.strip())
            continued.append(number)
            gap = 0  # The empty line was a paragraph break.
    if not starts or starts[0].line > HEADER_SEARCH_ROWS:
        raise EmotraceError(
            f"{path} is neither a table with a column of text nor a transcript: "
            "name the column with --text, or write each turn as `Name: text`"
        )
    numbers, gaps, speakers, times = zip(*starts, strict=True)
    notes = [
        f"{len(found):,} line(s) {fate}; the first is line {found[0]}"
        for found, fate in [(titles, "were read as titles"), (continued, "joined the turn above")]
        if found
    ]
    spacing = 0
    if len(gaps) > 1 and sum(map(bool, gaps)) > 0.75 * len(gaps):
        spacing = median_low(gaps[1:])
        notes.append("turns are set apart, so only a wider gap or a rule starts a dialogue")
    dialogues = accumulate((gap > spacing for gap in gaps[1:]), initial=1)
    columns = {"dialogue": pa.array(dialogues)}
    if any(times):
        columns["written_at"] = text_column(times)  # Not a usual header: the lines give the order.
    columns["speaker"] = text_column(speakers)
    columns["text"] = text_column(["\n".join(parts).strip() for parts in texts])
    return Sheet(path, pa.table(columns), numbers, "line", notes)


def _turns(lines: list[str]) -> list[tuple[str, str, str] | None]:
    """Each line as a turn. Where most have a time, `Note: ...` without one is part of a text."""
    turns = list(map(parse_turn, lines))
    timed = [turn[0] for turn in turns if turn and turn[2]]
    if 2 * len(timed) <= sum(map(bool, turns)):
        return turns
    speakers = set(timed)
    return [
        turn if turn and (turn[0] in speakers or header_key(turn[0]) in DETAILS) else None
        for turn in turns
    ]


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs())


def _is_gap(line: str) -> bool:
    return not line or (len(line) >= 3 and set(line) <= set("-=*_` "))


def _is_heading(line: str) -> bool:
    return (
        re.match(r"(?i)# |[#=*-]{2,}|(dialog(ue)?|conversation|chat|ticket)\W{1,3}\d+$", line)
        is not None
    )
