"""Labelling conversations with a trained model, from Python."""

import os
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import pyarrow as pa

from emotrace.common.errors import EmotraceError
from emotrace.common.model_folder import Manifest, read_manifest
from emotrace.common.turns import Labelled, Predictor
from emotrace.tables.names import speaker_key
lazy from emotrace.predictors.kinet import KINetPredictor
lazy from emotrace.predictors.lstm import LSTMPredictor

__all__ = ["EmotraceError", "Recognizer", "Result", "Stream"]

# Features exist for this many turns at a time, however long the input or one dialogue is.
TURNS_AT_ONCE = 2000


@dataclass(frozen=True)
class Result:
    emotion: str
    probabilities: dict[str, float]
    explanation: dict[str, Any] | None = None

    @property
    def confidence(self) -> float:
        return self.probabilities[self.emotion]


class Recognizer:
    """A trained KI-Net or LSTM. Threads may share one.

    As in files, speakers whose names differ only in case or spaces are one person.
    """

    def __init__(self, manifest: Manifest, predictor: Predictor) -> None:
        self.manifest = manifest
        self.labels = manifest.labels
        self._predictor = predictor

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        *,
        device: str | None = None,
        precision: Literal["fp32", "bf16"] = "fp32",
    ) -> Self:
        """Open a model folder, on the GPU if there is one. bf16 is faster and less exact."""
        if precision not in ("fp32", "bf16"):
            raise EmotraceError(f"precision is {precision!r}: use fp32 or bf16")
        path = Path(folder).expanduser()
        manifest = read_manifest(path)
        if manifest.kind == "kinet":
            return cls(manifest, KINetPredictor(path, manifest, device, precision))
        return cls(manifest, LSTMPredictor(path, manifest, device, precision))

    def predict(
        self, dialogues: Iterable[Iterable[tuple[str, str]]], *, explain: bool = False
    ) -> list[list[Result]]:
        """Label each turn of each dialogue, a dialogue being a list of (speaker, text)."""
        listed = [list(dialogue) for dialogue in dialogues]
        turns = _table([numbered for dialogue in listed for numbered in enumerate(dialogue)])
        results = (
            result
            for labelled in self.label_turns(turns, explain=explain)
            for result in self._results(labelled)
        )
        return [[next(results) for _ in dialogue] for dialogue in listed]

    def stream(self) -> Stream:
        """Start a dialogue whose turns are labelled as they arrive."""
        return Stream(self)

    def label_turns(self, turns: pa.Table, *, explain: bool = False) -> Iterator[Labelled]:
        """Label a table of turns (`turn`, `speaker`, `text`), a run of rows at a time."""
        state = None
        for start in range(0, len(turns), TURNS_AT_ONCE):
            run = turns.slice(start, TURNS_AT_ONCE)
            labelled, state = self._label(run, state, explain)
            yield labelled

    def _label(self, turns: pa.Table, state: Any, explain: bool) -> tuple[Labelled, Any]:
        speakers = pa.array(map(speaker_key, turns["speaker"].to_pylist()), pa.string())
        turns = turns.drop_columns("speaker").append_column("speaker", speakers)
        return self._predictor.label(turns, state, explain)

    def _results(self, labelled: Labelled) -> list[Result]:
        if labelled.cut_turns:
            message = f"{labelled.cut_turns} long turn(s) were labelled from their beginning only"
            warnings.warn(message, stacklevel=3)
        rows = labelled.probabilities
        unexplained: Sequence[dict[str, Any] | None] = [None] * len(rows)
        return [
            Result(self.labels[best], dict(zip(self.labels, row, strict=True)), explanation)
            for best, row, explanation in zip(
                rows.argmax(-1), rows.tolist(), labelled.explanations or unexplained, strict=True
            )
        ]


class Stream:
    """One live dialogue. It keeps a bounded state, so every turn costs the same."""

    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer
        self._state: Any = None
        self._turns = 0
        self._lock = threading.Lock()

    def add(self, speaker: str, text: str, *, explain: bool = False) -> Result:
        with self._lock:
            turn = _table([(self._turns, (speaker, text))])
            labelled, self._state = self._recognizer._label(turn, self._state, explain)
            self._turns += 1
        return self._recognizer._results(labelled)[0]


def _table(numbered_turns: Sequence[tuple[int, Any]]) -> pa.Table:
    for _, turn in numbered_turns:
        is_pair = isinstance(turn, tuple | list) and len(turn) == 2
        if not (is_pair and all(isinstance(part, str) for part in turn)):
            raise EmotraceError(
                f"a dialogue is a list of (speaker, text) pairs of strings, not of {turn!r:.60}"
            )
    try:
        return pa.table(
            {
                "turn": pa.array([number for number, _ in numbered_turns], pa.int32()),
                "speaker": pa.array([turn[0] for _, turn in numbered_turns], pa.string()),
                "text": pa.array([turn[1] for _, turn in numbered_turns], pa.string()),
            }
        )
    except UnicodeEncodeError as error:
        raise EmotraceError(f"a turn holds half of a character: {error.object!a:.60}") from None
