"""A learned attention score for how far back a key's turn is, and optionally for whose it is."""

import torch
from torch import Tensor
from torch.nn import functional

from emotrace.kinet.config import Context, EncoderShape
from emotrace.kinet.layout import FARTHEST_DISTANCE, Block

DISTANCES = FARTHEST_DISTANCE + 1
EARLIER_TURN_BIAS = -2.0


def initial_turn_bias(shape: EncoderShape, context: Context) -> Tensor:
    """[heads, distances]. Layered: [layers, heads, the speaker's distances then the others']."""
    bias = functional.pad(torch.full((shape.heads, FARTHEST_DISTANCE), EARLIER_TURN_BIAS), (1, 0))
    return bias.repeat(shape.layers, 1, 2) if context.layered_bias else bias


def relations_in(block: Block, context: Context, dtype: torch.dtype) -> Tensor:
    """One-hot [columns of the bias, queries * keys]."""
    column, columns = block.distance, DISTANCES
    if context.layered_bias:
        column, columns = column + DISTANCES * ~block.same_speaker, 2 * DISTANCES
    return (torch.arange(columns, device=column.device)[:, None] == column.flatten()).to(dtype)


def add_turn_bias(mask: Tensor, table: Tensor, relations: Tensor) -> Tensor:
    # A product with one-hot rows: indexing's backward pass is slow and adds in no fixed order.
    with torch.autocast(mask.device.type, enabled=False):
        return torch.addmm(mask.flatten(1), table, relations).view_as(mask)
