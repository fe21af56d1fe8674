"""Emotion recognition in conversation."""

# Lazy, so that light stages and `emotrace --help` never load torch.
lazy from emotrace.common.errors import EmotraceError
lazy from emotrace.recognizer import Recognizer, Result

__all__ = ["EmotraceError", "Recognizer", "Result"]
