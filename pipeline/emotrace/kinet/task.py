"""KI-Net as a task for the training loop: its batches, its loss (eqs. 20 and 21) and its rates."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emotrace.kinet.inputs import NOTHING, Array, Turns, on_device, ranges
from emotrace.kinet.model import KINet, Output
from emotrace.params import KINetTraining, Metric
from emotrace.scoring.metrics import score
from emotrace.training.adam import Groups
from emotrace.training.devices import Worker


@dataclass
class KINetTask:
    """A batch is an array of dialogues, read `turns_per_step` turns at a time."""

    model: KINet
    train: Turns
    dev: Turns
    labels: list[str]
    metric: Metric
    epsilon: float
    batch_size: int
    turns_per_step: int

    def __post_init__(self) -> None:
        self.starts = np.flatnonzero(self.train.turn == 0)
        self.ends = np.append(self.starts[1:], len(self.train))

    def batches(self, random: np.random.Generator) -> list[Array]:
        order = random.permutation(len(self.starts))
        cuts = range(self.batch_size, len(order), self.batch_size)
        return [np.sort(batch) for batch in np.split(order, cuts)]

    def steps(self, batch: Array) -> int:
        rows = ranges(self.starts[batch], self.ends[batch])
        labelled = rows[self.train.label[rows] != NOTHING]
        return len(np.unique(self.train.turn[labelled] // self.turns_per_step))

    def losses(self, batch: Array, worker: Worker) -> Iterator[Tensor | None]:
        memory, own = None, batch[worker.share]
        longest = (self.ends - self.starts)[batch].max()
        for first in range(0, longest, self.turns_per_step):
            everyone = self.train.take(self.rows(batch, first))
            turns = everyone if worker.count == 1 else self.train.take(self.rows(own, first))
            unfinished = own[self.starts[own] + first + self.turns_per_step < self.ends[own]]
            remember = self.train.dialogue[self.starts[unfinished]]
            output = self.model(turns, memory, remember) if len(turns) else None
            memory = output.memory if output else None
            if (everyone.label != NOTHING).any():  # Pure context only feeds the memory.
                yield self.loss(output, everyone) if output else None

    def rows(self, dialogues: Array, first_turn: int) -> Array:
        ends = self.ends[dialogues]
        starts = np.minimum(self.starts[dialogues] + first_turn, ends)
        return ranges(starts, np.minimum(starts + self.turns_per_step, ends))

    def loss(self, output: Output, everyone: Turns) -> Tensor:
        """One worker's sums, divided by the counts of all workers."""
        gold = on_device(output.turns.label, output.logits)
        total = functional.cross_entropy(output.logits, gold, ignore_index=NOTHING, reduction="sum")
        loss = total / int((everyone.label != NOTHING).sum())  # eq. 20
        if self.model.spip is None or self.epsilon == 0:
            return loss
        if output.phrase_logits is not None:
            assert output.turns.phrases and everyone.phrases
            errors = self.model.spip.errors(output.phrase_logits, output.turns.phrases)
            loss = loss + self.epsilon * errors.sum() / len(everyone.phrases.row)  # eq. 17
        return loss / (1 + self.epsilon)  # eq. 21

    def dev_logits(self) -> tuple[Tensor, Tensor]:
        """The logits and gold classes of the labelled dev turns."""
        logits = torch.cat([output.logits for output in self.model.read(self.dev)]).cpu()
        gold = torch.from_numpy(self.dev.label)
        return logits[gold != NOTHING], gold[gold != NOTHING]

    def validate(self, device: torch.device) -> dict[str, float]:
        logits, gold = self.dev_logits()
        scores = score(gold.numpy(), logits.softmax(-1).numpy(), self.labels, self.metric)
        return {name: scores[name] for name in ("loss", "f1")}


def parameter_groups(model: KINet, rate: float, training: KINetTraining) -> Groups:
    """Pretrained weights at the corpus's rate, and new ones at their own."""
    groups: dict[float, list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if name == "encoder.words.weight" and training.freeze_embeddings:
            continue
        own_rate = None
        if name == "encoder.turn_bias":
            own_rate = training.turn_bias_rate
        elif not name.startswith("encoder."):
            own_rate = training.head_rate
        groups.setdefault(own_rate or rate, []).append(parameter)
    return [(parameters, peak) for peak, parameters in groups.items()]
