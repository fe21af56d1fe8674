"""The tied decoder's softmax: exact, or estimated from a sample of the vocabulary."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from emotrace.lm.layout import Ids

# Each new matrix shape makes oneDNN compile a kernel, so candidates come in multiples of this.
CANDIDATE_STEP = 128
NEVER = -1e4  # the logit offset of a candidate that only fills up the count
# Logits made at once by the exact softmax. On a CPU they should stay in the cache.
LOGITS_AT_ONCE = {"cpu": 2**21, "cuda": 2**27}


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


def exact_loss_sum(states: Tensor, embedding: Tensor, targets: Tensor) -> Tensor:
    """The summed cross-entropy of `states` [tokens, width], in bounded memory. No gradient."""
    rows = max(64, LOGITS_AT_ONCE[states.device.type] // len(embedding))
    total = states.new_zeros((), dtype=torch.float64)
    for part, wanted in zip(states.split(rows), targets.split(rows), strict=True):
        total += functional.cross_entropy(part @ embedding.T, wanted, reduction="sum")
    return total
