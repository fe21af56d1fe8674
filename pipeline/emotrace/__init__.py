"""Emotion recognition in conversation."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from emotrace.common.errors import EmotraceError
    from emotrace.recognizer import Recognizer, Result

__all__ = ["EmotraceError", "Recognizer", "Result"]


def __getattr__(name: str) -> Any:
    # Imported on demand, so that light stages and `emotrace --help` never load torch.
    if name not in __all__:
        raise AttributeError(f"module 'emotrace' has no attribute {name!r}")
    from emotrace import recognizer

    return getattr(recognizer, name)
