import os

import numpy as np
import pytest
import torch
from torch import nn

from emotrace.common.errors import EmotraceError
from emotrace.training import schedules
from emotrace.training.calibration import fit_temperature
from emotrace.training.checkpoint import clear_checkpoint, copy_weights
from emotrace.training.dropout import dropout
from emotrace.training.loop import Phase, Recipe, train


class Regression:
    """Four batches of two steps. `fault(step)` may raise, or return a factor for the loss."""

    def __init__(self, rate=0.3, dev_f1=None, fault=lambda step: 1):
        torch.manual_seed(0)
        self.model = nn.Sequential(nn.Linear(3, 5), nn.Dropout(rate), nn.Linear(5, 1))
        self.x, self.y = torch.randn(16, 3), torch.randn(16, 1)
        self.dev_f1, self.fault, self.step, self.validated = dev_f1, fault, 0, []

    def batches(self, random):
        return list(random.permutation(16).reshape(4, 2, 2))

    def steps(self, batch):
        return 2

    def losses(self, batch, worker):
        for rows in batch:
            self.step += 1
            yield self.fault(self.step) * (self.model(self.x[rows]) - self.y[rows]).square().mean()

    def validate(self, device):
        self.validated.append(copy_weights(self.model))
        scores = {"loss": float((self.model(self.x) - self.y).square().mean())}
        return scores | ({"f1": self.dev_f1.pop(0)} if self.dev_f1 else {})


def recipe(model, precision="fp32"):
    first, last = list(model[0].parameters()), list(model[2].parameters())
    phases = [
        Phase(1, [(last, 0.05)], schedules.constant),
        Phase(2, [(last, 0.05), (first, 0.01)], schedules.slanted_triangular(8, 3)),
    ]
    return Recipe("toy", phases, 7, 0.5, 0.1, precision, memory_param="toy.batch")


def run(task, checkpoint=None, **options):
    return train(task, recipe(task.model, **options), checkpoint)


def raising(error, at):
    def fault(step):
        if step == at:
            raise error
        return 1

    return fault


def test_it_equals_a_plain_loop():
    task, plain = Regression(rate=0.0), Regression(rate=0.0)
    run(task)
    epoch = 0
    for phase in recipe(plain.model).phases:
        optimiser = torch.optim.AdamW([{"params": p} for p, _ in phase.groups], weight_decay=0.1)
        for number in range(phase.epochs):
            batches = plain.batches(np.random.default_rng([7, epoch]))
            losses = (loss for batch in batches for loss in plain.losses(batch, None))
            for step, loss in enumerate(losses, 8 * number):
                plain.model.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_([p for group, _ in phase.groups for p in group], 0.5)
                for group, (_, peak) in zip(optimiser.param_groups, phase.groups, strict=True):
                    group["lr"] = peak * phase.schedule((step + 0.5) / (8 * phase.epochs))
                optimiser.step()
            torch.testing.assert_close(task.validated[epoch], plain.model.state_dict())
            epoch += 1


def test_the_best_dev_epoch_is_kept():
    task = Regression(dev_f1=[10, 30, 20])
    assert [point["dev_f1"] for point in run(task)] == [10, 30, 20]
    torch.testing.assert_close(task.model.state_dict(), task.validated[1], atol=0, rtol=0)


@pytest.mark.parametrize("stop_at", [1, 4, 9, 12, 17, 24])
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch, stop_at, precision):
    monkeypatch.setenv("EMOTRACE_CHECKPOINT_SECONDS", "0")
    unbroken, resumed, file = Regression(), Regression(), tmp_path / "run.safetensors"
    curve = run(unbroken, precision=precision)
    with pytest.raises(KeyboardInterrupt):
        run(Regression(fault=raising(KeyboardInterrupt, stop_at)), file, precision=precision)
    assert run(resumed, file, precision=precision) == curve
    assert resumed.step == 24 - (stop_at - 1) // 2 * 2
    weights = resumed.model.state_dict(), unbroken.model.state_dict()
    torch.testing.assert_close(*weights, atol=0, rtol=0)
    clear_checkpoint(file)
    assert not list(tmp_path.iterdir())


def test_clearing_removes_a_killed_draft_but_not_a_live_one(tmp_path):
    killed, live = (tmp_path / f".run.abc.{process}" for process in (2**22 + 1, os.getpid()))
    for drafts in (killed, live):
        drafts.mkdir()
        (drafts / ".tmp").touch()
    clear_checkpoint(tmp_path / "run")
    assert list(tmp_path.iterdir()) == [live]


def test_a_damaged_checkpoint_means_starting_again(tmp_path):
    (tmp_path / "run").write_bytes(b"cut short")
    assert run(Regression(), tmp_path / "run") == run(Regression())


def test_a_loss_that_is_not_finite_names_its_step():
    with pytest.raises(EmotraceError, match="nan at step 11;"):
        run(Regression(fault=lambda step: float("nan") if step == 11 else 1))


@pytest.mark.parametrize("fault", [raising(torch.OutOfMemoryError, 3), lambda _: torch.ones(2**58)])
def test_running_out_of_memory_names_the_param(fault):
    with pytest.raises(EmotraceError, match=r"out of memory: lower toy\.batch"):
        run(Regression(fault=fault))


def test_the_slanted_triangle():
    share = schedules.slanted_triangular(ratio=32, cut=10)
    points = [share(progress) for progress in (0, 0.05, 0.1, 0.55, 1)]
    assert points == pytest.approx([1 / 32, 33 / 64, 1, 33 / 64, 1 / 32])


def test_the_fitted_temperature_undoes_overconfidence():
    torch.manual_seed(0)
    logits = 2 * torch.randn(4000, 4)
    gold = torch.distributions.Categorical(logits=logits).sample()
    assert fit_temperature(3 * logits, gold) == pytest.approx(3, rel=0.07)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_of_every_column_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = dropout(torch.ones(20001, 4), rate, training=True)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert dropped.max() == pytest.approx(1 / (1 - rate))
