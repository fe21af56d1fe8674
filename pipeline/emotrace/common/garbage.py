"""A quicker start and exit for programs that import large libraries."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """The collector would walk all of torch's objects many times at import, and again at exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
