"""Self-matching within each turn (eqs. 8 to 13), with the projection of eq. 18."""

import numpy as np
import torch
from torch import Tensor, nn

from emotrace.kinet.dense import linear
from emotrace.kinet.inputs import Turns, on_device


class SelfMatching(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.similarity = nn.Linear(3 * width, 1, bias=False)  # w
        self.project = nn.Linear(6 * width, hidden)  # W2 and b2

    def forward(self, u: Tensor, turns: Turns, block_sizes: list[int]) -> Tensor:
        """c W2 + b2 for `u` [pieces, width], without ever building c."""
        # In eq. 8, w's first third scores u_j alone, which cancels in the softmax over m.
        _, w_key, w_product = self.similarity.weight.view(3, -1)
        # Eq. 13 is c = [u; v; u - v; u * v; v^; u - v^], so W2's six blocks fold into four.
        w1, w2, w3, w4, w5, w6 = self.project.weight.chunk(6, dim=1)
        direct, for_v, for_indirect = linear(u, torch.cat([w1 + w3 + w6, w2 - w3, w5 - w6])).chunk(
            3, dim=1
        )

        turn = on_device(np.repeat(np.arange(len(turns)), turns.size), u)
        blocks = (part.split(block_sizes) for part in (u, for_v, for_indirect, turn))
        products, matched = [], []
        for u_block, v_block, indirect_block, turn_block in zip(*blocks, strict=True):
            scores = (u_block * w_product + w_key) @ u_block.T  # eq. 8
            scores = scores.masked_fill(turn_block[:, None] != turn_block, -torch.inf)
            q = scores.softmax(-1, dtype=u.dtype)  # eq. 9
            products.append(u_block * (q @ u_block))  # eq. 11
            matched.append(q @ (v_block + q.T @ indirect_block))  # eqs. 10 and 12
        product = linear(torch.cat(products), w4, self.project.bias)
        return direct + torch.cat(matched) + product
