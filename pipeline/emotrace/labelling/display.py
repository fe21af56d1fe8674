"""Answers for a person at a terminal. Users' text is shown, and never obeyed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from emotrace.common.progress import say
from emotrace.tables.reader import Chats

MOST_ROWS = 500
LONGEST_TEXT = 400
MOST_WORDS = 5
MOST_CONCEPTS = 3
MOST_PHRASES = 6
# Control characters, and those that reorder the text around them.
UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str, longest: int = LONGEST_TEXT) -> str:
    """One line of at most about `longest` characters, with control characters spelt out."""
    line = " ".join(text[:longest].split()) + "…" * (len(text) > longest)
    return UNSAFE.sub(lambda match: ascii(match[0])[1:-1], line)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], numbers: int = 0) -> None:
    """Print cells that are already printable. The last `numbers` columns align to the right."""
    columns = [Column(Text(header), overflow="fold") for header in headers]
    for column in columns[len(columns) - numbers :]:
        column.justify = "right"
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))  # Text is never read as markup or as an emoji's name.
    Console().print(table)


def show_turns(chats: Chats, predictions: pa.Table) -> None:
    turns = chats.turns.take(np.argsort(chats.row_of_turn)[:MOST_ROWS]).to_pylist()
    added = predictions.column_names[chats.rows.num_columns :]
    names = [role for role in ("dialogue", "speaker", "text") if role in chats.columns]
    rows = []
    for turn, row in zip(turns, predictions.select(added)[:MOST_ROWS].to_pylist(), strict=True):
        cells = [printable(turn[name]) for name in names]
        cells[-1] = "\n  ".join([cells[-1], *explanation_lines(row.get("explanation"))])
        rows.append([*cells, printable(row["prediction"]), f"{row['confidence']:.0%}"])
    print_table([*names, "prediction", "confidence"], rows, numbers=1)
    _say_what_is_left(len(predictions))


def show_speakers(summary: pa.Table, labels: Sequence[str]) -> None:
    """The three highest peaks of each speaker, since a column for each would not fit."""
    rows = []
    for row in summary[:MOST_ROWS].to_pylist():
        peaks = [
            f"{printable(label)} {row[f'peak_{label}']:.0%} at turn "
            f"{row[f'turn_of_peak_{label}']}, last {row[f'last_{label}']:.0%}"
            for label in sorted(labels, key=lambda label: -row[f"peak_{label}"])[:3]
        ]
        names = [printable(row["dialogue"]), printable(row["speaker"])]
        rows.append([*names, "\n".join(peaks), str(row["turns"])])
    print_table(["dialogue", "speaker", "highest peaks", "turns"], rows, numbers=1)
    _say_what_is_left(len(summary))


def explanation_lines(explanation: Mapping[str, Any] | None) -> list[str]:
    """The strongest parts of an explanation; a file holds all of it."""
    if not explanation:
        return []
    lines = []
    if attended := explanation.get("attended"):
        lines.append("attended: " + _strongest(attended, "text", MOST_WORDS))
    words = [word for word in explanation.get("words", []) if word["concepts"]]
    words.sort(key=lambda word: -max(concept["attention"] for concept in word["concepts"]))
    for word in sorted(words[:MOST_WORDS], key=lambda word: word["start"]):
        lines.append(f"{word['text']} → " + _strongest(word["concepts"], "concept", MOST_CONCEPTS))
    if phrases := explanation.get("phrases"):
        strongest = sorted(phrases, key=lambda phrase: -abs(phrase["senticnet"]))[:MOST_PHRASES]
        lines.append("phrases: " + " · ".join(map(_phrase, strongest)))
    return [printable(line) for line in lines]


def _strongest(items: list[dict[str, Any]], name: str, most: int) -> str:
    strongest = sorted(items, key=lambda item: -item["attention"])[:most]
    return " · ".join(f"{item[name]} {item['attention']:.0%}" for item in strongest)


def _phrase(phrase: dict[str, Any]) -> str:
    predicted = "" if phrase["polarity"] is None else f" {phrase['polarity']:+.2f}"
    return f"{phrase['text']}{predicted} (SenticNet {phrase['senticnet']:+.2f})"


def _say_what_is_left(rows: int) -> None:
    if rows > MOST_ROWS:
        say(f"note: these are the first {MOST_ROWS} of {rows:,} rows; -o FILE writes them all")
