"""One model's scores over its seeds: the metrics file and the evaluation folder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from emotrace.common.files import write_json
from emotrace.scoring.metrics import class_scores, f1_score, ratio, score
from emotrace.scoring.runs import Run

PREDICTIONS = pa.schema(
    {
        "corpus": pa.string(),
        "variant": pa.string(),
        "seed": pa.int64(),
        "split": pa.string(),
        "dialogue": pa.string(),
        "turn": pa.int32(),
        "label": pa.string(),
        "prediction": pa.string(),
        "probabilities": pa.list_(pa.float32()),  # in the order of the corpus's labels
    }
)


def metrics_of(runs: Sequence[Run]) -> dict[str, Any]:
    """Means over seeds, nested as corpus, variant and split."""
    nested: dict[str, Any] = {}
    for seeds, split in _groups(runs):
        variants = nested.setdefault(seeds[0].corpus, {})
        variants.setdefault(seeds[0].variant, {})[split] = _mean_scores(seeds, split)
    return nested


def write_evaluation(folder: Path, model: str, runs: Sequence[Run]) -> None:
    """Write what `compare`, the report and `dvc plots` read. None of it holds a turn's text."""
    pq.write_table(_all_predictions(runs), folder / "predictions.parquet", compression="zstd")
    corpora = {
        run.corpus: {"labels": run.labels, "metric": vars(run.metric), "encoder": run.encoder}
        for run in runs
    }
    write_json(folder / "corpora.json", corpora)
    for name, rows in (
        ("classes", _class_rows(runs)),
        ("confusion", _confusion_rows(runs)),
        ("curves", _curve_rows(runs)),
    ):
        write_json(folder / f"{name}.json", [{"model": model, **row} for row in rows])


def spread(scores: Sequence[float]) -> float:
    """The sample standard deviation, or 0 for one score."""
    return stdev(scores) if len(scores) > 1 else 0.0


def _groups(runs: Sequence[Run]) -> Iterator[tuple[list[Run], str]]:
    """The runs that differ only in their seed, once for each scored split."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.corpus, run.variant].append(run)
    for seeds in groups.values():
        for split in seeds[0].splits:
            yield seeds, split


def _mean_scores(seeds: list[Run], split: str) -> dict[str, float]:
    labels, metric = seeds[0].labels, seeds[0].metric
    scored = [run.splits[split] for run in seeds]
    scores = [score(one.gold, one.probabilities, labels, metric) for one in scored]
    f1 = [one["f1"] for one in scores]
    means = {"f1": round(fmean(f1), 2), "f1_sd": round(spread(f1), 2)}
    if len(seeds) > 1:
        means |= {f"f1_seed{run.seed}": round(one, 2) for run, one in zip(seeds, f1, strict=True)}
    if scored[0].unseen.any() and not scored[0].unseen.all():
        unseen = [f1_score(one.confusion(one.unseen), labels, metric) for one in scored]
        means["f1_unseen"] = round(fmean(unseen), 2)
    for name, digits in (("loss", 4), ("accuracy", 2), ("calibration_error", 2)):
        means[name] = round(fmean(one[name] for one in scores), digits)
    for name in scored[0].extras:
        means[name] = round(fmean(one.extras[name] for one in scored), 4)
    return means


def _all_predictions(runs: Sequence[Run]) -> pa.Table:
    tables = [PREDICTIONS.empty_table()]
    for run in runs:
        for split, scored in run.splits.items():
            turns, classes = scored.probabilities.shape
            keys = [pa.repeat(key, turns) for key in (run.corpus, run.variant, run.seed, split)]
            rows = pa.FixedSizeListArray.from_arrays(scored.probabilities.ravel(), classes)
            tables.append(pa.table([*keys, *scored.turns.columns, rows], schema=PREDICTIONS))
    return pa.concat_tables(tables)


def _class_rows(runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    for seeds, split in _groups(runs):
        confusion = np.stack([run.splits[split].confusion() for run in seeds])
        support, shares = confusion.sum(2), class_scores(confusion)  # [seeds, classes]
        for number, label in enumerate(seeds[0].labels):
            yield {
                **_key(seeds[0], split=split, label=label, turns=int(support[0, number])),
                **{name: round(fmean(share[:, number]), 2) for name, share in shares.items()},
            }


def _confusion_rows(runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    for seeds, split in _groups(runs):
        counts = np.mean([run.splits[split].confusion() for run in seeds], axis=0)
        percent = 100 * ratio(counts, counts.sum(1, keepdims=True))
        # `dvc plots` pastes these rows into a <script> element, which a label must not close.
        labels = [label.replace("<", "＜") for label in seeds[0].labels]
        for (gold, predicted), count in np.ndenumerate(counts):
            yield {
                **_key(seeds[0], split=split, label=labels[gold], prediction=labels[predicted]),
                "turns": round(float(count), 2),
                "percent": round(float(percent[gold, predicted]), 2),
            }


def _curve_rows(runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    for run in runs:
        for part, curve in run.curves.items():
            for point in curve:
                scores = {name: point[name] for name in ("train_loss", "dev_loss", "dev_f1")}
                yield _key(run, seed=run.seed, part=part, epoch=point["epoch"], **scores)


def _key(run: Run, **more: Any) -> dict[str, Any]:
    return {"corpus": run.corpus, "variant": run.variant, **more}
