"""Concept attention (eqs. 3 to 6): a knowledge vector for every piece."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emotrace.kinet.inputs import NOTHING, Array, Turns, on_device, ranges


@dataclass(frozen=True)
class Attended:
    """Attention is computed once per distinct pair of a word and one of its pieces."""

    pair: Array  # of each piece, or NOTHING
    concepts: Array  # the piece that stands for each concept in play
    attention: Tensor  # [pairs, concepts]
    vectors: Tensor  # [pairs, width]


def attend_to_concepts(turns: Turns, embeddings: Tensor) -> Attended:
    graph, vocabulary = turns.graph, len(embeddings)
    known = turns.words != NOTHING
    pair = np.full(len(known), NOTHING)
    codes = turns.words[known] * vocabulary + turns.pieces[known]
    distinct, pair[known] = np.unique(codes, return_inverse=True)
    words, pieces = np.divmod(distinct, vocabulary)
    starts, ends = graph.bounds[words], graph.bounds[words + 1]
    edges = ranges(starts, ends)
    concepts, columns = np.unique(graph.pieces[edges], return_inverse=True)
    rows = np.repeat(np.arange(len(words)), ends - starts)
    cells = on_device(rows * len(concepts) + columns, embeddings)

    # One look-up, because each one's gradient is as large as the whole embedding table.
    looked_up = functional.embedding(on_device(np.append(pieces, concepts), embeddings), embeddings)
    piece_vectors, concept_vectors = looked_up.split([len(pieces), len(concepts)])
    # Not on oneDNN, which would compile and keep a kernel for each of its ever-changing shapes.
    similarity = functional.linear(piece_vectors, concept_vectors).to(embeddings.dtype)
    scores = on_device(graph.weights[edges], embeddings) * similarity.flatten().gather(0, cells)
    masked = scores.new_full((similarity.numel(),), -torch.inf).scatter(0, cells, scores)
    attention = masked.view_as(similarity).softmax(-1)  # eqs. 3 to 5, over neighbours only
    return Attended(pair, concepts, attention, attention @ concept_vectors)  # eq. 6


class ConceptAttention(nn.Module):
    nodes: Tensor

    def __init__(self, concepts: int) -> None:
        super().__init__()
        # The piece of every concept in the token graph.
        self.register_buffer("nodes", torch.zeros(concepts, dtype=torch.int64))
        self.kept_average: Tensor | None = None

    def forward(self, turns: Turns, embeddings: Tensor) -> Tensor:
        attended = attend_to_concepts(turns, embeddings)
        vectors = torch.cat([self.average(embeddings), attended.vectors.to(embeddings.dtype)])
        return vectors.index_select(0, on_device(attended.pair - NOTHING, embeddings))

    def average(self, embeddings: Tensor) -> Tensor:
        """The vector of a piece without concepts, kept while the embeddings cannot change."""
        average = self.kept_average
        if average is None or (self.training and embeddings.requires_grad):
            average = functional.embedding_bag(self.nodes[None], embeddings, mode="mean")
            self.kept_average = None if average.requires_grad else average
        return average

    def train(self, mode: bool = True) -> Self:
        self.kept_average = None
        return super().train(mode)
