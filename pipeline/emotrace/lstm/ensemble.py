"""The directions' classifiers together: prediction, and their files in a model folder."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor

from emotrace.common.files import read_json
from emotrace.common.model_folder import Manifest
from emotrace.lm.folder import VOCABULARY
from emotrace.lm.layout import Direction
from emotrace.lstm.classifier import Classifier, Reading
from emotrace.lstm.config import Config
from emotrace.lstm.examples import FIRST, LAST, Example, Rows, Sequences

Floats = NDArray[np.float32]
ROWS_AT_ONCE = {"cpu": 64, "cuda": 512}


@dataclass(frozen=True)
class Verdict:
    log_probabilities: Tensor  # [examples, labels]
    # For FIRST and LAST: each example's weights in reading order, averaged over the directions.
    attention: dict[int, list[Floats]]

    def probabilities(self, temperature: float) -> Floats:
        return (self.log_probabilities / temperature).softmax(-1).numpy()


def weights_file(folder: Path, direction: Direction) -> Path:
    return folder / f"{direction}.safetensors"


def read_in_batches(
    model: Classifier, sequences: Sequences, rows: Rows
) -> Iterator[tuple[Rows, Tensor, Reading]]:
    """Run the model over the rows, in batches of like length."""
    device, rows = model.attention.device, sequences.by_length(rows)
    size = ROWS_AT_ONCE.get(device.type, ROWS_AT_ONCE["cpu"])
    for start in range(0, len(rows), size):
        batch = rows[start : start + size]
        logits, reading = model(*sequences.batch(batch, device))
        yield batch, logits, reading


@torch.no_grad()
def classify(model: Classifier, sequences: Sequences) -> tuple[Tensor, Floats]:
    """Log-probabilities [examples, labels], and the attention on each of `sequences.ids`."""
    count = len(sequences.lengths)
    logits = torch.empty(count, model.classes)
    attention = np.zeros(len(sequences.ids), np.float32)
    for rows, batch_logits, reading in read_in_batches(model, sequences, np.arange(count)):
        logits[rows] = batch_logits.cpu()
        places, real = sequences.places(rows)
        attention[places[real]] = reading.attention.cpu().numpy()[real]
    return logits.log_softmax(-1), attention


@dataclass(frozen=True)
class Ensemble:
    """It changes nothing while predicting, so threads can share it."""

    config: Config
    vocabulary: list[str]
    halves: Mapping[Direction, Classifier]

    @classmethod
    def load(cls, folder: Path, manifest: Manifest, device: torch.device) -> Self:
        config, halves = Config.model_validate(manifest.config), {}
        for direction in config.variant.directions:
            with torch.device("meta"):  # Draws no random weights, only to replace them.
                half = Classifier(config, len(manifest.labels))
            half.load_state_dict(load_file(weights_file(folder, direction)), assign=True)
            halves[direction] = half.to(device).eval()
        return cls(config, read_json(folder / VOCABULARY), halves)

    def judge(self, examples: Sequence[Example], with_attention: bool = False) -> Verdict:
        """The mean of the directions' probabilities, before calibration."""
        votes = []
        looks: dict[int, list[list[Floats]]] = {FIRST: [], LAST: []} if with_attention else {}
        for direction, half in self.halves.items():
            sequences = Sequences.of(examples, direction)
            log_probabilities, attention = classify(half, sequences)
            votes.append(log_probabilities)
            for role, found in looks.items():
                found.append(_turn_attention(sequences, attention, role, direction))
        return Verdict(
            torch.stack(votes).logsumexp(0).log_softmax(-1),
            {
                role: [np.mean(turn, 0) for turn in zip(*found, strict=True)]
                for role, found in looks.items()
            },
        )


def _turn_attention(
    sequences: Sequences, attention: Floats, role: int, direction: Direction
) -> list[Floats]:
    step = 1 if direction == "forward" else -1
    spans = map(slice, sequences.starts, sequences.starts + sequences.lengths, strict=True)
    return [attention[span][sequences.roles[span] == role][::step] for span in spans]
