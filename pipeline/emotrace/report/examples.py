"""A few dev dialogues, with what a model drew on marked in their text."""

import warnings
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

import pyarrow.compute as pc
import pyarrow.parquet as pq

from emotrace.params import Params
from emotrace.recognizer import Recognizer, Result

TURNS_SHOWN = 8
CHARACTERS_SHOWN = 400


@dataclass(frozen=True)
class Piece:
    """A stretch of text in which no mark begins or ends."""

    text: str
    concepts: list[dict[str, Any]]  # of the word that begins here, most attended first
    polarity: float | None  # of the longest phrase that covers it
    attention: float  # 1 is an even share of the turn's attention


@dataclass(frozen=True)
class Turn:
    speaker: str
    label: str | None
    result: Result
    pieces: list[Piece]
    phrases: list[dict[str, Any]]
    shortened: bool


def may_quote(corpus: str, params: Params) -> bool:
    """Text that is not downloaded is the user's own, and stays out of the page unless asked for."""
    urls = [file.url for file in params.corpus[corpus].source.files.values()]
    downloaded = bool(urls) and all(url.startswith(("http://", "https://")) for url in urls)
    return downloaded or corpus == "sample" or params.report.quote_own_corpora


def choose_dialogues(dev: Path, count: int) -> list[list[dict[str, Any]]]:
    """The openings with the most distinct labels. What a model predicts plays no part."""
    rows = pq.ParquetFile(dev).read().filter(pc.field("turn") < TURNS_SHOWN).to_pylist()
    dialogues = [list(turns) for _, turns in groupby(rows, lambda row: row["dialogue"])]
    dialogues.sort(key=lambda turns: -len({turn["label"] for turn in turns} - {None}))
    return dialogues[:count]


def explain_dialogues(folder: Path, dialogues: list[list[dict[str, Any]]]) -> list[list[Turn]]:
    pairs = [[(turn["speaker"], turn["text"]) for turn in turns] for turns in dialogues]
    # On the CPU, for the same bytes every time. The metrics already count the cut turns.
    recognizer = Recognizer.load(folder, device="cpu")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*long turn")
        results = recognizer.predict(pairs, explain=True)
    return [
        [_marked_turn(turn, result) for turn, result in zip(turns, labelled, strict=True)]
        for turns, labelled in zip(dialogues, results, strict=True)
    ]


def mark_text(text: str, explanation: dict[str, Any]) -> list[Piece]:
    """Cut `text` wherever a word or phrase of the explanation begins or ends."""
    words, phrases, attended = (
        _within(text, explanation, kind) for kind in ("words", "phrases", "attended")
    )
    edges = {mark[edge] for mark in (*words, *phrases, *attended) for edge in ("start", "end")}
    concepts = {word["start"]: word["concepts"] for word in words}
    even = fmean([word["attention"] for word in attended] or [0]) or 1
    longest_first = sorted(phrases, key=lambda phrase: phrase["start"] - phrase["end"])
    pieces = []
    for start, end in pairwise(sorted({0, len(text), *edges})):
        polarities = [_polarity(phrase) for phrase in _covering(longest_first, start)]
        attention = max((word["attention"] for word in _covering(attended, start)), default=0)
        polarity = polarities[0] if polarities else None
        pieces.append(Piece(text[start:end], concepts.get(start, []), polarity, attention / even))
    return pieces


def _marked_turn(turn: dict[str, Any], result: Result) -> Turn:
    text, explanation = turn["text"][:CHARACTERS_SHOWN], result.explanation or {}
    return Turn(
        speaker=turn["speaker"],
        label=turn["label"],
        result=result,
        pieces=mark_text(text, explanation),
        phrases=_within(text, explanation, "phrases"),
        shortened=text != turn["text"],
    )


def _within(text: str, explanation: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    return [mark for mark in explanation.get(kind, []) if mark["end"] <= len(text)]


def _covering(marks: list[dict[str, Any]], offset: int) -> list[dict[str, Any]]:
    return [mark for mark in marks if mark["start"] <= offset < mark["end"]]


def _polarity(phrase: dict[str, Any]) -> float:
    return float(phrase["senticnet"] if phrase["polarity"] is None else phrase["polarity"])
