"""Training the language model and the classifier, against fastai's AWD_LSTM in its default fp32.

Each pair starts from the same weights, whose outputs are checked to agree. Ours is timed in fp32,
and in bf16 too where the hardware has it. 0 for `--tokens` or `--examples` is all the data.
"""

import copy
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import typer
from benchmarks import fastai_peer
from benchmarks.harness import precisions, seconds, show

from emotrace.common.files import read_json
from emotrace.lm.awd_lstm import AWDLSTM, Shape
from emotrace.lm.folder import VOCABULARY, LanguageModel
from emotrace.lm.layout import Ids
from emotrace.lm.recipes import SCHEDULE, adam_recipe
from emotrace.lm.task import LanguageModelling
from emotrace.lstm.ensemble import classify
from emotrace.lstm.fitting import Fitting
from emotrace.params import LMPretraining, LMTraining, Params, load_params
from emotrace.training.loop import Phase, best_epoch, train

TOKENS = Path("data/lm/tokens")
PAPER_SHAPE = Shape(words=60_000, embedding=400, hidden=1150, layers=3)
PAPER_WINDOW, PAPER_SAMPLED_WORDS = 70, 4096
MOST_EPOCHS = 4  # that ours may take to reach fastai's two-epoch perplexity
BASELINE = "fastai in fp32"
ON_GPU = torch.cuda.is_available()


def read_ids(name: str, count: int) -> Ids:
    return np.fromfile(TOKENS / f"{name}.ids", "<i4", count or -1)


def lstm_weights(encoder: AWDLSTM) -> int:
    return sum(weight.numel() for weight in encoder.layers.parameters())


def train_ours(
    start: AWDLSTM, texts: tuple[Ids, Ids], settings: LMTraining, fit: LMPretraining, precision: str
) -> tuple[float, float]:
    """The seconds taken and the dev perplexity reached."""
    encoder, curve = copy.deepcopy(start), []
    phase = Phase(fit.epochs, [(list(encoder.parameters()), fit.rate)], SCHEDULE)
    recipe = adam_recipe("Ours", [phase], fit, settings.seed, precision, "--rows")
    task = LanguageModelling(encoder, *texts, fit.batch, settings, fit)
    return seconds(lambda: curve.extend(train(task, recipe))), best_epoch(curve)["dev_perplexity"]


def warm_up(params: Params) -> None:
    """Both sides import much at their first optimiser step, which neither should be timed on."""
    settings, fit = params.lm.train, params.lm.pretrain.model_copy(update={"epochs": 1, "batch": 2})
    encoder, text = AWDLSTM(Shape(16, 8, 8, 1)), np.arange(160, dtype=np.int32) % 16
    for precision, _ in precisions():
        train_ours(encoder, (text, text), settings, fit, precision)
    fastai_peer.fit(fastai_peer.language_learner(encoder, text, text, 2, 10, fit), 1, fit.rate)


def paper_size_throughput(params: Params, rows: int, steps: int) -> None:
    fit = params.lm.pretrain.model_copy(update={"epochs": 1, "batch": rows, "rate": 1e-3})
    settings = LMTraining(seed=1, bptt=PAPER_WINDOW, sampled_words=PAPER_SAMPLED_WORDS)
    encoder = AWDLSTM(PAPER_SHAPE, fit.dropout)
    count = steps * rows * PAPER_WINDOW
    text, dev = read_ids("train", count + 1), read_ids("dev", 16)
    learner = fastai_peer.language_learner(encoder, text, dev, rows, PAPER_WINDOW, fit)
    baseline = seconds(lambda: fastai_peer.fit(learner, 1, fit.rate))
    gflop = 6 * count * (lstm_weights(encoder) + PAPER_SAMPLED_WORDS * PAPER_SHAPE.embedding) / 1e9
    for precision, dtype in precisions():
        ours, _ = train_ours(encoder, (text[:-1], dev), settings, fit, precision)
        work = f"LM at paper size, {precision}, {count / ours:,.0f} tokens a second"
        show(work, BASELINE, ours, baseline, gflop, dtype)


