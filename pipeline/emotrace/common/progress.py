"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(description: str, total: float | None, **options: Any) -> tqdm[Any]:
    """A tqdm bar that stays hidden for jobs too short to need one."""
    seconds = 0.2 if sys.stderr.isatty() else 15
    return tqdm(
        desc=description,
        total=total,
        mininterval=seconds,
        maxinterval=2 * seconds,
        delay=0.5,
        dynamic_ncols=True,
        **options,
    )


def say(message: str) -> None:
    """Print a line on standard error without breaking a bar."""
    tqdm.write(message, file=sys.stderr)
