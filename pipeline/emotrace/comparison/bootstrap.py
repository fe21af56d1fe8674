"""A paired bootstrap over dialogues and seeds, and Holm's correction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emotrace.comparison.systems import System
from emotrace.scoring.metrics import Array, f1_score

DRAWS = 10_000
LEVEL = 0.05
# Draws are made in groups, so that no array holds many more numbers than this.
NUMBERS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Difference:
    """A system's mean F1 minus its baseline's, with the 95% interval and two-sided p-value."""

    points: float
    low: float
    high: float
    p: float


def resample_dialogues(systems: Sequence[System], draws: int = DRAWS) -> list[Array]:
    """Each system's mean F1 over its seeds, on the same `draws` resamples of the dialogues."""
    random = np.random.default_rng(0)
    dialogues = int(systems[0].dialogue.max()) + 1
    counted = [[_count_by_dialogue(system, one) for one in system.predicted] for system in systems]
    at_once = max(1, NUMBERS_AT_ONCE // max(dialogues, len(systems[0].labels) ** 2))
    scores = np.empty((len(systems), draws))
    for start in range(0, draws, at_once):
        size = min(at_once, draws - start)
        drawn = random.integers(dialogues, size=(size, dialogues))
        slots = drawn + dialogues * np.arange(size)[:, None]
        times = np.bincount(slots.ravel(), minlength=slots.size).reshape(size, dialogues)
        weights = times.astype(np.float64)
        for row, (system, seeds) in enumerate(zip(systems, counted, strict=True)):
            by_seed = [_weighted_f1(system, weights, *counts) for counts in seeds]
            scores[row, start : start + size] = np.mean(by_seed, axis=0)
    return list(scores)


def difference(system: System, baseline: System, resampled_gap: Array) -> Difference:
    """Add the noise of the seeds to the gap between the two systems' `resample_dialogues`."""
    random, draws = np.random.default_rng(1), len(resampled_gap)
    if system.seeds == baseline.seeds:
        noise = _seed_noise(system.f1 - baseline.f1, draws, random)
    else:
        noise = _seed_noise(system.f1, draws, random) - _seed_noise(baseline.f1, draws, random)
    gaps = resampled_gap + noise
    low, high = np.quantile(gaps, [LEVEL / 2, 1 - LEVEL / 2])
    # Counting the observed gap as one more draw keeps p above 0.
    tail = (1 + min(np.sum(gaps <= 0), np.sum(gaps >= 0))) / (1 + draws)
    points = system.f1.mean() - baseline.f1.mean()
    return Difference(float(points), float(low), float(high), min(1.0, 2 * float(tail)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(p) for p in adjusted[np.argsort(order)]]


def _count_by_dialogue(system: System, predicted: Array) -> tuple[Array, Array]:
    """The confusion matrix's cells that occur, and each dialogue's count in each of them."""
    cells, column = np.unique(system.gold * len(system.labels) + predicted, return_inverse=True)
    counts = np.zeros((system.dialogue.max() + 1, len(cells)))
    np.add.at(counts, (system.dialogue, column), 1)
    return cells, counts


def _weighted_f1(system: System, weights: Array, cells: Array, counts: Array) -> Array:
    classes = len(system.labels)
    confusion = np.zeros((len(weights), classes**2))
    confusion[:, cells] = weights @ counts
    return f1_score(confusion.reshape(-1, classes, classes), system.labels, system.metric)


def _seed_noise(scores: Array, draws: int, random: np.random.Generator) -> Array:
    """How far the mean of `scores` moves when the seeds are resampled."""
    seeds = len(scores)
    if seeds == 1:
        return np.zeros(draws)
    moved = random.choice(scores - scores.mean(), (draws, seeds)).mean(1)
    # A few seeds give only a rough, low estimate of their own spread, and plain resampling would
    # find many false differences. This factor widens the draws as Student's t widens a normal.
    return moved * np.sqrt(seeds / random.chisquare(seeds - 1, draws))
