"""What only a GPU can show. Where there is one, the other tests train on it too."""

import numpy as np
import pytest
import torch
from tests.kinet.world import settings, world
from tests.lm.test_language_model import modelling
from tests.lstm.test_classifier import classifying

from emotrace.kinet.fit import make_recipe
from emotrace.params import Metric
from emotrace.training import loop, schedules
from emotrace.training.devices import Worker

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def kinet(architecture):
    changes = {"turns_per_step": 4, "encoder_dropout": 0.1, "precision": "auto", "epochs": 1}
    task = world(architecture).task(**changes)
    return task, make_recipe(settings(**changes), task.model)


def lstm(kind):
    task = modelling(sampled_words=8) if kind == "lm" else classifying(40, 8)
    task.metric = Metric(average="weighted", without=[])
    phase = loop.Phase(1, [(list(task.model.parameters()), 0.01)], schedules.constant)
    return task, loop.Recipe(kind, [phase], 1, 1.0, 0.0, "auto", "batch")


@pytest.mark.parametrize("architecture", ["bert", "xlnet"])
def test_kinets_loss_and_gradients_are_the_cpus(architecture):
    def loss_and_gradients(device):
        task = world(architecture).task(turns_per_step=4)
        task.model.to(device).train()
        loss = sum(task.losses(np.arange(8), Worker(torch.device(device))))
        loss.backward()
        return loss, [weight.grad for weight in task.model.parameters()]

    torch.testing.assert_close(
        loss_and_gradients("cuda"),
        loss_and_gradients("cpu"),
        atol=1e-4,
        rtol=1e-3,
        check_device=False,
    )


@pytest.mark.parametrize(
    ("make", "kind", "kernel"),
    [
        (kinet, "bert", "aten::_efficient_attention_backward"),
        (kinet, "xlnet", "aten::_efficient_attention_backward"),
        (lstm, "lm", "aten::_cudnn_rnn_backward"),
        (lstm, "classifier", "aten::_cudnn_rnn_backward"),
    ],
)
def test_a_step_uses_fused_kernels_and_never_waits_for_the_gpu(make, kind, kernel, monkeypatch):
    step = loop._Training.step

    def step_that_may_not_wait(*arguments):
        torch.cuda.set_sync_debug_mode("error")
        try:
            step(*arguments)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(loop._Training, "step", step_that_may_not_wait)
    with torch.autograd.profiler.profile() as profile:
        loop.train(*make(kind))
    assert {kernel, "aten::_fused_adamw_"} <= {event.name for event in profile.function_events}
