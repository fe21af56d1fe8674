"""Who attends to whom: DialogXL's recurrence, rewritten as masks over one pass.

Dense layers see all pieces as one matrix. Attention runs in blocks of whole turns, each against
only the earlier pieces that it can reach, so its cost is linear in a dialogue's length.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from emotrace.kinet.config import HEAD_KINDS, Context
from emotrace.kinet.inputs import Array, Turns, on_device, ranges

FARTHEST_DISTANCE = 7  # in turns; the bias is the same from here on


@dataclass(frozen=True)
class Memory:
    """The newest pieces of unfinished dialogues, without their CLS, oldest first."""

    dialogue: Array
    turn: Array
    speaker: Array
    # Per layer. In training these are its inputs, detached, because the weights that project
    # them change with every step. Otherwise they are its keys and values.
    states: list[Tensor]


@dataclass(frozen=True)
class Block:
    """Tensors of [queries, keys] for a run of whole turns."""

    visible: Tensor  # [HEAD_KINDS, queries, keys]; True: may attend
    distance: Tensor  # in turns, 0 to FARTHEST_DISTANCE
    offset: Tensor  # query position minus key position, as the recurrence would count it
    offset_range: range  # holds every offset; reading it from the tensor would stall a GPU


@dataclass(frozen=True)
class Layout:
    blocks: list[Block]
    query_sizes: list[int]
    key_sizes: list[int]
    # Rows of [memory; current pieces]:
    keys: Array  # every block's keys, end to end
    remembered: Array  # what the next memory keeps
    next_memory: Memory | None  # with no states yet


def lay_out(
    turns: Turns,
    memory: Memory | None,
    context: Context,
    remember: Array,
    block_size: int,
    like: Tensor,
) -> Layout:
    """Plan one pass over `turns`. `remember` lists the dialogues that will go on."""
    fields = [
        np.repeat(values, turns.size) for values in (turns.dialogue, turns.turn, turns.speaker)
    ]
    past = 0
    if memory is not None:
        past = len(memory.turn)
        earlier = memory.dialogue, memory.turn, memory.speaker
        fields = [np.concatenate(pair) for pair in zip(earlier, fields, strict=True)]
    # From here on, pieces are in reading order: each dialogue's memory, then its new turns.
    order = np.argsort(fields[0], kind="stable")
    dialogue, turn, speaker = (values[order] for values in fields)
    place = np.argsort(order)[past:]  # of each current piece
    is_text = np.ones(len(order), bool)
    is_text[place[turns.start]] = False
    position = np.cumsum(is_text) - 1  # A CLS shares the position of the piece before it.
    horizon = np.repeat(position[place[turns.start]] + 1, turns.size) - context.memory

    bounds = _block_bounds(turns, block_size)
    firsts = place[bounds[:-1]]
    reach = np.maximum(
        np.searchsorted(dialogue, dialogue[firsts]), np.searchsorted(position, horizon[bounds[:-1]])
    )
    key_starts, key_ends = np.minimum(reach, firsts), place[bounds[1:] - 1] + 1

    opening = position[np.searchsorted(dialogue, dialogue[place])]
    back = position[place] - np.maximum(horizon, opening) + 1
    ahead = np.repeat(turns.size, turns.size) - 1
    # Masks are quadratic in a block's size, so they are built on the device.
    keys = on_device(np.stack([dialogue, turn, speaker, position, is_text]), like)
    queries = np.stack([dialogue[place], turn[place], speaker[place], position[place], horizon])
    blocks = [
        _relate(
            block[..., None],
            keys[:, key_start:key_end],
            context.window,
            range(-ahead[start:end].max(), back[start:end].max() + 1),
        )
        for block, (start, end), key_start, key_end in zip(
            on_device(queries, like).split(np.diff(bounds).tolist(), dim=1),
            pairwise(bounds),
            key_starts,
            key_ends,
            strict=True,
        )
    ]

    last = np.searchsorted(dialogue, dialogue, side="right") - 1
    kept = np.isin(dialogue, remember) & is_text & (position > position[last] - context.memory)
    return Layout(
        blocks=blocks,
        query_sizes=np.diff(bounds).tolist(),
        key_sizes=(key_ends - key_starts).tolist(),
        keys=order[ranges(key_starts, key_ends)],
        remembered=order[kept],
        next_memory=Memory(dialogue[kept], turn[kept], speaker[kept], []) if kept.any() else None,
    )


def _relate(queries: Tensor, keys: Tensor, window: int, offset_range: range) -> Block:
    dialogue, turn, speaker, position, horizon = queries
    key_dialogue, key_turn, key_speaker, key_position, is_text = keys
    same_dialogue, same_speaker = dialogue == key_dialogue, speaker == key_speaker
    distance = turn - key_turn
    own = same_dialogue & (distance == 0)
    seen = same_dialogue & (distance > 0) & is_text.bool() & (key_position >= horizon)
    rules = {
        "local": seen & (distance <= window),
        "global": seen,
        "speaker": seen & same_speaker,
        "listener": seen & ~same_speaker,
    }
    return Block(
        visible=torch.stack([rules[kind] for kind in HEAD_KINDS]) | own,
        distance=distance.clip(0, FARTHEST_DISTANCE),
        # The query's own CLS stands between it and every earlier turn.
        offset=(position - key_position + seen) * (own | seen),
        offset_range=offset_range,
    )


def _block_bounds(turns: Turns, block_size: int) -> Array:
    """Where blocks start, then the end. A new dialogue is the cheapest place to start one."""
    opens_dialogue = np.diff(turns.dialogue, prepend=-1) > 0
    bounds = [0]
    for start, opens in zip(turns.start.tolist(), opens_dialogue.tolist(), strict=True):
        if start - bounds[-1] >= max(1, block_size // 3 if opens else block_size):
            bounds.append(start)
    return np.array([*bounds, len(turns.pieces)])


def kind_of_each_head(context: Context, heads: int) -> Array:
    """Indices into HEAD_KINDS, with the proportions scaled to `heads`."""
    shares = np.cumsum([context.heads[kind] for kind in HEAD_KINDS])
    return np.searchsorted(shares / shares[-1], (np.arange(heads) + 0.5) / heads, side="right")
