"""The scored runs of one model, as the scoring stages left them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from emotrace.common.files import read_json
from emotrace.params import Metric
from emotrace.scoring.metrics import Array, confusion_matrix

SCORED_SPLITS = ("dev", "test")


@dataclass(frozen=True)
class ScoredSplit:
    turns: pa.Table  # dialogue, turn, label, prediction
    gold: Array  # class numbers
    probabilities: Array  # [turns, labels]
    unseen: Array  # False in test dialogues that also occur in train
    extras: dict[str, float]

    def confusion(self, rows: Array | slice = slice(None)) -> Array:
        classes = self.probabilities.shape[1]
        return confusion_matrix(self.gold[rows], self.probabilities[rows].argmax(-1), classes)


@dataclass(frozen=True)
class Run:
    corpus: str
    variant: str
    seed: int
    labels: list[str]
    metric: Metric
    encoder: str | None
    curves: dict[str, list[dict[str, float]]]
    splits: dict[str, ScoredSplit]


def run_folder(root: Path, corpus: str, variant: str, seed: int) -> Path:
    return root / corpus / variant / f"seed{seed}"


def class_numbers(names: pa.ChunkedArray, labels: list[str]) -> Array:
    return np.asarray(pc.index_in(names, pa.array(labels)), dtype=np.int64)


def read_runs(predictions: Path, corpora: Path) -> list[Run]:
    """Read the runs that runs.json lists. Folders of removed runs may lie beside them."""
    return [_read_run(predictions, corpora, **key) for key in read_json(predictions / "runs.json")]


def _read_run(predictions: Path, corpora: Path, corpus: str, variant: str, seed: int) -> Run:
    folder = run_folder(predictions, corpus, variant, seed)
    facts = read_json(folder / "run.json")
    repeated = {"dev": [], "test": read_json(corpora / corpus / "repeated.json")}
    splits = {
        split: _read_split(path, facts["labels"], repeated[split], facts["extras"].get(split, {}))
        for split in SCORED_SPLITS
        if (path := folder / f"{split}.parquet").exists()
    }
    metric, encoder = Metric(**facts["metric"]), facts.get("encoder")
    return Run(corpus, variant, seed, facts["labels"], metric, encoder, facts["curves"], splits)


def _read_split(
    path: Path, labels: list[str], repeated: list[str], extras: dict[str, Any]
) -> ScoredSplit:
    table = pq.ParquetFile(path).read()
    return ScoredSplit(
        turns=table.select(["dialogue", "turn", "label", "prediction"]),
        gold=class_numbers(table["label"], labels),
        probabilities=np.column_stack([table[f"p_{label}"] for label in labels]),
        unseen=~np.asarray(pc.is_in(table["dialogue"], pa.array(repeated, pa.string()))),
        extras=extras,
    )
