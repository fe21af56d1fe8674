"""Scores from counts, in NumPy alone, so that training and the bootstrap share them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emotrace.params import Metric

Array = NDArray[Any]
CALIBRATION_BINS = 15


def confusion_matrix(gold: Array, predicted: Array, classes: int) -> Array:
    """Counts of [gold, predicted] class numbers."""
    return np.bincount(gold * classes + predicted, minlength=classes**2).reshape(classes, classes)


def ratio(numerator: Array, denominator: Array) -> Array:
    """A quotient of counts, 0 where there is nothing to count."""
    return numerator / np.maximum(denominator, 1)


def class_scores(confusion: Array) -> dict[str, Array]:
    """Each class's precision, recall and F1 in percent, for matrices [..., gold, predicted]."""
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    support, predicted = confusion.sum(-1), confusion.sum(-2)
    return {
        "precision": 100 * ratio(hits, predicted),
        "recall": 100 * ratio(hits, support),
        "f1": 100 * ratio(2 * hits, support + predicted),
    }


def metric_name(metric: Metric) -> str:
    without = f" without {', '.join(metric.without)}" if metric.without else ""
    return f"{metric.average} F1{without}"


def f1_score(confusion: Array, labels: Sequence[str], metric: Metric) -> Array:
    """The corpus's F1 in percent, for confusion matrices [..., gold, predicted]."""
    scored = np.array([label not in metric.without for label in labels])
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)[..., scored]
    support = confusion.sum(-1)[..., scored]
    mentions = support + confusion.sum(-2)[..., scored]
    if metric.average == "micro":
        return 100 * ratio(2 * hits.sum(-1), mentions.sum(-1))
    # As in scikit-learn, a class that is neither present nor predicted is not averaged.
    weights = support if metric.average == "weighted" else mentions > 0
    return 100 * ratio((ratio(2 * hits, mentions) * weights).sum(-1), weights.sum(-1))


def log_loss(gold: Array, probabilities: Array) -> float:
    chosen = probabilities[np.arange(len(gold)), gold].astype(np.float64)
    return float(-np.log(np.maximum(chosen, 1e-12)).mean())


def calibration_error(gold: Array, probabilities: Array) -> float:
    """Expected calibration error in percent: the gap between confidence and accuracy, by bin."""
    confidence = probabilities.max(-1)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, weights=confidence - (probabilities.argmax(-1) == gold))
    return float(100 * np.abs(gaps).sum() / len(gold))


def score(
    gold: Array, probabilities: Array, labels: Sequence[str], metric: Metric
) -> dict[str, float]:
    """The headline scores of `probabilities` [turns, labels] against gold class numbers."""
    confusion = confusion_matrix(gold, probabilities.argmax(-1), len(labels))
    return {
        "f1": float(f1_score(confusion, labels, metric)),
        "accuracy": float(100 * np.trace(confusion) / len(gold)),
        "loss": log_loss(gold, probabilities),
        "calibration_error": calibration_error(gold, probabilities),
    }
