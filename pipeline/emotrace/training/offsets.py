"""An offset for each class's logit: F1 rewards naming rare classes more than log loss does."""

from collections.abc import Sequence

import numpy as np

from emotrace.params import Metric
from emotrace.scoring.metrics import Array, f1_score

CANDIDATES = np.linspace(-1, 1, 21)  # moves of one offset
ROUNDS = 2
# Turns near a boundary count for both classes, so no single turn decides an offset.
SOFTNESS = 0.2
# F1 points, times the number of turns, per squared offset: a small dev split moves them little.
PENALTY = 500


def fit_offsets(logits: Array, gold: Array, labels: Sequence[str], metric: Metric) -> Array:
    """What to add to calibrated `logits` [turns, labels] for the best smoothed F1."""
    odds = np.exp((logits - logits.max(1, keepdims=True)).astype(np.float64) / SOFTNESS)
    units = np.eye(len(labels))
    truth = units[gold].T

    def merit(offsets: Array) -> float:
        shares = odds * np.exp(offsets / SOFTNESS)
        confusion = truth @ (shares / shares.sum(1, keepdims=True))
        return float(f1_score(confusion, labels, metric) - PENALTY / len(gold) * offsets @ offsets)

    offsets = np.zeros(len(labels))
    for _ in range(ROUNDS):
        for unit in units:
            offsets = max(offsets + CANDIDATES[:, None] * unit, key=merit)
    return offsets
