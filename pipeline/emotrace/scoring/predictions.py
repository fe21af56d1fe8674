"""The Parquet file of one run's predictions on one split."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray


def write_predictions(
    path: Path, turns: pa.Table, probabilities: NDArray[np.float32], labels: Sequence[str]
) -> None:
    """Write a row per labelled turn: ids, gold label, prediction and `p_<label>`, but no text."""
    table = turns.select(["dialogue", "turn", "label"])
    table = table.append_column("prediction", pa.array(labels).take(probabilities.argmax(-1)))
    for label, column in zip(labels, probabilities.T, strict=True):
        table = table.append_column(f"p_{label}", pa.array(column))
    pq.write_table(table.filter(table["label"].is_valid()), path)
