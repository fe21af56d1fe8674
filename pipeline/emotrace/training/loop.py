"""The training loop of every model."""

import math
import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from emotrace.common.errors import EmotraceError
from emotrace.common.progress import progress_bar, say
from emotrace.training.adam import Adam, Groups
from emotrace.training.checkpoint import Checkpoint, Position, copy_weights
from emotrace.training.devices import (
    Worker,
    best_device,
    has_bf16,
    reuse_freed_memory,
    writes_outputs,
)
from emotrace.training.schedules import Schedule

CHECKPOINT_SECONDS = 120.0
# Reading a loss makes the host wait for the GPU, so losses are read in groups.
STEPS_PER_LOSS_CHECK = 25


class Task(Protocol):
    """A model with its data. A batch gives one optimiser step, or several that share a state."""

    @property
    def model(self) -> nn.Module: ...

    def batches(self, random: np.random.Generator) -> Sequence[Any]:
        """One epoch, as light descriptions such as row numbers."""

    def steps(self, batch: Any) -> int: ...

    def losses(self, batch: Any, worker: Worker) -> Iterator[Tensor | None]:
        """This worker's part of each step's loss, or None if it has no rows.

        The workers' parts must add up to the whole batch's loss. The optimiser steps at each yield.
        """

    def validate(self, device: torch.device) -> dict[str, float]:
        """Dev scores. The best epoch has the highest `f1`, if given, then the lowest `loss`."""


@dataclass(frozen=True)
class Phase:
    """Epochs under one optimiser and one schedule. Parameters in no group stay frozen."""

    epochs: int
    groups: Groups
    schedule: Schedule


@dataclass(frozen=True)
class Recipe:
    name: str  # shown beside the progress bar
    phases: Sequence[Phase]
    seed: int
    clip: float
    weight_decay: float
    precision: str
    memory_param: str  # what to lower when memory runs out
    betas: tuple[float, float] = (0.9, 0.999)
    decoupled_decay: bool = True  # AdamW; otherwise Adam with an L2 term


def train(task: Task, recipe: Recipe, checkpoint: Path | None = None) -> list[dict[str, float]]:
    """Train, leave the model on the CPU with its best dev epoch, and return the learning curve.

    Progress is saved to `checkpoint` and resumed from it. The caller names that file after the
    inputs, and clears it once the model is safely written.
    """
    reuse_freed_memory()
    try:
        return _Training(task, recipe, checkpoint).run()
    except (RuntimeError, MemoryError) as error:
        # Only PyTorch's GPU allocator has an exception of its own.
        named = re.search("allocate|out of memory|ALLOC_FAILED", str(error))
        if named or isinstance(error, torch.OutOfMemoryError | MemoryError):
            raise EmotraceError(
                f"{recipe.name} ran out of memory: lower {recipe.memory_param}"
            ) from error
        raise


def best_epoch(curve: Sequence[dict[str, float]]) -> dict[str, float]:
    return max(curve, key=lambda point: (point.get("dev_f1", 0), -point["dev_loss"]))


