"""Training one direction's classifier, as a task for the training loop."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from emotrace.lm.awd_lstm import activation_penalty
from emotrace.lm.recipes import SCHEDULE
from emotrace.lm.task import to_device
from emotrace.lstm.classifier import Classifier
from emotrace.lstm.ensemble import classify, read_in_batches
from emotrace.lstm.examples import PADDING, Rows, Sequences
from emotrace.params import Fit, LSTMTraining, Metric
from emotrace.scoring.metrics import score
from emotrace.training.devices import Worker
from emotrace.training.loop import Phase
from emotrace.training.schedules import slanted_triangular

# This many batches' rows are sorted by length together: little padding, and still random.
BATCHES_PER_POOL = 32
MEASURED_ROWS = 1024  # of the train split, for batch norm's statistics
UNFREEZING_SCHEDULE = slanted_triangular(ratio=8, cut=3)


@dataclass(frozen=True)
class Split:
    sequences: Sequences
    gold: Rows  # class numbers


def sampling_chances(train: Rows, dev: Rows, sampling: str) -> NDArray[np.float64] | None:
    """Each train example's chance at every draw, or None to read each once an epoch."""
    if sampling == "none":
        return None
    counts = np.bincount(train)
    # A class that a small dev split lacks must still be learned.
    weights = np.maximum(np.bincount(dev, minlength=len(counts)), 1)[train].astype(np.float64)
    if sampling == "dev":
        weights /= counts[train]
    return weights / weights.sum()


def unfreezing_phases(model: Classifier, fit: Fit, rate_decay: float) -> list[Phase]:
    """An epoch of the head, one with the top LSTM too, then all. Under 3 epochs, skip the first."""
    groups = [
        (group, fit.rate / rate_decay**depth) for depth, group in enumerate(model.groups_from_top())
    ]
    gradual = [Phase(1, groups[:count], UNFREEZING_SCHEDULE) for count in (1, 2)]
    gradual = gradual[max(0, 3 - fit.epochs) :]
    return [*gradual, Phase(fit.epochs - len(gradual), groups, SCHEDULE)]


class Classifying:
    def __init__(
        self,
        model: Classifier,
        train: Split,
        dev: Split,
        rows: int,
        settings: LSTMTraining,
        labels: list[str],
        metric: Metric,
    ) -> None:
        self.model, self.train, self.dev = model, train, dev
        self.settings, self.labels, self.metric = settings, labels, metric
        self.chances = sampling_chances(train.gold, dev.gold, settings.sampling)
        # Batch norm needs two rows in every batch.
        self.drawn = max(2, len(train.gold))
        self.batch_count = min(math.ceil(self.drawn / rows), self.drawn // 2)

    def draw(self, random: np.random.Generator) -> Rows:
        count = len(self.train.gold)
        if self.chances is None:
            return np.resize(random.permutation(count), self.drawn)
        return random.choice(count, self.drawn, p=self.chances)

    def batches(self, random: np.random.Generator) -> list[Rows]:
        unsorted = np.array_split(self.draw(random), self.batch_count)
        batches = []
        for start in range(0, len(unsorted), BATCHES_PER_POOL):
            pool = unsorted[start : start + BATCHES_PER_POOL]
            rows = self.train.sequences.by_length(np.concatenate(pool))
            batches += np.array_split(rows, len(pool))
        return [batches[number] for number in random.permutation(len(batches))]

    def steps(self, batch: Rows) -> int:
        return 1

    def losses(self, batch: Rows, worker: Worker) -> Iterator[Tensor | None]:
        # A batch is shared among as many workers as can have two rows each.
        busy = min(worker.count, len(batch) // 2)
        if worker.rank >= busy:
            yield None
            return
        rows = batch[Worker(worker.device, worker.rank, busy).share]
        ids, roles = self.train.sequences.batch(rows, worker.device)
        logits, reading = self.model(ids, roles)
        loss = functional.cross_entropy(logits, to_device(self.train.gold[rows], worker.device))
        loss = loss + activation_penalty(reading.states, self.settings, roles != PADDING)
        yield loss * (len(rows) / len(batch))

    def validate(self, device: torch.device) -> dict[str, float]:
        # Running averages would lag on a small corpus, follow the last batches' lengths, and
        # differ between workers. So the statistics are measured afresh, on train examples.
        rows = self.draw(np.random.default_rng(0))[:MEASURED_ROWS]
        batches = read_in_batches(self.model, self.train.sequences, rows)
        self.model.head.measure(torch.cat([reading.summary for *_, reading in batches]))
        log_probabilities, _ = classify(self.model, self.dev.sequences)
        scores = score(self.dev.gold, log_probabilities.exp().numpy(), self.labels, self.metric)
        return {"loss": scores["loss"], "f1": scores["f1"]}
