"""spaCy's English word splitter, shared by both models."""

from functools import cache
from typing import Any


@cache
def word_splitter() -> Any:
    """spaCy's blank English tokenizer: text to a Doc."""
    import spacy

    return spacy.blank("en").tokenizer
