"""spaCy's English word splitter, shared by both models."""

import re
import threading
from functools import cache, lru_cache
from typing import Any

lazy import spacy

# spaCy strips affixes one at a time, which is quadratic in a long run with no space.
LONGEST_SPLIT_CHUNK = 100

_spacy_lock = threading.Lock()


@cache
def word_splitter() -> Any:
    """spaCy's blank English tokenizer: text to a Doc."""
    return spacy.blank("en").tokenizer


def split_words(text: str) -> list[tuple[int, int]]:
    """The start and end of each word. Whitespace is no word."""
    return [
        (chunk.start() + start, chunk.start() + end)
        for chunk in re.finditer(r"\S+", text)
        for start, end in split_chunk(chunk[0])
    ]


def split_chunk(chunk: str) -> tuple[tuple[int, int], ...]:
    """The words of a text without whitespace, which spaCy splits regardless of its neighbours."""
    return ((0, len(chunk)),) if len(chunk) > LONGEST_SPLIT_CHUNK else _split_with_spacy(chunk)


@lru_cache(maxsize=2**16)
def _split_with_spacy(chunk: str) -> tuple[tuple[int, int], ...]:
    # The zone stops spaCy from keeping every new string, so a long stream does not grow.
    with _spacy_lock, word_splitter().vocab.memory_zone():
        return tuple((word.idx, word.idx + len(word)) for word in word_splitter()(chunk))
