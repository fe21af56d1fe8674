"""From a corpus's features and its fine-tuned language models to a complete model folder."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch

from emotrace.common.errors import EmotraceError
from emotrace.common.files import read_json, write_json
from emotrace.common.model_folder import CURVE, Manifest, read_manifest, write_manifest
from emotrace.common.progress import say
from emotrace.lm.awd_lstm import Shape
from emotrace.lm.folder import SHAPE, VOCABULARY, LanguageModel
from emotrace.lm.layout import Direction, encode, read_turns
from emotrace.lm.recipes import adam_recipe
from emotrace.lstm.classifier import Classifier
from emotrace.lstm.config import VARIANTS, Config, Limits
from emotrace.lstm.ensemble import Ensemble, weights_file
from emotrace.lstm.examples import Example, Rows, Sequences, count_cut, make_examples
from emotrace.lstm.task import Classifying, Split, unfreezing_phases
from emotrace.params import Fit, LSTMTraining, Metric
from emotrace.scoring.metrics import score
from emotrace.training.calibration import fit_temperature
from emotrace.training.card import write_card
from emotrace.training.checkpoint import Checkpoint, Position, copy_weights, save_weights
from emotrace.training.devices import best_device, writes_outputs
from emotrace.training.loop import train

Curve = list[dict[str, float]]


@dataclass(frozen=True)
class Half:
    model: Classifier
    curve: Curve


@dataclass(frozen=True)
class LabelledExamples:
    examples: list[Example]
    gold: Rows
    cut_turns: int

    def split(self, direction: Direction) -> Split:
        return Split(Sequences.of(self.examples, direction), self.gold)


class Fitting:
    """One variant and seed on one corpus. `language_models` holds a folder per direction."""

    def __init__(
        self,
        features: Path,
        language_models: Path,
        variant: str,
        seed: int,
        settings: LSTMTraining,
        fit: Fit,
        metric: Metric,
        forward_fingerprint: str = "",
    ) -> None:
        self.corpus, self.language_models = features.name, language_models
        self.variant, self.seed = variant, seed
        self.settings, self.fit, self.metric = settings, fit, metric
        self.config = Config(
            variant=VARIANTS[variant],
            shape=Shape(**read_json(language_models / "forward" / SHAPE)),
            head_width=settings.hidden,
            pooling=settings.pooling,
            limits=Limits(settings.max_turn_tokens, settings.max_between_tokens),
            forward_fingerprint=forward_fingerprint,
        )
        self.vocabulary: list[str] = read_json(features / "train" / VOCABULARY)
        train_turns = read_turns(features / "train")
        self.labels: list[str] = sorted(train_turns["label"].drop_null().unique().to_pylist())
        self.train = self.labelled_examples(train_turns)
        self.dev = self.labelled_examples(read_turns(features / "dev"))

    def labelled_examples(self, turns: pa.Table) -> LabelledExamples:
        ids = encode(turns, self.vocabulary)
        examples, _ = make_examples(turns, ids, self.config.limits)
        labels = turns["label"].to_pylist()
        rows = [row for row, label in enumerate(labels) if label is not None]
        return LabelledExamples(
            [examples[row] for row in rows],
            np.array([self.labels.index(labels[row]) for row in rows]),
            count_cut(ids, self.config.limits),
        )

    def train_half(self, direction: Direction, precision: str, checkpoint: Path | None) -> Half:
        settings, seed = self.settings, 2 * self.seed + (direction == "backward")
        weights = LanguageModel.load(self.language_models / direction).encoder.state_dict()
        torch.manual_seed(seed)
        model = Classifier(self.config, len(self.labels), settings.dropout, settings.head_dropout)
        model.encoder.load_state_dict(weights)
        splits = self.train.split(direction), self.dev.split(direction)
        task = Classifying(model, *splits, self.fit.batch, settings, self.labels, self.metric)
        phases = unfreezing_phases(model, self.fit, settings.rate_decay)
        name, memory_param = f"LSTM {self.variant}, {direction}", f"corpus.{self.corpus}.lstm.batch"
        recipe = adam_recipe(name, phases, settings, seed, precision, memory_param)
        curve = train(task, recipe, checkpoint)
        if checkpoint and writes_outputs():
            # A checkpoint at the very end keeps this half safe while the other trains.
            end = Position(epoch=len(curve), step=len(curve) * task.batch_count, curve=curve)
            Checkpoint(end, copy_weights(model), copy_weights(model), {}).save(checkpoint)
        return Half(model, curve)

    def find_forward_half(self, folders: Iterable[Path]) -> Half | None:
        """The forward half of the first intact model that was trained just as this one would be."""
        for folder in folders:
            try:
                manifest = read_manifest(folder)
                if manifest.config.get("forward_fingerprint") != self.config.forward_fingerprint:
                    continue
                model = Ensemble.load(folder, manifest, torch.device("cpu")).halves["forward"]
            except EmotraceError:
                continue
            say(f"LSTM {self.variant}, forward: taken from {folder}")
            return Half(model, read_json(folder / CURVE)["forward"])
        return None

    def write(
        self, folder: Path, halves: Mapping[Direction, Half], terms: Mapping[str, str]
    ) -> None:
        """Calibrate the ensemble on dev, and write all that prediction needs."""
        for direction, half in halves.items():
            save_weights(half.model.state_dict(), weights_file(folder, direction))
        write_json(folder / VOCABULARY, self.vocabulary)
        write_json(folder / CURVE, {direction: half.curve for direction, half in halves.items()})
        models = {direction: half.model.to(best_device()) for direction, half in halves.items()}
        verdict = Ensemble(self.config, self.vocabulary, models).judge(self.dev.examples)
        temperature = fit_temperature(verdict.log_probabilities, torch.from_numpy(self.dev.gold))
        manifest = Manifest(
            kind="lstm",
            labels=self.labels,
            metric=self.metric.model_dump(),
            temperature=temperature,
            config=self.config.model_dump(),
        )
        limits = self.config.limits
        write_card(
            folder,
            f"Attentive AWD-LSTM, variant {self.variant}, seed {self.seed}",
            manifest,
            f"Trained on {len(self.train.gold):,} labelled turns of {self.corpus}. "
            f"{self.train.cut_turns:,} of the train split's turns were cut.",
            score(self.dev.gold, verdict.probabilities(temperature), self.labels, self.metric),
            terms,
            [
                f"It reads the first {limits.turn_tokens} tokens of a turn and of the speaker's "
                f"previous turn, and the last {limits.between_tokens} said in between, going "
                f"back {limits.earlier_turns} turns at most.",
                f"{VOCABULARY} lists words of the training text, names included. Any other word "
                "is read as unknown.",
            ],
        )
        write_manifest(folder, manifest)
