"""Running a model over a file's turns, and the tables of its answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from emotrace.common.errors import EmotraceError
from emotrace.common.progress import progress_bar, say
from emotrace.recognizer import Recognizer
from emotrace.tables.columns import listing
from emotrace.tables.reader import Chats

DECIMALS = 6


def _spans(**fields: pa.DataType) -> pa.DataType:
    return pa.list_(
        pa.struct({"text": pa.string(), "start": pa.int32(), "end": pa.int32(), **fields})
    )


CONCEPTS = pa.list_(pa.struct({"concept": pa.string(), "attention": pa.float64()}))
EXPLANATION_TYPES = {
    "kinet": pa.struct(
        {
            "words": _spans(concepts=CONCEPTS),
            "phrases": _spans(polarity=pa.float64(), senticnet=pa.float64()),
        }
    ),
    "lstm": pa.struct({"attended": _spans(attention=pa.float64())}),
}


@dataclass(frozen=True)
class Answers:
    labels: Sequence[str]
    probabilities: NDArray[np.float32]  # [turns, labels]
    explanations: pa.ChunkedArray | None


def answer(recognizer: Recognizer, turns: pa.Table, explain: bool = False) -> Answers:
    """Label every turn, showing progress and counting on standard error the turns that were cut."""
    probabilities, explanations, cut_turns = [], [], 0
    with progress_bar("Labelling", len(turns), unit=" turns") as bar:
        for run in recognizer.label_turns(turns, explain=explain):
            probabilities.append(run.probabilities)
            if explain:  # Arrow holds them in a fraction of the memory of Python's dicts.
                explanation_type = EXPLANATION_TYPES[recognizer.manifest.kind]
                explanations.append(pa.array(run.explanations, explanation_type))
            cut_turns += run.cut_turns
            bar.update(len(run.probabilities))
    if cut_turns:
        say(f"note: {cut_turns:,} long turn(s) were labelled from their beginning only")
    return Answers(
        recognizer.labels,
        np.concatenate(probabilities),
        pa.chunked_array(explanations) if explain else None,
    )


def added_columns(labels: Sequence[str], explain: bool) -> list[str]:
    names = ["prediction", "confidence", *(f"p_{label}" for label in labels)]
    return [*names, "explanation"] if explain else names


def check_no_clash(chats: Chats, labels: Sequence[str], explain: bool) -> None:
    """Refuse a column that the output would repeat, even in another case, as SQL tools see it."""
    added = {name.casefold() for name in added_columns(labels, explain)}
    if clashing := [name for name in chats.rows.column_names if name.casefold() in added]:
        raise EmotraceError(
            f"{chats.sheet.path} already has the column(s) {listing(clashing)}, "
            "which the output adds: rename or remove them"
        )


def by_turn(chats: Chats, answers: Answers) -> pa.Table:
    """The input's rows in the input's order, each with the model's answer."""
    turn_of_row = np.argsort(chats.row_of_turn)
    probabilities = answers.probabilities[turn_of_row]
    columns = [
        pa.array(answers.labels).take(probabilities.argmax(-1)),
        _rounded(probabilities.max(-1)),
        *map(_rounded, probabilities.T),
    ]
    if answers.explanations is not None:
        columns.append(answers.explanations.take(turn_of_row))
    names = added_columns(answers.labels, answers.explanations is not None)
    return pa.table([*chats.rows.columns, *columns], names=[*chats.rows.column_names, *names])


def by_speaker(chats: Chats, answers: Answers) -> pa.Table:
    """A row per dialogue and speaker: each label's peak, its turn, and the last probability."""
    turns = chats.turns
    numbers: dict[tuple[str, str], int] = {}
    pairs = zip(turns["dialogue"].to_pylist(), turns["speaker"].to_pylist(), strict=True)
    group = np.array([numbers.setdefault(pair, len(numbers)) for pair in pairs])
    sizes = np.bincount(group)
    ends = sizes.cumsum()
    last = np.argsort(group, kind="stable")[ends - 1]
    columns = {name: turns[name].take(last) for name in ("dialogue", "speaker")}
    columns["turns"] = pa.array(sizes)
    for label, probability in zip(answers.labels, answers.probabilities.T, strict=True):
        peak = np.lexsort((-probability, group))[ends - sizes]  # The earliest of equal peaks.
        columns[f"peak_{label}"] = _rounded(probability[peak])
        columns[f"turn_of_peak_{label}"] = turns["turn"].take(peak)
        columns[f"last_{label}"] = _rounded(probability[last])
    return pa.table(columns)


def _rounded(probabilities: NDArray[np.float32]) -> pa.Array:
    return pa.array(probabilities.astype(np.float64).round(DECIMALS))
