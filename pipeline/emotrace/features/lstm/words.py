"""Text to the LSTM's tokens, by ULMFiT's rules, with each token's place in the text."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from emotrace.features.english import split_chunk

CAPITALS, REPEATED_CHARACTER, REPEATED_WORD = "t_up", "tk_rep", "tk_wrep"

# Longer runs without a space are split first, which bounds the work and the cache's entries.
MAX_CHUNK = 80
# A unit is a chunk between spaces, or four or more copies of one. No rule looks beyond a unit.
UNIT = re.compile(rf"(\S{{1,{MAX_CHUNK}}})(?:(?:\s+\1(?!\S)){{3,}})?")
ENTITY_OR_CHARACTER = re.compile(r"&#?\w+;|.")
RUN = r"(?P<run>\S)(?P=run){3,}"
RUN_OR_REST = re.compile(rf"{RUN}|[/#]|(?:(?!(?P<next>\S)(?P=next){{3}})[^\s/#])+")
WORD = re.compile(r"\w{3,}")
# The dotted I is the one letter that lower() turns into two, which would shift the offsets.
PLAIN = str.maketrans("‘’“”İ", "''\"\"I")


class Token(NamedTuple):
    """A marker such as `t_up` has the place of the text that it describes."""

    text: str
    start: int
    end: int


def tokenise(text: str) -> Iterator[Token]:
    """Lazy, so that a caller who wants only the beginning of a long text pays only for that."""
    for unit in UNIT.finditer(text):
        start, end = unit.span()
        if unit.end(1) == end:
            for word, word_start, word_end in _chunk_tokens(unit[0]):
                yield Token(word, start + word_start, start + word_end)
        else:
            yield from (Token(word, start, end) for word in unit_words(unit[0]))


def unit_words(unit: str) -> list[str]:
    """The tokens of one match of UNIT."""
    copies = unit.split()
    words = [token.text for token in _chunk_tokens(copies[0])]
    return words if len(copies) == 1 else [REPEATED_WORD, str(len(copies)), *words]


@lru_cache(maxsize=2**16)
def _chunk_tokens(chunk: str) -> tuple[Token, ...]:
    text, places = _unescape(chunk)
    return tuple(
        Token(word, places[start][0], places[end - 1][1])
        for word, start, end in _apply_rules(text.translate(PLAIN))
    )


def _unescape(chunk: str) -> tuple[str, list[tuple[int, int]]]:
    """The chunk without HTML entities, and the span that each of its characters came from."""
    text, places = "", []
    for match in ENTITY_OR_CHARACTER.finditer(chunk):
        plain = html.unescape(match[0])
        text += plain
        places += [match.span()] * len(plain)
    return text, places


def _apply_rules(text: str) -> Iterator[Token]:
    for part in RUN_OR_REST.finditer(text):
        start, end = part.span()
        if part["run"]:
            for word in (REPEATED_CHARACTER, str(end - start), part["run"].lower()):
                yield Token(word, start, end)
            continue
        shouted = [word.start() for word in WORD.finditer(text, start, end) if word[0].isupper()]
        edges = sorted({start, *shouted, end})
        for left, right in pairwise(edges):
            tokens = _spacy_tokens(text[left:right].lower(), left)
            if left in shouted:
                yield tokens[0]._replace(text=CAPITALS)
            yield from tokens


def _spacy_tokens(text: str, offset: int) -> list[Token]:
    return [Token(text[a:b], offset + a, offset + b) for a, b in split_chunk(text)]
