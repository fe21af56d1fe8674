"""Linear layers on the fastest route that PyTorch offers."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`functional.linear` for a matrix. In fp32, oneDNN is up to twice as fast as the default."""
    if (
        inputs.device.type == "cpu"
        and inputs.dtype == torch.float32
        and len(inputs) > 0
        and torch.backends.mkldnn.is_available()
        and not torch.is_autocast_enabled("cpu")
    ):
        return functional.linear(inputs.to_mkldnn(), weight, bias).to_dense()
    return functional.linear(inputs, weight, bias)


class Dense(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class PretrainedDense(Dense):
    def reset_parameters(self) -> None:
        """Skip random weights, which take seconds to draw and are always overwritten."""
