"""Learning-rate schedules: the share of the peak rate at each point, 0 to 1, of a phase."""

from collections.abc import Callable

Schedule = Callable[[float], float]


def constant(progress: float) -> float:
    return 1.0


def triangular(peak_at: float, floor: float = 0.0) -> Schedule:
    """Rise in a line from `floor` to 1 at `peak_at`, then fall back."""

    def share(progress: float) -> float:
        height = progress / peak_at if progress < peak_at else (1 - progress) / (1 - peak_at)
        return floor + (1 - floor) * height

    return share


def slanted_triangular(ratio: float, cut: float) -> Schedule:
    """ULMFiT's schedule: from 1/ratio to 1 over the first 1/cut of the steps, and back."""
    return triangular(1 / cut, 1 / ratio)
