"""How often the most attended words are in the NRC emotion lexicon (the paper's Table 3)."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from emotrace.common.errors import EmotraceError
from emotrace.lstm.ensemble import Floats

CATEGORIES = ("joy", "sadness", "anger")
TOP_SHARE = 0.2

Lexicon = Mapping[str, set[str]]  # category to words


def read_lexicon(folder: Path) -> Lexicon | None:
    """The word-level EmoLex file in `folder`, or None if the user has put none there."""
    files = [p for p in folder.glob("*") if p.name != "README.md" and not p.name.startswith(".")]
    if not files:
        return None
    way_out = "keep only NRC-Emotion-Lexicon-Wordlevel-v0.92.txt in that folder"
    if len(files) > 1 or not files[0].is_file():
        raise EmotraceError(f"{folder} should hold one text file: {way_out}")
    lexicon: dict[str, set[str]] = {category: set() for category in CATEGORIES}
    try:
        lines = files[0].read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise EmotraceError(f"{files[0]} is not UTF-8 text: unzip it, and {way_out}") from None
    for number, line in enumerate(lines, 1):
        match line.strip().lower().split("\t"):
            case [word, category, "1"] if category in lexicon:
                lexicon[category].add(word)
            case [_, _, "0" | "1"] | [""]:
                pass
            case _:
                raise EmotraceError(
                    f"{files[0]}, line {number}, is not word<TAB>category<TAB>0 or 1: {way_out}"
                )
    if not any(lexicon.values()):
        raise EmotraceError(f"{files[0]} has no word for {', '.join(CATEGORIES)}: {way_out}")
    return lexicon


def top_words(words: Sequence[str], attention: Floats) -> set[str]:
    """The most attended fifth of the tokens that were read, and at least one if there is any."""
    if not words:
        return set()
    count = max(1, math.floor(TOP_SHARE * len(attention)))
    return {words[place] for place in np.argsort(-attention, kind="stable")[:count]}


def lexicon_matches(attended: Sequence[tuple[str, set[str]]], lexicon: Lexicon) -> dict[str, float]:
    """From each example's gold label and top words: the percentage with a word of each category."""
    totals = Counter(label for label, _ in attended)
    hits = Counter(
        (label, category)
        for label, words in attended
        for category in CATEGORIES
        if words & lexicon[category]
    )
    return {
        f"lexicon_{label}_{category}": 100 * hits[label, category] / totals[label]
        for label in sorted(totals)
        for category in CATEGORIES
    }
