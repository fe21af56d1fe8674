"""Choosing the words that a language model knows."""

from collections.abc import Mapping

from emotrace.params import Vocabulary

VOCABULARY_FILE = "vocabulary.json"
UNKNOWN, NEWLINE = "_unk_", "\n"
# Every vocabulary starts with these: lm/layout.py knows them by position.
RESERVED = (UNKNOWN, "_pad_", NEWLINE, "xbos", "xfld", "1", "2", "3", "_empty_")


def choose_vocabulary(counts: Mapping[str, int], limits: Vocabulary) -> list[str]:
    """The reserved tokens, then the commonest words, `limits.size` in all at most."""
    words = [w for w, count in counts.items() if count >= limits.min_count and w not in RESERVED]
    words.sort(key=lambda word: (-counts[word], word))
    return [*RESERVED, *words][: limits.size]
