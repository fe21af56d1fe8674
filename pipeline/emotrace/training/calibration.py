"""Temperature scaling (Guo et al., 2017): it changes confidence, never the prediction."""

import torch
from torch import Tensor

# A grid, not a search: a tiny or perfectly labelled dev split has no finite optimum.
TEMPERATURES = [2 ** (step / 32) for step in range(-32, 97)]


def fit_temperature(logits: Tensor, gold: Tensor) -> float:
    """The divisor of `logits` [turns, labels], 0.5 to 8, that gives the lowest log loss."""
    logits = logits.double()
    return min(
        TEMPERATURES, key=lambda t: float(torch.nn.functional.cross_entropy(logits / t, gold))
    )
