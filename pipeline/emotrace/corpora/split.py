"""What every corpus reader returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from emotrace.common.turns import TURNS


class Turn(NamedTuple):
    speaker: str
    text: str
    label: str | None  # None: context only


@dataclass(frozen=True)
class Split:
    turns: pa.Table  # follows TURNS
    origin: str  # the file or folder to name in messages
    repaired: int = 0  # turns whose published form had a known fault


def turn_table(dialogues: Mapping[str, Sequence[Turn]]) -> pa.Table:
    """The table of turns, from each dialogue's id and its turns in order."""
    rows = [
        (dialogue, number, *turn)
        for dialogue, turns in dialogues.items()
        for number, turn in enumerate(turns)
    ]
    columns = [[row[index] for row in rows] for index in range(len(TURNS))]
    return pa.table(columns, schema=TURNS)
