"""How turns become one sequence of token ids, for the language models and the classifiers."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

Direction = Literal["forward", "backward"]
Ids = NDArray[np.int32]

# The reserved tokens that open every vocabulary, in order.
UNKNOWN, PAD, NEWLINE, BEGIN, FIELD, ONE, TWO, THREE, EMPTY = range(9)
# A token's role is its turn's field number, 1 to 3, or this.
MARKER = 0


def read_turns(split_folder: Path) -> pa.Table:
    """A split's features: the table of turns, with `words` in place of `text`."""
    return pq.read_table(split_folder / "turns.parquet")


def encode(turns: pa.Table, vocabulary: Sequence[str]) -> list[Ids]:
    """Each turn's token ids."""
    words = turns["words"]
    ids = pc.index_in(pc.list_flatten(words), pa.array(vocabulary, pa.string()))
    ends = np.cumsum(pc.list_value_length(words).to_numpy())
    return np.split(ids.fill_null(UNKNOWN).to_numpy(), ends)[:-1]


def lay_out(turns: Sequence[Sequence[int]], direction: Direction) -> tuple[list[int], list[int]]:
    """Token ids and roles. Field numbers run 1, 2, 3, 1, ... and an empty turn gets a placeholder.

    Forward:  newline xbos xfld 1 T1 xfld 2 T2 xfld 3 T3
    Backward: xfld 3 rev(T3) xfld 2 rev(T2) xfld 1 rev(T1)
    """
    step = 1 if direction == "forward" else -1
    ids = [NEWLINE, BEGIN] if direction == "forward" else []
    roles = [MARKER] * len(ids)
    for number in range(len(turns))[::step]:
        field, turn = number % 3, turns[number][::step] or [EMPTY]
        ids += [FIELD, ONE + field, *turn]
        roles += [MARKER, MARKER] + [field + 1] * len(turn)
    return ids, roles


def dialogue_text(turns: pa.Table, vocabulary: Sequence[str], direction: Direction) -> Ids:
    """Every dialogue laid out, end to end: what a language model is fine-tuned on."""
    return np.concatenate(
        [
            np.array(lay_out(dialogue, direction)[0], np.int32)
            for dialogue in _dialogues(turns, encode(turns, vocabulary))
        ]
    )


def _dialogues(turns: pa.Table, ids: list[Ids]) -> Iterator[list[list[int]]]:
    starts = np.flatnonzero(turns["turn"].to_numpy() == 0)
    for start, end in pairwise([*starts, len(ids)]):
        yield [turn.tolist() for turn in ids[start:end]]
