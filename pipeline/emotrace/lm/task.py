"""Next-word prediction, as a task for the training loop."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from emotrace.lm.awd_lstm import AWDLSTM, State, activation_penalty, locked_dropout
from emotrace.lm.layout import Ids
from emotrace.lm.softmax import ExactSoftmax, WordSampler
from emotrace.params import LMTraining, LSTMRegularisation
from emotrace.training.devices import Worker

# The state is carried this far. Checkpoints fall between stretches, so it need not be saved.
WINDOWS_PER_STRETCH = 32
DEV_ROWS, DEV_WINDOW = 64, 70
IDS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Stretch:
    start: int  # in the text, of the first row
    windows: int


def to_device(array: NDArray[Any], device: torch.device) -> Tensor:
    return torch.from_numpy(array).to(device, non_blocking=True)


class LanguageModelling:
    """The text is read as a ring by `rows` evenly spaced readers. It may be a memory map."""

    def __init__(
        self,
        model: AWDLSTM,
        train: Ids,
        dev: Ids,
        rows: int,
        settings: LMTraining,
        regularisation: LSTMRegularisation,
    ) -> None:
        self.model, self.train, self.dev = model, train, dev
        self.rows, self.window, self.regularisation = rows, settings.bptt, regularisation
        self.windows = math.ceil(len(train) / (rows * self.window))
        self.sampler = None
        if 0 < settings.sampled_words < model.shape.words:
            counts = np.zeros(model.shape.words, np.int64)
            for start in range(0, len(train), IDS_AT_ONCE):
                counts += np.bincount(train[start : start + IDS_AT_ONCE], minlength=len(counts))
            self.sampler = WordSampler(counts, settings.sampled_words)

    def batches(self, random: np.random.Generator) -> list[Stretch]:
        # A new start each epoch moves the windows' edges.
        start = int(random.integers(len(self.train)))
        return [
            Stretch(start + first * self.window, min(WINDOWS_PER_STRETCH, self.windows - first))
            for first in range(0, self.windows, WINDOWS_PER_STRETCH)
        ]

    def steps(self, batch: Stretch) -> int:
        return batch.windows

    def losses(self, batch: Stretch, worker: Worker) -> Iterator[Tensor | None]:
        readers = (np.arange(self.rows) * len(self.train) // self.rows)[worker.share]
        places = batch.start + readers + np.arange(self.window + 1)[:, None]
        states = None
        for number in range(batch.windows):
            if len(readers) == 0:
                yield None
                continue
            window = self.train[(places + number * self.window) % len(self.train)]
            loss, states = self.window_loss(window, states, worker.device)
            yield loss * (len(readers) / self.rows)

    def window_loss(
        self, window: Ids, states: Sequence[State] | None, device: torch.device
    ) -> tuple[Tensor, list[State]]:
        """The mean loss of predicting each id of `window` [tokens + 1, rows] from those before."""
        model, ids = self.model, to_device(window[:-1].astype(np.int64), device)
        if self.sampler is None:
            outputs, states = model(ids, states)
            decoder: Tensor = model.embedding
            targets, offsets = window[1:].ravel().astype(np.int64), None
        else:
            drawn = self.sampler.draw(window[1:].ravel())
            targets, offsets = drawn.targets, to_device(drawn.offsets, device)
            # One look-up for inputs and candidates, since each makes a gradient the table's size.
            wanted = torch.cat([ids.flatten(), to_device(drawn.words, device)])
            vectors = functional.embedding(wanted, model.embedding)
            inputs, decoder = vectors.split([ids.numel(), len(drawn.words)])
            outputs, states = model.read(ids, inputs.unflatten(0, ids.shape), states)
        dropped = locked_dropout(outputs, model.dropouts.output, model.training)
        logits = functional.linear(dropped.flatten(0, 1), decoder, offsets)
        loss = functional.cross_entropy(logits, to_device(targets, device))
        return loss + activation_penalty(outputs, self.regularisation), states

    def validate(self, device: torch.device) -> dict[str, float]:
        """The exact loss of every dev token but the first."""
        predicted = len(self.dev) - 1
        rows = min(DEV_ROWS, math.ceil(predicted / (WINDOWS_PER_STRETCH * DEV_WINDOW)))
        length = math.ceil(predicted / rows)
        total, states = torch.zeros((), dtype=torch.float64, device=device), None
        softmax = ExactSoftmax(self.model.embedding)
        for start in range(0, length, DEV_WINDOW):
            steps = np.arange(start, min(start + DEV_WINDOW, length) + 1)
            places = steps[:, None] + np.arange(rows) * length
            window = to_device(self.dev[np.minimum(places, predicted)].astype(np.int64), device)
            outputs, states = self.model(window[:-1], states)
            losses = softmax.losses(outputs.flatten(0, 1), window[1:].flatten())
            total += (losses * to_device(places[1:].ravel() <= predicted, device)).sum()
        loss = total / predicted
        return {"loss": loss.item(), "perplexity": loss.exp().item()}
