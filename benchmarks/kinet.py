"""KI-Net at base size on MELD: one pass per dialogue against DialogXL's recurrence."""

import copy
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import typer
from benchmarks.base_model import BaseModel, encoder_gflop
from benchmarks.harness import precisions, seconds, show
from benchmarks.recurrence import Recurrence, sorted_batches
from torch.nn import functional

from emotrace.kinet.fit import make_recipe
from emotrace.kinet.storage import for_prediction
from emotrace.training.devices import best_device
from emotrace.training.loop import train

BATCH = 4
DIALOGUES = {"cpu": 48, "cuda": 400}


def some_dialogues(turns, count):
    chosen = np.random.default_rng(0).choice(np.unique(turns.dialogue), count, replace=False)
    return turns.take(np.flatnonzero(np.isin(turns.dialogue, chosen)))


def compare_prediction(name, model, baseline, turns):
    def ours():
        return torch.cat([out.logits for out in model.read(replace(turns, phrases=None))]).cpu()

    expected = torch.zeros(len(turns), model.config.classes)

    @torch.no_grad()
    def theirs():
        for batch in sorted_batches(turns, BATCH):
            for rows, logits, _ in baseline(turns.take(batch)):
                expected[batch[rows]] = logits.cpu()

    times = seconds(ours, 3), seconds(theirs)
    torch.testing.assert_close(ours(), expected, atol=1e-4, rtol=0)
    gflop = encoder_gflop(model.config, len(turns.pieces))
    show(f"KI-Net prediction, {name}, fp32", "the recurrence", *times, gflop, torch.float32)


def train_baseline(baseline, turns, run):
    baseline.train().requires_grad_(True)
    embeddings = baseline.reference.get_input_embeddings()
    embeddings.requires_grad_(not run.training.freeze_embeddings)
    weights = [weight for weight in baseline.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, run.corpus.rate, weight_decay=0)
    for batch in sorted_batches(turns, BATCH):
        for rows, logits, errors in baseline(turns.take(batch)):
            gold = torch.from_numpy(turns.label[batch[rows]]).to(logits.device)
            spip = errors.sum() / max(len(errors), 1)
            loss = (functional.cross_entropy(logits, gold) + run.epsilon * spip) / (1 + run.epsilon)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, run.training.clip)
            optimiser.step()
            optimiser.zero_grad()
    loss.item()


def warm_up(base, task, baseline):
    """A first step imports code and loads kernels, which neither side should be timed on."""
    turns = task.train.take(np.arange(2))
    train_baseline(copy.deepcopy(baseline), turns, base.run())
    for precision, _ in precisions():
        short = replace(task, model=copy.deepcopy(task.model), train=turns, dev=turns)
        train(short, make_recipe(base.run(precision), short.model))


def compare_training(name, base, task, baseline, turns):
    """Ours is the real training loop, its start-up included, with a dev split of one turn."""
    task = replace(task, train=turns, dev=task.dev.take(np.arange(1)))
    theirs = seconds(lambda: train_baseline(baseline, turns, base.run()))
    gflop = 3 * encoder_gflop(task.model.config, len(turns.pieces))
    for precision, dtype in precisions():
        recipe = make_recipe(base.run(precision), task.model)
        ours = seconds(lambda recipe=recipe: train(task, recipe))
        show(
            f"KI-Net training, {name}, {precision}",
            "the fp32 recurrence",
            ours,
            theirs,
            gflop,
            dtype,
        )


def main(dialogues: int = DIALOGUES[best_device().type], architectures: str = "xlnet,roberta"):
    for name in architectures.split(","):
        with tempfile.TemporaryDirectory() as folder:
            base = BaseModel(name, Path(folder))
            task = base.task()
            baseline = Recurrence(base.reference, copy.deepcopy(task.model)).to(best_device())
            model = task.model.to(best_device())
            turns = some_dialogues(task.train, dialogues)
            print(f"{dialogues} dialogues, {len(turns)} turns, {len(turns.pieces)} pieces")
            warm_up(base, task, baseline)
            compare_prediction(name, for_prediction(copy.deepcopy(model)), baseline.eval(), turns)
            compare_training(name, base, task, baseline, turns)


if __name__ == "__main__":
    typer.run(main)
