"""KI-Net's inputs as flat arrays: turns lie end to end, with no padding."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from numpy.typing import NDArray
from torch import Tensor

Array = NDArray[Any]
NOTHING = -1  # as a piece's word: it has no concepts; as a label: the turn is context


def ranges(starts: Array, ends: Array) -> Array:
    """All of range(start, end) for each pair, concatenated."""
    sizes = ends - starts
    return np.arange(sizes.sum()) + np.repeat(starts - starts_of(sizes), sizes)


def starts_of(sizes: Array) -> Array:
    return np.cumsum(sizes) - sizes


def on_device(array: Array, like: Tensor) -> Tensor:
    return torch.from_numpy(array).to(like.device, non_blocking=True)


def _numbers(column: pa.ChunkedArray | pa.Array) -> Array:
    return np.array(column, dtype=np.int64)


class Graph:
    """A table of `word`, `concept`, `piece` and `weight`, sorted by word, indexed for look-up."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        words = table["word"].combine_chunks().dictionary_encode()
        self.numbers = {word: number for number, word in enumerate(words.dictionary.to_pylist())}
        self.bounds = np.searchsorted(_numbers(words.indices), np.arange(len(self.numbers) + 1))
        self.pieces = _numbers(table["piece"])
        self.weights = table["weight"].to_numpy().astype(np.float32)

    def find(self, words: pa.Array) -> Array:
        encoded = words.dictionary_encode(null_encoding="encode")
        found = [self.numbers.get(word, NOTHING) for word in encoded.dictionary.to_pylist()]
        return np.array(found, dtype=np.int64)[_numbers(encoded.indices)]


@dataclass(frozen=True)
class Phrases:
    """SenticNet's phrases in some turns, in order of `row`."""

    row: Array
    first_piece: Array  # within the turn
    end_piece: Array
    intensity: Array
    positive: Array
    moods: Array  # [phrases, mood tags], 0 or 1

    @classmethod
    def from_table(cls, spans: pa.Table, mood_tags: Sequence[str]) -> Self:
        listed = spans["moods"].combine_chunks()
        moods = np.zeros((len(spans), len(mood_tags)), np.float32)
        tags = pc.index_in(listed.flatten(), pa.array(mood_tags, pa.string()))
        moods[_numbers(listed.value_parent_indices()), _numbers(tags)] = 1
        return cls(
            _numbers(spans["row"]),
            _numbers(spans["first_piece"]),
            _numbers(spans["end_piece"]),
            np.array(spans["intensity"], dtype=np.float32),
            np.array(spans["positive"], dtype=np.float32),
            moods,
        )

    def in_rows(self, rows: Array) -> Self:
        """The phrases of these turns, with `row` counting within `rows`."""
        starts, ends = np.searchsorted(self.row, rows), np.searchsorted(self.row, rows + 1)
        chosen = ranges(starts, ends)
        fields = {name: values[chosen] for name, values in vars(self).items()}
        return type(self)(**fields | {"row": np.repeat(np.arange(len(rows)), ends - starts)})


@dataclass(frozen=True)
class Turns:
    # One entry per turn. `dialogue` never falls, and `turn` rises within a dialogue.
    dialogue: Array
    turn: Array
    speaker: Array
    label: Array
    start: Array  # of its pieces
    size: Array
    # One entry per piece.
    pieces: Array
    words: Array  # numbers in `graph`

    graph: Graph
    phrases: Phrases | None

    @classmethod
    def from_table(
        cls,
        table: pa.Table,
        graph: Graph,
        phrases: Phrases | None = None,
        labels: Sequence[str] = (),
        continued_dialogue: int = 0,
    ) -> Self:
        """Read the features' table. Leading rows may continue `continued_dialogue`."""
        pieces = table["pieces"].combine_chunks()
        size, turn = _numbers(pieces.value_lengths()), _numbers(table["turn"])
        label = np.full(len(table), NOTHING)
        if labels:
            label = _numbers(pc.index_in(table["label"], pa.array(labels)).fill_null(NOTHING))
        return cls(
            dialogue=continued_dialogue + np.cumsum(turn == 0),
            turn=turn,
            speaker=_speaker_numbers(table["speaker"].combine_chunks()),
            label=label,
            start=starts_of(size),
            size=size,
            pieces=_numbers(pieces.flatten()),
            words=graph.find(table["words"].combine_chunks().flatten()),
            graph=graph,
            phrases=phrases,
        )

    def __len__(self) -> int:
        return len(self.turn)

    def take(self, rows: Array) -> Self:
        """These rows, which must be in rising order."""
        size = self.size[rows]
        places = ranges(self.start[rows], self.start[rows] + size)
        return type(self)(
            dialogue=self.dialogue[rows],
            turn=self.turn[rows],
            speaker=self.speaker[rows],
            label=self.label[rows],
            start=starts_of(size),
            size=size,
            pieces=self.pieces[places],
            words=self.words[places],
            graph=self.graph,
            phrases=self.phrases.in_rows(rows) if self.phrases else None,
        )


def _speaker_numbers(speakers: pa.Array) -> Array:
    # Hashes, not a register of names: a stream's state must not grow with its speakers.
    encoded = speakers.dictionary_encode()
    digests = b"".join(
        hashlib.blake2b(name.encode(), digest_size=8).digest()
        for name in encoded.dictionary.to_pylist()
    )
    return np.frombuffer(digests, np.int64)[_numbers(encoded.indices)]
