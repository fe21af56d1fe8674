import numpy as np
import pyarrow.parquet as pq
from tests.scoring.invented import LABELS, invent_turns

from emotrace.scoring.predictions import write_predictions


def test_only_labelled_turns_are_written_and_no_text(tmp_path):
    turns = invent_turns("dev", LABELS, dialogues=2)
    probabilities = np.random.default_rng(0).dirichlet(np.ones(3), len(turns)).astype(np.float32)
    write_predictions(tmp_path / "dev.parquet", turns, probabilities, LABELS)
    assert pq.read_table(tmp_path / "dev.parquet").to_pylist() == [
        {name: turn[name] for name in ("dialogue", "turn", "label")}
        | {"prediction": LABELS[row.argmax()]}
        | {f"p_{label}": share for label, share in zip(LABELS, row, strict=True)}
        for turn, row in zip(turns.to_pylist(), probabilities, strict=True)
        if turn["label"]
    ]
