"""Linear layers that run on oneDNN where that is faster than PyTorch's default.

The two `torch.ops.mkldnn` operators are those that `torch.compile` emits. The public route,
`Tensor.to_mkldnn`, copies every input and output, and takes twice as long over a weight's gradient.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from emotrace.training.devices import PREFER_ONEDNN, has_bf16


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None, gelu: bool = False) -> Tensor:
    activation = "gelu" if gelu else "none"
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, activation, [], "none")


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        return _product(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (gradient,), (inputs, weight) = gradients, ctx.saved_tensors
        for_inputs, for_weight, for_bias = ctx.needs_input_grad
        return (
            _product(gradient, weight.T, None) if for_inputs else None,
            _product(gradient.T, inputs.T, None) if for_weight else None,
            gradient.sum(0) if for_bias else None,
        )


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`functional.linear` for a matrix."""
    in_fp32 = inputs.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if PREFER_ONEDNN and inputs.is_cpu and in_fp32 and len(inputs) > 0:
        return _Linear.apply(inputs.contiguous(), weight.contiguous(), bias)
    return functional.linear(inputs, weight, bias)


class Dense(nn.Linear):
    def forward(self, input: Tensor, gelu: bool = False) -> Tensor:
        if self.weight.is_mkldnn:
            return _product(input.to(self.weight.dtype), self.weight, self.bias, gelu)
        outputs = linear(input, self.weight, self.bias)
        return functional.gelu(outputs) if gelu else outputs

    def pack(self, dtype: torch.dtype) -> None:
        """Convert the weight once, not in every pass. It can then be neither trained nor saved."""
        self.to(dtype)
        if (
            PREFER_ONEDNN
            and self.weight.is_cpu
            and (dtype == torch.float32 or has_bf16(self.weight.device))
        ):
            packed = torch.ops.mkldnn._reorder_linear_weight(self.weight)
            self.weight = nn.Parameter(packed, requires_grad=False)


class PretrainedDense(Dense):
    def reset_parameters(self) -> None:
        """Skip random weights, which take seconds to draw and are always overwritten."""
