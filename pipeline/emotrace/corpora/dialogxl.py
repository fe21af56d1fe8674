"""DialogXL's layout: a JSON list of dialogues, each a list of {text, speaker, label}."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from emotrace.common.errors import EmotraceError
from emotrace.corpora.split import Split, Turn, turn_table
from emotrace.tables.text import read_text

LAYOUT = 'write a list of dialogues, each a list of {"text": ..., "speaker": ..., "label": ...}'


def read_dialogxl(
    path: Path, encoding: str | None = None, labels: Mapping[str, str | None] | None = None
) -> Split:
    """One split. `labels`, if given, lists each allowed spelling with the label that it means."""
    try:
        content = json.loads(read_text(path, encoding))
    except EmotraceError:
        raise
    except (ValueError, RecursionError) as error:
        raise EmotraceError(f"{path} is not whole JSON ({error}): get a fresh copy") from None
    if not isinstance(content, list):
        raise EmotraceError(f"{path} does not hold a list: {LAYOUT}")
    dialogues = {}
    for number, turns in enumerate(content, 1):
        place = f"{path}, dialogue {number}"
        if not isinstance(turns, list) or not turns:
            raise EmotraceError(f"{place} is not a list of turns: {LAYOUT}")
        dialogues[str(number)] = [
            _turn(entry, f"{place}, turn {position}", labels)
            for position, entry in enumerate(turns, 1)
        ]
    try:
        return Split(turn_table(dialogues), str(path))
    except UnicodeEncodeError as error:
        half = error.object[error.start]
        raise EmotraceError(f"{path} holds {half!a}, half of a character: remove it") from None


def _turn(entry: Any, place: str, labels: Mapping[str, str | None] | None) -> Turn:
    if not isinstance(entry, dict):
        raise EmotraceError(f"{place} is not an object: {LAYOUT}")
    fields = {key.strip().lower(): value for key, value in entry.items()}
    text, speaker, label = fields.get("text"), fields.get("speaker"), fields.get("label")
    if not isinstance(text, str):
        raise EmotraceError(f"{place} has no text: {LAYOUT}")
    if not isinstance(speaker, str | int):
        raise EmotraceError(f"{place} has no speaker: {LAYOUT}")
    if not isinstance(label, str | None):
        raise EmotraceError(f"{place} has the label {label!r:.60}: write the emotion's name")
    name = (label or "").strip().lower() or None
    if name and labels is not None:
        if name not in labels:
            known = ", ".join(sorted(set(filter(None, labels.values()))))
            raise EmotraceError(f"{place} has the label {label!r:.60}: use one of {known}, or none")
        name = labels[name]
    return Turn(str(speaker).strip(), text, name)
