"""Coordinates for the page's inline SVG."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Scale:
    """A linear map from values to pixels."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(self.start + share * (self.end - self.start), 1)


@dataclass(frozen=True)
class Line:
    measure: str
    part: str
    points: list[tuple[float, float]]


@dataclass(frozen=True)
class CurveChart:
    x: Scale
    y: Scale
    x_ticks: list[int]
    y_ticks: list[float]
    lines: list[Line]


def curve_chart(rows: Sequence[dict[str, Any]], measures: Sequence[str]) -> CurveChart:
    """A line for each measure, seed and part, in a picture of 340 by 190."""
    epochs = max(row["epoch"] for row in rows)
    y_ticks = round_ticks([row[measure] for row in rows for measure in measures])
    x, y = Scale(1, epochs, 48, 328), Scale(y_ticks[0], y_ticks[-1], 152, 10)
    points = defaultdict(list)
    for row in rows:
        for measure in measures:
            points[measure, row["part"], row["seed"]].append((x(row["epoch"]), y(row[measure])))
    lines = [Line(measure, part, line) for (measure, part, _), line in points.items()]
    return CurveChart(x, y, list(range(1, epochs + 1, 1 + epochs // 9)), y_ticks, lines)


def round_ticks(values: Sequence[float]) -> list[float]:
    """A few evenly spaced round numbers that enclose the values."""
    low, high = min(values), max(values)
    if high - low < 0.01:  # A flat curve would get an axis of thousandths, or of one value.
        low, high = max(low - 0.5, 0), high + 0.5
    rough = (high - low) / 5
    magnitude = 10 ** np.floor(np.log10(rough))
    step = magnitude * next(factor for factor in (1, 2, 5, 10, 20) if factor * magnitude >= rough)
    steps = range(int(np.floor(low / step)), int(np.ceil(high / step)) + 1)
    return [round(float(number * step), 6) for number in steps]
