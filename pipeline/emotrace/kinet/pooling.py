"""Pooling over runs of rows, with no padding."""

from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

from emotrace.kinet.inputs import Array, on_device, starts_of


def pool_runs(states: Tensor, sizes: Array, mode: Literal["max", "mean"]) -> Tensor:
    """A row for each run of `states` [sum of sizes, width], in at least fp32."""
    rows = torch.arange(len(states), device=states.device)
    states = states.to(torch.promote_types(states.dtype, torch.float32))
    return functional.embedding_bag(rows, states, on_device(starts_of(sizes), states), mode=mode)
