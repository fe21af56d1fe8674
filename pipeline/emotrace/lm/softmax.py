"""The tied decoder's softmax: exact, or estimated from a sample of the vocabulary."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from emotrace.lm.layout import Ids
from emotrace.training.devices import PREFER_ONEDNN

# Each new matrix shape makes oneDNN compile a kernel, so candidates come in multiples of this.
CANDIDATE_STEP = 128
NEVER = -1e4  # the logit offset of a candidate that only fills up the count
# The exact softmax makes its logits in tiles of this side. On a CPU they should stay in the cache.
CPU_TILE, GPU_TILE = 1024, 8192


@dataclass(frozen=True)
class Candidates:
    words: NDArray[np.int64]
    offsets: NDArray[np.float32]  # added to the logits: minus the log of the chance to be drawn
    targets: NDArray[np.int64]  # positions in `words`


class WordSampler:
    """Draws the words whose weighted sum is an unbiased estimate of the softmax's denominator.

    A word's chance grows with its count, up to certainty for the commonest. A step's own targets
    are always present, so they get no weight.
    """

    def __init__(self, counts: NDArray[np.int64], size: int) -> None:
        weights = (counts + 1.0) ** 0.75
        certain = np.zeros(len(counts), bool)
        while True:
            scale = (size - certain.sum()) / weights[~certain].sum()
            self.chances = np.where(certain, 1, weights * scale)
            if not (self.chances > 1).any():
                break
            certain = self.chances >= 1
        self.size = size
        self.edges = np.cumsum(self.chances)[:-1]

    def draw(self, targets: Ids) -> Candidates:
        # Evenly spaced points from one random start hit each word with exactly its chance.
        points = np.arange(self.size) + torch.rand((), dtype=torch.float64).item()
        words = np.union1d(np.searchsorted(self.edges, points, "right"), targets)
        positions = np.searchsorted(words, targets)
        offsets = -np.log(self.chances[words], dtype=np.float32)
        offsets[positions] = 0
        filler = (0, -len(words) % CANDIDATE_STEP)
        offsets = np.pad(offsets, filler, constant_values=NEVER)
        return Candidates(np.pad(words, filler), offsets, positions)


class ExactSoftmax:
    """Cross-entropy over the whole vocabulary, in bounded memory and without gradients."""

    def __init__(self, embedding: Tensor) -> None:
        self.embedding = embedding.detach()
        self.tile = CPU_TILE if embedding.is_cpu else GPU_TILE
        self.onednn = embedding.is_cpu and PREFER_ONEDNN
        self.parts = [self.convert(part) for part in self.embedding.split(self.tile)]

    def convert(self, matrix: Tensor) -> Tensor:
        return matrix.to_mkldnn() if self.onednn else matrix

    def losses(self, states: Tensor, targets: Tensor) -> Tensor:
        """Each target's loss, for `states` [tokens, width]."""
        totals = []
        for rows in map(self.convert, states.split(self.tile)):
            sums = [functional.linear(rows, part).to_dense().logsumexp(-1) for part in self.parts]
            totals.append(torch.stack(sums).logsumexp(0))
        return torch.cat(totals) - (states * self.embedding[targets]).sum(-1)
