"""Faults that the user can mend, and how a program reports them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class EmotraceError(ValueError):
    """Bad input. The message is one line that names the cause and the way out."""


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End the program with one line, not a traceback, for bad input or a failing disk."""
    try:
        yield
    except (EmotraceError, OSError) as error:
        sys.exit("error: " + " ".join(str(error).split("\n")))
