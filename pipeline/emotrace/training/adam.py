"""PyTorch's fused Adam, through its functional form: the class would import the whole compiler."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

Groups = Sequence[tuple[Sequence[nn.Parameter], float]]  # parameters and their peak rate


class Adam:
    def __init__(
        self, groups: Groups, betas: tuple[float, float], weight_decay: float, decoupled: bool
    ) -> None:
        self.groups, self.betas = groups, betas
        self.weight_decay, self.decoupled = weight_decay, decoupled
        self.parameters = [parameter for group, _ in groups for parameter in group]
        self.means = {weight: torch.zeros_like(weight) for weight in self.parameters}
        self.squares = {weight: torch.zeros_like(weight) for weight in self.parameters}
        self.steps = {weight: torch.zeros((), device=weight.device) for weight in self.parameters}

    @torch.no_grad()
    def step(self, rate_share: float) -> None:
        """Move the parameters that have a gradient, and clear it."""
        for group, peak in self.groups:
            gradients = {weight: weight.grad for weight in group if weight.grad is not None}
            adam(
                list(gradients),
                list(gradients.values()),
                [self.means[weight] for weight in gradients],
                [self.squares[weight] for weight in gradients],
                [],
                [self.steps[weight] for weight in gradients],
                fused=True,
                lr=peak * rate_share,
                beta1=self.betas[0],
                beta2=self.betas[1],
                eps=1e-8,
                weight_decay=self.weight_decay,
                decoupled_weight_decay=self.decoupled,
                amsgrad=False,
                maximize=False,
            )
            for weight in gradients:
                weight.grad = None

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"{number}.{name}": getattr(self, name)[weight]
            for number, weight in enumerate(self.parameters)
            for name in ("means", "squares", "steps")
        }

    def restore(self, saved: dict[str, Tensor]) -> None:
        for key, tensor in self.tensors().items():
            tensor.copy_(saved[key])
