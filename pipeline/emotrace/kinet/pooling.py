"""Max-pooling over runs of rows, with no padding."""

import torch
from torch import Tensor
from torch.nn import functional

from emotrace.kinet.inputs import Array, on_device, starts_of


def max_of_runs(states: Tensor, sizes: Array) -> Tensor:
    """The maximum over each run of `states` [sum of sizes, width], in at least fp32."""
    rows = torch.arange(len(states), device=states.device)
    states = states.to(torch.promote_types(states.dtype, torch.float32))
    return functional.embedding_bag(rows, states, on_device(starts_of(sizes), states), mode="max")
