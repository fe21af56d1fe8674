"""Invented scored runs, laid out as the scoring stages write them."""

from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from emotrace.common.files import whole_folder, write_json
from emotrace.common.turns import TURNS
from emotrace.scoring.evaluation import metrics_of, write_evaluation
from emotrace.scoring.predictions import write_predictions
from emotrace.scoring.runs import read_runs, run_folder

LABELS = ["anger", "joy", "neutral"]
WEIGHTED = {"average": "weighted", "without": []}


def invent_turns(split, labels, dialogues):
    """Dialogues of four turns, the first of them unlabelled."""
    random = np.random.default_rng(len(split))
    rows = [
        {
            "dialogue": f"{split}-{dialogue}",
            "turn": turn,
            "speaker": "AB"[turn % 2],
            "text": f"private words {dialogue} {turn}",
            "label": labels[random.integers(len(labels))] if turn else None,
        }
        for dialogue, turn in product(range(dialogues), range(4))
    ]
    return pa.Table.from_pylist(rows, TURNS)


def invent_runs(
    root,
    model,
    skills,
    *,
    corpora=("sample",),
    seeds=(1, 2, 3),
    splits=("dev", "test"),
    labels=LABELS,
    metric=WEIGHTED,
    dialogues=40,
    repeated=(),
    extras=None,
):
    """Write a run per corpus, variant and seed. `skills` maps a variant to its gold logit."""
    predictions = root / "data/predictions" / model
    runs = list(product(corpora, skills, seeds))
    keys = [dict(zip(("corpus", "variant", "seed"), run, strict=True)) for run in runs]
    write_json(predictions / "runs.json", keys)
    turns = {split: invent_turns(split, labels, dialogues) for split in ("dev", "test")}
    for corpus in corpora:
        write_json(root / "data/corpora" / corpus / "repeated.json", list(repeated))
        pq.write_table(turns["dev"], root / "data/corpora" / corpus / "dev.parquet")
    for corpus, variant, seed in runs:
        random = np.random.default_rng([seed, *variant.encode()])
        curve = [
            {"epoch": n, "train_loss": 2 / n, "dev_loss": 1 + seed / n, "dev_f1": 60 - 9 * seed / n}
            for n in (1, 2, 3)
        ]
        parts = ["model"] if model == "kinet" else ["forward", "backward"]
        with whole_folder(run_folder(predictions, corpus, variant, seed)) as folder:
            for split in splits:
                is_gold = np.array(turns[split]["label"].to_pylist())[:, None] == np.array(labels)
                odds = np.exp(random.normal(size=is_gold.shape) + skills[variant] * is_gold)
                probabilities = (odds / odds.sum(1, keepdims=True)).astype(np.float32)
                write_predictions(folder / f"{split}.parquet", turns[split], probabilities, labels)
            facts = {
                "labels": labels,
                "metric": metric,
                "curves": dict.fromkeys(parts, curve),
                "extras": {split: {"cut_turns": seed, **(extras or {})} for split in splits},
            }
            encoder = {"encoder": "tiny-encoder"} if model == "kinet" else {}
            write_json(folder / "run.json", facts | encoder)


def evaluate(root, model):
    """Do the evaluate stage's work under `root`, and return the metrics."""
    runs = read_runs(root / "data/predictions" / model, root / "data/corpora")
    with whole_folder(root / "data/evaluation" / model) as draft:
        write_evaluation(draft, model, runs)
    write_json(root / f"metrics/{model}.json", metrics_of(runs))
    return metrics_of(runs)
