"""Pretraining and fine-tuning a language model, after ULMFiT (Howard and Ruder, 2018)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from emotrace.common.files import read_json
from emotrace.lm.awd_lstm import AWDLSTM, Shape
from emotrace.lm.folder import VOCABULARY, LanguageModel
from emotrace.lm.layout import Direction, dialogue_text, read_turns
from emotrace.lm.task import LanguageModelling
from emotrace.params import Fit, LMPretraining, LMShape, LMTraining, LSTMDropout, LSTMRegularisation
from emotrace.training.adam import Groups
from emotrace.training.loop import Phase, Recipe, train
from emotrace.training.schedules import slanted_triangular

ADAM_BETAS = (0.8, 0.99)
SCHEDULE = slanted_triangular(ratio=32, cut=10)


def adam_recipe(
    name: str,
    phases: Sequence[Phase],
    settings: LSTMRegularisation,
    seed: int,
    precision: str,
    memory_param: str,
) -> Recipe:
    """The optimiser of the language models and the classifiers alike: Adam with an L2 term."""
    return Recipe(
        name,
        phases,
        seed,
        settings.clip,
        settings.weight_decay,
        precision,
        memory_param,
        ADAM_BETAS,
        decoupled_decay=False,
    )


def pretrain(
    tokens: Path,
    direction: Direction,
    shape: LMShape,
    settings: LMTraining,
    fit: LMPretraining,
    precision: str,
    checkpoint: Path | None = None,
) -> LanguageModel:
    """Train from scratch on the id arrays in `tokens`, which stay on disk."""
    vocabulary = read_json(tokens / VOCABULARY)
    step = 1 if direction == "forward" else -1
    text, dev = (np.memmap(tokens / f"{name}.ids", "<i4", "r")[::step] for name in ("train", "dev"))
    torch.manual_seed(settings.seed)
    encoder = AWDLSTM(Shape(len(vocabulary), **shape.model_dump()), fit.dropout)
    phase = Phase(fit.epochs, [(list(encoder.parameters()), fit.rate)], SCHEDULE)
    name = f"Pretraining the {direction} LM"
    recipe = adam_recipe(name, [phase], fit, settings.seed, precision, "lm.pretrain.batch")
    task = LanguageModelling(encoder, text, dev, fit.batch, settings, fit)
    return LanguageModel(encoder, vocabulary, train(task, recipe, checkpoint))


def finetune(
    pretrained: LanguageModel,
    features: Path,
    direction: Direction,
    settings: LMTraining,
    regularisation: LSTMRegularisation,
    fit: Fit,
    precision: str,
    checkpoint: Path | None = None,
) -> LanguageModel:
    """Move to the corpus's vocabulary, and train on its train split's dialogues."""
    vocabulary = read_json(features / "train" / VOCABULARY)
    text, dev = (
        dialogue_text(read_turns(features / split), vocabulary, direction)
        for split in ("train", "dev")
    )
    encoder = transfer(pretrained, vocabulary, regularisation.dropout)
    phase = Phase(fit.epochs, finetuning_rates(encoder, fit.rate), SCHEDULE)
    name, memory_param = f"Fine-tuning the {direction} LM", f"corpus.{features.name}.lm.batch"
    recipe = adam_recipe(name, [phase], regularisation, settings.seed, precision, memory_param)
    task = LanguageModelling(encoder, text, dev, fit.batch, settings, regularisation)
    return LanguageModel(encoder, vocabulary, train(task, recipe, checkpoint))


def transfer(source: LanguageModel, vocabulary: Sequence[str], dropouts: LSTMDropout) -> AWDLSTM:
    """A copy for another vocabulary: known words keep their vector, and new ones get the mean."""
    weights = source.encoder.state_dict()
    known = weights["embedding"]
    rows = {word: row for row, word in enumerate(source.vocabulary)}
    with_mean = torch.cat([known, known.mean(0, keepdim=True)])
    weights["embedding"] = with_mean[[rows.get(word, len(known)) for word in vocabulary]]
    encoder = AWDLSTM(replace(source.encoder.shape, words=len(vocabulary)), dropouts)
    encoder.load_state_dict(weights)
    return encoder


def finetuning_rates(encoder: AWDLSTM, rate: float) -> Groups:
    """From the top LSTM down: the rate, a third, a sixth, and so on. The embedding gets half."""
    top, *lower = encoder.layers_from_top()
    below = [(layer, rate / 3 / 2**depth) for depth, layer in enumerate(lower)]
    return [(top, rate), *below, ([encoder.embedding], rate / 2)]
