"""Turns to the encoder's pieces, aligned with spaCy's words by character offsets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from tokenizers import Tokenizer

from emotrace.features.english import split_words

# Bounds the work on a huge turn: no real text needs more characters per piece kept.
CHARACTERS_PER_PIECE = 20

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Segmented:
    # The input's columns but `text`, then `pieces`, `words` (each piece's whole word, or null)
    # and `cut`.
    turns: pa.Table
    # `row`, lower-case `word`, `start` and `end` (characters), `first_piece` and `end_piece`.
    # Ends are exclusive, and all four count from the start of the turn.
    words: pa.Table


class Segmenter:
    def __init__(self, tokenizer: Path, encoder: Mapping[str, Any], max_pieces: int) -> None:
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.encode_special_tokens = True  # A typed "[SEP]" is no marker to BERT.
        self.opening = [encoder["start_piece"]]
        self.closing = [] if encoder["end_piece"] is None else [encoder["end_piece"]]
        self.markers = len(self.opening) + len(self.closing)
        self.room = min(max_pieces, encoder["positions"] or max_pieces) - self.markers

    def __call__(self, turns: pa.Table) -> Segmented:
        originals = turns["text"].to_pylist()
        texts = [text[: self.room * CHARACTERS_PER_PIECE].rstrip() for text in originals]
        # Outer spaces are pieces to some tokenizers, and must not change a prediction.
        bodies = [text.lstrip() for text in texts]
        encodings = self.tokenizer.encode_batch(bodies, add_special_tokens=False)
        pieces = [encoding.ids[: self.room] for encoding in encodings]
        offsets = [encoding.offsets[: self.room] for encoding in encodings]
        cut = [
            len(encoding) > self.room or len(text) < len(original.rstrip())
            for encoding, text, original in zip(encodings, texts, originals, strict=True)
        ]
        indents = np.array([len(a) - len(b) for a, b in zip(texts, bodies, strict=True)], np.int64)
        words, piece_words = self._align(bodies, offsets, indents)
        marked = pa.array(
            [self.opening + ids + self.closing for ids in pieces], pa.list_(pa.int32())
        )
        return Segmented(
            turns.drop_columns("text")
            .append_column("pieces", marked)
            .append_column("words", pa.ListArray.from_arrays(marked.offsets, piece_words))
            .append_column("cut", pa.array(cut, pa.bool_())),
            words,
        )

    def _align(
        self, texts: Sequence[str], offsets: Sequence[Sequence[tuple[int, int]]], indents: Numbers
    ) -> tuple[pa.Table, pa.Array]:
        """The table of words, and the word of every piece, markers included."""
        split = [split_words(text) for text in texts]
        origins = np.cumsum([0, *(len(text) + 1 for text in texts)])
        piece_row, piece_start, piece_end = _end_to_end(offsets, origins)
        word_row, word_start, word_end = _end_to_end(split, origins)
        # Pieces come in order, but one character's bytes may be several pieces.
        first = np.searchsorted(np.maximum.accumulate(piece_end), word_start, side="right")
        end = np.searchsorted(np.maximum.accumulate(piece_start), word_end, side="left")
        turn_origin = np.searchsorted(piece_row, word_row) - len(self.opening)
        names = pa.array(
            [text[a:b].lower() for text, spans in zip(texts, split, strict=True) for a, b in spans],
            pa.string(),
        )
        shift = indents[word_row] - origins[word_row]
        words = pa.table(
            {
                "row": word_row,
                "word": names,
                "start": word_start + shift,
                "end": word_end + shift,
                "first_piece": first - turn_origin,
                "end_piece": end - turn_origin,
            }
        ).filter(pa.array(end > first))

        # A piece that straddles two words ("gonna" is gon + na) belongs to neither.
        earliest = np.searchsorted(word_end, piece_start, side="right")
        latest = np.searchsorted(word_start, piece_end, side="left") - 1
        owner = np.full(len(piece_row) + self.markers * len(texts), -1)
        places = np.arange(len(piece_row)) + self.markers * piece_row + len(self.opening)
        owner[places] = np.where(earliest == latest, earliest, -1)
        return words, names.take(pa.array(owner, mask=owner < 0))


def _end_to_end(
    spans: Sequence[Sequence[tuple[int, int]]], origins: Numbers
) -> tuple[Numbers, Numbers, Numbers]:
    """Each span's row, start and end, with the turns laid out on one line at `origins`."""
    rows = np.repeat(np.arange(len(spans)), [len(turn) for turn in spans])
    bounds = np.fromiter(chain.from_iterable(chain.from_iterable(spans)), np.int64).reshape(-1, 2)
    return rows, bounds[:, 0] + origins[rows], bounds[:, 1] + origins[rows]
