"""Each turn to be labelled, cast as the third turn of a three-turn conversation."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor

from emotrace.lm.layout import PAD, Direction, Ids, lay_out
from emotrace.lm.task import to_device
from emotrace.lstm.config import Limits

FIRST, LAST = 1, 3  # the roles of the attended turns
PADDING = -1  # the role of a position past a row's end
# Each new length makes oneDNN compile a kernel, so padded lengths come in multiples of this.
LENGTH_STEP = 4

Rows = NDArray[np.int64]


class Said(NamedTuple):
    speaker: str
    ids: list[int]


History = tuple[Said, ...]  # a dialogue's latest turns, oldest first


class Example(NamedTuple):
    first: list[int]  # T1: the same speaker's previous turn
    between: list[int]  # T2: what others have said since
    last: list[int]  # T3: the turn to label
    turns_back: int  # from T3 to T1, or 0 if there is no T1


def make_examples(
    turns: pa.Table, ids: Sequence[Sequence[int] | Ids], limits: Limits, history: History = ()
) -> tuple[list[Example], History]:
    """An example per row, and the history after the last. `history` precedes the first row."""
    earlier = deque(history, limits.earlier_turns)
    examples = []
    for number, speaker, turn in zip(
        turns["turn"].to_pylist(), turns["speaker"].to_pylist(), ids, strict=True
    ):
        if number == 0:
            earlier.clear()
        last = np.asarray(turn[: limits.turn_tokens]).tolist()
        first: list[int] = []
        between: list[int] = []
        turns_back = 0
        for back, said in enumerate(reversed(earlier), 1):
            if said.speaker == speaker:
                first, turns_back = said.ids, back
                break
            if len(between) < limits.between_tokens:
                between = said.ids + between
        examples.append(Example(first, between[-limits.between_tokens :], last, turns_back))
        earlier.append(Said(speaker, last))
    return examples, tuple(earlier)


def count_cut(ids: Sequence[Sequence[int] | Ids], limits: Limits) -> int:
    return sum(len(turn) > limits.turn_tokens for turn in ids)


@dataclass(frozen=True)
class Sequences:
    """Examples laid out for one direction, end to end."""

    ids: Ids
    roles: NDArray[np.int8]
    starts: Rows
    lengths: Rows

    @classmethod
    def of(cls, examples: Sequence[Example], direction: Direction) -> Sequences:
        ids: list[int] = []
        roles: list[int] = []
        edges = [0]
        for first, between, last, _ in examples:
            new_ids, new_roles = lay_out((first, between, last), direction)
            ids += new_ids
            roles += new_roles
            edges.append(len(ids))
        starts = np.array(edges)
        return cls(np.array(ids, np.int32), np.array(roles, np.int8), starts[:-1], np.diff(starts))

    def places(self, rows: Rows) -> tuple[Rows, NDArray[np.bool_]]:
        """Where a right-padded batch [tokens, rows] lies in the arrays, and which part is real."""
        lengths = self.lengths[rows]
        steps = np.arange(-(-lengths.max() // LENGTH_STEP) * LENGTH_STEP)[:, None]
        real = steps < lengths
        return (self.starts[rows] + steps) * real, real

    def batch(self, rows: Rows, device: torch.device) -> tuple[Tensor, Tensor]:
        """Ids and roles, each [tokens, rows]."""
        places, real = self.places(rows)
        ids = np.where(real, self.ids[places], PAD).astype(np.int64)
        roles = np.where(real, self.roles[places], PADDING)
        return to_device(ids, device), to_device(roles, device)

    def by_length(self, rows: Rows) -> Rows:
        return rows[np.argsort(self.lengths[rows], kind="stable")]
