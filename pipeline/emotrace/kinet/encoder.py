"""The dialogue-aware encoder (eqs. 1 and 2): turns and a memory in, states and a memory out."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emotrace.kinet.config import Context, EncoderShape
from emotrace.kinet.dense import PretrainedDense, linear
from emotrace.kinet.inputs import Array, Turns, on_device
from emotrace.kinet.layout import FARTHEST_DISTANCE, Layout, Memory, kind_of_each_head, lay_out
from emotrace.training.dropout import dropout

# Queries per attention block. A CPU pays for each hidden key, and a GPU for each call.
CPU_BLOCK, GPU_BLOCK = 96, 2304
GPU_ALIGNMENT = 16  # of a bias's rows; fused attention would otherwise pad it in every layer
EARLIER_TURN_BIAS = -2.0


@dataclass(frozen=True)
class Attention:
    """A layout as tensors, shared by all layers."""

    layout: Layout
    keys: Tensor | None  # None: all rows, in order
    biases: list[Tensor]  # per block [heads, queries, keys]; -inf hides a key
    # XLNet, per block: the rows of `sinusoids` that it uses, and [queries, keys] within those.
    offsets: list[tuple[slice, Tensor]]
    sinusoids: Tensor | None


@dataclass(frozen=True)
class Encoded:
    states: Tensor  # [pieces, width]
    memory: Memory | None
    block_sizes: list[int]  # a split of the pieces that cuts no turn


class DialogueEncoder(nn.Module):
    def __init__(self, shape: EncoderShape, context: Context, dropout_rate: float) -> None:
        super().__init__()
        self.shape, self.context, self.dropout_rate = shape, context, dropout_rate
        self.head_kinds = kind_of_each_head(context, shape.heads)
        # cuDNN would compile a graph for each new shape, and nearly every block is one.
        torch.backends.cuda.enable_cudnn_sdp(False)
        self.words = _embedding(shape.vocabulary, shape.width)
        self.layers = nn.ModuleList(Layer(shape, dropout_rate) for _ in range(shape.layers))
        if shape.positions is not None:
            # Positions restart in every turn, so the distance in turns needs a bias of its own.
            self.positions = _embedding(shape.positions, shape.width)
            self.norm = nn.LayerNorm(shape.width, shape.norm_epsilon)
            bias = torch.full((shape.heads, FARTHEST_DISTANCE), EARLIER_TURN_BIAS)
            self.turn_bias = nn.Parameter(functional.pad(bias, (1, 0)))

    def load_pretrained(self, weights: dict[str, Tensor]) -> None:
        new = {} if self.shape.positions is None else {"turn_bias": self.turn_bias}
        self.load_state_dict(weights | new)

    def forward(self, turns: Turns, memory: Memory | None, remember: Array) -> Encoded:
        """Encode `turns`, and keep a memory for the dialogues listed in `remember`."""
        like = self.words.weight
        block_size = GPU_BLOCK if like.is_cuda else CPU_BLOCK
        layout = lay_out(turns, memory, self.context, remember, block_size, like)
        attention = self.prepare(layout, len(turns.pieces) + (len(memory.turn) if memory else 0))
        remembered = on_device(layout.remembered, like)
        states, kept = self.embed(turns), []
        for number, layer in enumerate(self.layers):
            states, history = layer(states, memory.states[number] if memory else None, attention)
            if layout.next_memory:
                kept.append(history.detach().index_select(0, remembered))
        if self.shape.positions is None:
            states = dropout(states, self.dropout_rate, self.training)
        next_memory = replace(layout.next_memory, states=kept) if layout.next_memory else None
        return Encoded(states, next_memory, layout.query_sizes)

    def embed(self, turns: Turns) -> Tensor:
        like = self.words.weight
        states = self.words(on_device(turns.pieces, like))
        if self.shape.positions is not None:
            places = np.arange(len(turns.pieces)) - np.repeat(turns.start, turns.size)
            states = self.norm(states + self.positions(on_device(places, like)))
        return dropout(states, self.dropout_rate, self.training)

    def prepare(self, layout: Layout, rows: int) -> Attention:
        like = self.words.weight
        kinds = on_device(self.head_kinds, like)
        biases = [
            like.new_zeros(()).where(block.visible, -torch.inf)[kinds] for block in layout.blocks
        ]
        in_order = len(layout.keys) == rows and (np.diff(layout.keys) == 1).all()
        keys = None if in_order else on_device(layout.keys, like)
        if self.shape.positions is not None:
            biases = [
                _for_fused_attention(mask + self.bias_at(block.distance))
                for mask, block in zip(biases, layout.blocks, strict=True)
            ]
            return Attention(layout, keys, biases, [], None)
        spans = [block.offset_range for block in layout.blocks]
        lowest, end = min(span.start for span in spans), max(span.stop for span in spans)
        offsets = [
            (slice(span.start - lowest, span.stop - lowest), block.offset - span.start)
            for block, span in zip(layout.blocks, spans, strict=True)
        ]
        sinusoids = _sinusoids(on_device(np.arange(lowest, end), like), like)
        return Attention(
            layout, keys, biases, offsets, dropout(sinusoids, self.dropout_rate, self.training)
        )

    def bias_at(self, distance: Tensor) -> Tensor:
        # A product with one-hot rows: indexing's backward pass is slow and adds in no fixed order.
        each = torch.arange(FARTHEST_DISTANCE + 1, device=distance.device)[:, None]
        with torch.autocast(distance.device.type, enabled=False):
            bias = self.turn_bias @ (each == distance.flatten()).to(self.turn_bias.dtype)
        return bias.view(-1, *distance.shape)


class Layer(nn.Module):
    def __init__(self, shape: EncoderShape, dropout_rate: float) -> None:
        super().__init__()
        self.width, self.heads, self.dropout_rate = shape.width, shape.heads, dropout_rate
        is_xlnet = shape.positions is None
        self.project = PretrainedDense(shape.width, 3 * shape.width, bias=False)
        self.query_bias = nn.Parameter(torch.empty(shape.heads, shape.width // shape.heads))
        self.relative = RelativePositions(shape) if is_xlnet else None
        self.merge = PretrainedDense(shape.width, shape.width, bias=not is_xlnet)
        self.attention_norm = nn.LayerNorm(shape.width, shape.norm_epsilon)
        self.expand = PretrainedDense(shape.width, shape.inner_width)
        self.contract = PretrainedDense(shape.inner_width, shape.width)
        self.output_norm = nn.LayerNorm(shape.width, shape.norm_epsilon)

    def forward(
        self, inputs: Tensor, past: Tensor | None, attention: Attention
    ) -> tuple[Tensor, Tensor]:
        """The new states, and [memory; current] in the form that `Memory.states` takes."""
        queries, keys_values = self.project(inputs).split([self.width, 2 * self.width], dim=1)
        history = inputs if self.training else keys_values
        if past is not None:
            history = torch.cat([past, history])
            if self.training:
                projected = linear(past, self.project.weight[self.width :])
                keys_values = torch.cat([projected, keys_values])
            else:
                keys_values = history
        attended = self.attend(queries, keys_values, attention)
        states = self.attention_norm(inputs + self.drop(self.merge(attended)))
        inner = self.expand(states, gelu=True)
        if self.relative is not None:
            inner = self.drop(inner)
        return self.output_norm(states + self.drop(self.contract(inner))), history

    def attend(self, queries: Tensor, keys_values: Tensor, attention: Attention) -> Tensor:
        layout, biases = attention.layout, attention.biases
        if attention.keys is not None:
            keys_values = keys_values.index_select(0, attention.keys)
        queries = queries.unflatten(1, (self.heads, -1))
        if self.relative is not None:
            biases = self.relative(queries, attention)
        queries = queries + self.query_bias.to(queries.dtype)
        blocks = zip(
            queries.split(layout.query_sizes),
            keys_values.unflatten(1, (2, self.heads, -1)).split(layout.key_sizes),
            biases,
            strict=True,
        )
        attended = [
            self.attend_block(query.transpose(0, 1), *key_value.permute(1, 2, 0, 3), bias=bias)
            for query, key_value, bias in blocks
        ]
        return torch.cat([block.transpose(0, 1) for block in attended]).flatten(1)

    def attend_block(self, query: Tensor, key: Tensor, value: Tensor, *, bias: Tensor) -> Tensor:
        """Each argument is [heads, pieces, head width]."""
        if query.is_cuda or not self.training:
            rate = self.dropout_rate if self.training else 0.0
            return functional.scaled_dot_product_attention(
                query[None], key[None], value[None], bias[None], dropout_p=rate
            )[0]
        # The CPU's fused kernel has no dropout, and its fallback's dropout is slow.
        with torch.autocast("cpu", enabled=False):
            query, key, value = (part.to(bias.dtype) for part in (query, key, value))
            scores = torch.baddbmm(bias, query, key.mT, alpha=query.shape[-1] ** -0.5)
            return self.drop(scores.softmax(-1)) @ value

    def drop(self, states: Tensor) -> Tensor:
        return dropout(states, self.dropout_rate, self.training)


class RelativePositions(nn.Module):
    """XLNet's score for the offset between a query and a key."""

    def __init__(self, shape: EncoderShape) -> None:
        super().__init__()
        self.project = PretrainedDense(shape.width, shape.width, bias=False)
        self.query_bias = nn.Parameter(torch.empty(shape.heads, shape.width // shape.heads))

    def forward(self, queries: Tensor, attention: Attention) -> list[Tensor]:
        """Each block's bias with the position scores added. `queries` is [pieces, heads, width]."""
        _, heads, width = queries.shape
        keys = self.project(attention.sinusoids).view(-1, heads, width).permute(1, 2, 0)
        scaled = ((queries + self.query_bias) * width**-0.5).transpose(0, 1)
        blocks = scaled.split(attention.layout.query_sizes, dim=1)
        return [
            bias + (block @ keys[..., used]).gather(2, offsets.expand(heads, -1, -1))
            for bias, block, (used, offsets) in zip(
                attention.biases, blocks, attention.offsets, strict=True
            )
        ]


def _for_fused_attention(bias: Tensor) -> Tensor:
    if not bias.is_cuda:
        return bias
    if torch.is_autocast_enabled("cuda"):
        bias = bias.to(torch.get_autocast_dtype("cuda"))
    keys = bias.shape[-1]
    return functional.pad(bias, (0, -keys % GPU_ALIGNMENT))[..., :keys]


def _embedding(rows: int, width: int) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.empty(rows, width), freeze=False)


def _sinusoids(offsets: Tensor, like: Tensor) -> Tensor:
    width = like.shape[1]
    rates = 1 / 10000 ** (torch.arange(0, width, 2, device=like.device) / width)
    angles = offsets[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=1).to(like.dtype)
