"""Dropout with cheaper random numbers on a CPU, where PyTorch's own costs as much as a layer."""

import math

import torch
from torch import Tensor

LEVELS = 2**16


def dropout(states: Tensor, probability: float, training: bool) -> Tensor:
    if not training or probability == 0:
        return states
    if states.device.type != "cpu":
        return torch.nn.functional.dropout(states, probability)
    # One 64-bit draw decides four elements.
    draws = torch.empty(math.ceil(states.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
    levels = draws.view(torch.int16)[: states.numel()].view(states.shape)
    kept = levels >= round(probability * LEVELS) - LEVELS // 2
    return states * kept.view(torch.uint8).to(states.dtype).mul_(1 / (1 - probability))
