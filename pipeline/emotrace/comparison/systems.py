"""A system is one variant's predictions on one split of one corpus, from all of its seeds."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from emotrace.params import Metric
from emotrace.scoring.metrics import Array, confusion_matrix, f1_score
from emotrace.scoring.runs import class_numbers

MODELS = ("kinet", "lstm")
TURN_COLUMNS = ["dialogue", "turn", "label"]


@dataclass(frozen=True, eq=False)
class System:
    revision: str
    model: str
    corpus: str
    variant: str
    split: str
    labels: list[str]
    metric: Metric
    seeds: list[int]  # ascending
    turns: pa.Table  # dialogue, turn and label, sorted
    predicted: Array  # class numbers, [seeds, turns]

    @cached_property
    def gold(self) -> Array:
        return class_numbers(self.turns["label"], self.labels)

    @cached_property
    def dialogue(self) -> Array:
        """Each turn's dialogue, numbered from 0."""
        ids = self.turns["dialogue"]
        return np.asarray(pc.index_in(ids, pc.unique(ids)))

    @cached_property
    def f1(self) -> Array:
        """Each seed's score."""
        matrices = [confusion_matrix(self.gold, one, len(self.labels)) for one in self.predicted]
        return f1_score(np.stack(matrices), self.labels, self.metric)


def read_systems(revision: str, model: str, read: Callable[[str], bytes]) -> list[System]:
    """The systems of a model's evaluation folder, whose files `read` gives by name."""
    corpora = json.loads(read("corpora.json"))
    keys = ["corpus", "variant", "split"]
    file = pq.ParquetFile(pa.BufferReader(read("predictions.parquet")))
    predictions = file.read([*keys, "seed", *TURN_COLUMNS, "prediction"])
    numbered = predictions.append_column("row", pa.array(np.arange(len(predictions))))
    groups = numbered.group_by(keys).aggregate([("row", "list"), ("row", "min")]).sort_by("row_min")
    order = [(name, "ascending") for name in ("seed", "dialogue", "turn")]
    systems = []
    for key, members in zip(groups.select(keys).to_pylist(), groups["row_list"], strict=True):
        rows = predictions.take(members.values).sort_by(order)
        seeds = pc.unique(rows["seed"]).to_pylist()
        labels, metric = (corpora[key["corpus"]][name] for name in ("labels", "metric"))
        predicted = class_numbers(rows["prediction"], labels).reshape(len(seeds), -1)
        systems.append(
            System(
                revision=revision,
                model=model,
                labels=labels,
                metric=Metric(**metric),
                seeds=seeds,
                turns=rows.select(TURN_COLUMNS).slice(0, predicted.shape[1]),
                predicted=predicted,
                **key,
            )
        )
    return systems
