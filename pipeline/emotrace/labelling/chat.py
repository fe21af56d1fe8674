"""Labelling `Name: text` lines as they arrive."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from emotrace.common.progress import say
from emotrace.labelling.display import explanation_lines, printable
from emotrace.labelling.predictions import DECIMALS, added_columns
from emotrace.recognizer import Recognizer
from emotrace.tables.transcript import parse_turn


def answer_lines(
    recognizer: Recognizer, lines: Iterable[str], explain: bool
) -> Iterator[dict[str, Any]]:
    """A row of predictions for each line, before the next is read. An empty line starts afresh."""
    stream, speaker = recognizer.stream(), ""
    names = ["speaker", "text", *added_columns(recognizer.labels, explain)]
    for number, line in enumerate(lines, 1):
        if not line.strip():
            stream, speaker = recognizer.stream(), ""
            continue
        if turn := parse_turn(line):
            speaker, text, _ = turn
        else:
            text = line.strip()
            say(f"note: line {number} has no `Name:`, so the speaker stays the same")
        with warnings.catch_warnings(record=True, action="always") as caught:
            result = stream.add(speaker, text, explain=explain)
        for warning in caught:
            say(f"note: line {number}: {warning.message}")
        numbers = [round(p, DECIMALS) for p in (result.confidence, *result.probabilities.values())]
        values = [speaker, text, result.emotion, *numbers, *[result.explanation] * explain]
        yield dict(zip(names, values, strict=True))


def readable(row: dict[str, Any]) -> str:
    verdict = (
        f"→ {printable(row['speaker'])}: {printable(row['prediction'])} {row['confidence']:.0%}"
    )
    return "\n    ".join([verdict, *explanation_lines(row.get("explanation"))]) + "\n"