class _Training:
    def __init__(self, task: Task, recipe: Recipe, checkpoint: Path | None) -> None:
        self.task, self.recipe, self.checkpoint = task, recipe, checkpoint
        device = best_device()
        self.accelerator = Accelerator(cpu=device.type == "cpu")
        self.worker = Worker(
            device if device.type == "cpu" else self.accelerator.device,
            self.accelerator.process_index,
            self.accelerator.num_processes,
        )
        self.bf16 = recipe.precision == "bf16" or (recipe.precision == "auto" and has_bf16(device))
        self.model = task.model.to(self.worker.device)
        self.position = Position()
        self.best_weights: dict[str, Tensor] = {}
        self.unread_losses: list[Tensor] = []
        self.saved_at = time.monotonic()

    def run(self) -> list[dict[str, float]]:
        resumed = self.resume()
        end = 0
        for phase in self.recipe.phases:
            start, end = end, end + phase.epochs
            if self.position.epoch >= end:
                continue
            optimiser = self.make_optimiser(phase)
            if resumed and (self.position.epoch, self.position.batch) != (start, 0):
                optimiser.restore(resumed.optimiser)
            resumed = None
            while self.position.epoch < end:
                self.train_epoch(phase, self.position.epoch - start, optimiser)
                self.save_if_due(optimiser)
        self.model.load_state_dict(self.best_weights)
        self.model.to("cpu").eval()
        return self.position.curve

    def resume(self) -> Checkpoint | None:
        saved = Checkpoint.load(self.checkpoint) if self.checkpoint else None
        step = saved.position.step if saved else 0
        steps = self.accelerator.gather(torch.tensor([step], device=self.worker.device))
        if saved is None or bool((steps != step).any()):  # Hosts must start from the same step.
            return None
        self.position, self.best_weights = saved.position, saved.best_weights
        self.model.load_state_dict(saved.weights)
        self.report(f"resuming at step {step}")
        return saved

    def make_optimiser(self, phase: Phase) -> Adam:
        self.model.requires_grad_(False)
        for parameters, _ in phase.groups:
            for parameter in parameters:
                parameter.requires_grad_(True)
        recipe = self.recipe
        return Adam(phase.groups, recipe.betas, recipe.weight_decay, recipe.decoupled_decay)

    def train_epoch(self, phase: Phase, phase_epoch: int, optimiser: Adam) -> None:
        position, seed = self.position, self.recipe.seed
        batches = self.task.batches(np.random.default_rng([seed, position.epoch]))
        steps = [self.task.steps(batch) for batch in batches]
        done, total = sum(steps[: position.batch]), sum(steps)
        title = f"{self.recipe.name}, epoch {position.epoch + 1}"
        self.model.train()
        with progress_bar(title, total, initial=done, disable=self.worker.rank > 0) as bar:
            for batch in batches[position.batch :]:
                # Seeding each batch makes a resumed run draw what an unbroken one would.
                entropy = [seed, position.epoch, position.batch, self.worker.rank]
                torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
                losses = self.task.losses(batch, self.worker)
                for _ in range(steps[position.batch]):
                    progress = (phase_epoch + (done + 0.5) / total) / phase.epochs
                    self.step(losses, optimiser, phase.schedule(progress))
                    done += 1
                    bar.update()
                position.batch += 1
                self.save_if_due(optimiser)
        self.finish_epoch(total)

    def step(self, losses: Iterator[Tensor | None], optimiser: Adam, rate_share: float) -> None:
        with torch.autocast(self.worker.device.type, torch.bfloat16, enabled=self.bf16):
            loss = next(losses)
        if loss is None:
            loss = torch.zeros((), device=self.worker.device)
        else:
            self.accelerator.backward(loss)
        if self.worker.count > 1:
            self.add_up_gradients(optimiser.parameters)
        nn.utils.clip_grad_norm_(optimiser.parameters, self.recipe.clip, foreach=True)
        optimiser.step(rate_share)
        self.position.step += 1
        self.unread_losses.append(loss.detach().float())
        if len(self.unread_losses) == STEPS_PER_LOSS_CHECK:
            self.read_losses()

    def add_up_gradients(self, parameters: list[nn.Parameter]) -> None:
        # Unlike DistributedDataParallel, this allows idle workers and phases that unfreeze layers.
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        total = self.accelerator.reduce(nn.utils.parameters_to_vector(gradients), "sum")
        for parameter, part in zip(
            parameters, total.split([p.numel() for p in parameters]), strict=True
        ):
            parameter.grad = part.view_as(parameter)

    def read_losses(self) -> None:
        if not self.unread_losses:
            return
        losses = self.accelerator.reduce(torch.stack(self.unread_losses), "sum").tolist()
        self.unread_losses.clear()
        for step, loss in enumerate(losses, self.position.step - len(losses) + 1):
            self.require_finite(loss, f"the loss is {loss} at step {step}")
            self.position.loss_sum += loss

    def require_finite(self, loss: float, fault: str) -> None:
        if not math.isfinite(loss):
            raise EmotraceError(f"{self.recipe.name}: {fault}; lower the learning rate")

    def finish_epoch(self, steps: int) -> None:
        self.read_losses()
        position = self.position
        self.model.eval()
        with torch.no_grad():
            scores = self.task.validate(self.worker.device)
        self.require_finite(scores["loss"], f"the dev loss is not finite at step {position.step}")
        point = {"epoch": position.epoch + 1, "train_loss": position.loss_sum / steps}
        point |= {f"dev_{name}": value for name, value in scores.items()}
        curve = [*position.curve, {name: round(value, 5) for name, value in point.items()}]
        if best_epoch(curve) is curve[-1]:
            self.best_weights = copy_weights(self.model)
        self.report(", ".join(f"{name} {value:.4g}" for name, value in point.items()))
        self.position = Position(epoch=position.epoch + 1, step=position.step, curve=curve)

    def save_if_due(self, optimiser: Adam) -> None:
        if self.checkpoint is None:
            return
        interval = float(os.environ.get("EMOTRACE_CHECKPOINT_SECONDS", CHECKPOINT_SECONDS))
        due = time.monotonic() - self.saved_at >= interval
        if self.worker.count > 1:  # Clocks differ, and all workers must decide alike.
            due = bool(
                self.accelerator.reduce(torch.tensor(int(due)).to(self.worker.device), "sum")
            )
        if not due:
            return
        self.read_losses()
        if writes_outputs():
            state = self.model.state_dict(), self.best_weights, optimiser.tensors()
            Checkpoint(self.position, *state).save(self.checkpoint)
        self.saved_at = time.monotonic()

    def report(self, message: str) -> None:
        if self.worker.rank == 0:
            say(f"{self.recipe.name}: {message}")