def time_to_perplexity(params: Params, tokens: int) -> None:
    settings, fit = params.lm.train, params.lm.pretrain
    shape = Shape(len(read_json(TOKENS / VOCABULARY)), **params.lm.shape.model_dump())
    encoder = AWDLSTM(shape, fit.dropout)
    texts = read_ids("train", tokens), read_ids("dev", tokens // 10)
    learner = fastai_peer.language_learner(encoder, *texts, fit.batch, settings.bptt, fit)
    scores: list[float] = []
    baseline = seconds(lambda: scores.extend(fastai_peer.fit(learner, 2, fit.rate)))
    goal = math.exp(scores[0])
    for precision, _ in precisions():
        work = f"LM to dev perplexity {goal:.1f} on {len(texts[0]):,} tokens, {precision}"
        # The schedule spans the run, so each number of epochs is a run of its own.
        for epochs in range(2, MOST_EPOCHS + 1):
            longer = fit.model_copy(update={"epochs": epochs})
            ours, reached = train_ours(encoder, texts, settings, longer, precision)
            if reached <= goal:
                show(f"{work} ({reached:.1f} in {epochs} epochs)", BASELINE, ours, baseline)
                break
        else:
            print(f"{work}: not reached; {reached:.1f} in {MOST_EPOCHS} epochs")


def classifier_training(params: Params, examples: int) -> None:
    corpus = params.corpora[0]
    block, lms = params.corpus[corpus], Path("data/lm/finetuned", corpus)
    settings = params.lstm.train.model_copy(update={"sampling": "none"})
    fit = block.lstm.model_copy(update={"epochs": 4})
    fitting = Fitting(Path("data/features/lstm", corpus), lms, "F", 1, settings, fit, block.metric)
    every, kept = fitting.train, slice(examples or None)
    fitting.train = replace(every, examples=every.examples[kept], gold=every.gold[kept])
    splits = fitting.train.split("forward"), fitting.dev.split("forward")
    encoder = LanguageModel.load(lms / "forward").encoder
    learner = fastai_peer.classifier_learner(
        encoder, *splits, len(fitting.labels), fit.batch, settings
    )
    scores: list[float] = []
    baseline = seconds(
        lambda: scores.extend(fastai_peer.unfreeze_and_fit(learner, fit, settings.rate_decay))
    )
    # An epoch of forward passes, one with the top layer's backward pass, and the rest in full.
    top = sum(weight.numel() for weight in encoder.layers_from_top()[0])
    per_token = (6 * fit.epochs - 8) * lstm_weights(encoder) + 4 * top
    gflop = per_token * len(splits[0].sequences.ids) / 1e9
    for precision, dtype in precisions():
        halves = []
        ours = seconds(lambda: halves.append(fitting.train_half("forward", precision, None)))  # noqa: B023
        predicted = classify(halves[0].model, splits[1].sequences)[0].argmax(-1).numpy()
        # The heads differ (attention against concat pooling), so accuracy is shown, not checked.
        accuracies = f"{(predicted == splits[1].gold).mean():.1%} against {scores[1]:.1%}"
        work = f"Classifier, {precision}, dev accuracy {accuracies}"
        show(work, BASELINE, ours, baseline, gflop, dtype)


def main(
    tokens: int = 300_000 if ON_GPU else 150_000,
    examples: int = 0,
    rows: int = 128 if ON_GPU else 32,
    steps: int = 40 if ON_GPU else 4,
) -> None:
    """`rows` and `steps` size the paper-size run; 0 steps skips it."""
    params = load_params()
    torch.manual_seed(1)
    warm_up(params)
    time_to_perplexity(params, tokens)
    classifier_training(params, examples)
    if steps:
        paper_size_throughput(params, rows, steps)


if __name__ == "__main__":
    typer.run(main)
