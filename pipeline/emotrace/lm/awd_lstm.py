"""The AWD-LSTM encoder (Merity et al., 2018). Tensors are time first: [tokens, rows, ...]."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from emotrace.params import LSTMDropout, LSTMRegularisation
from emotrace.training.dropout import dropout

State = tuple[Tensor, Tensor]  # one layer's hidden and cell values, each [1, rows, width]
NO_DROPOUT = LSTMDropout(input=0, weight=0, embedding=0, hidden=0, output=0)


@dataclass(frozen=True)
class Shape:
    words: int
    embedding: int  # also the last layer's width, so that the decoder can be tied
    hidden: int
    layers: int


def locked_dropout(states: Tensor, probability: float, training: bool) -> Tensor:
    """Dropout with one mask for all positions of a row."""
    if not training or probability == 0:
        return states
    return states * dropout(torch.ones_like(states[0]), probability, training)


def activation_penalty(
    states: Tensor, settings: LSTMRegularisation, real: Tensor | None = None
) -> Tensor:
    """AR and TAR over the last layer's states. `real` [tokens, rows] is False on padding."""
    states = states.float()
    sizes, changes = states.square().mean(-1), states.diff(dim=0).square().mean(-1)
    if real is None:
        return settings.ar * sizes.mean() + settings.tar * changes.mean()
    return (
        settings.ar * (sizes * real).sum() / real.sum()
        + settings.tar * (changes * real[1:]).sum() / real[1:].sum()
    )


class WeightDroppedLSTM(nn.Module):
    """One layer, with DropConnect on its recurrent weights, on the fused oneDNN or cuDNN kernel."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()

        def parameter(*shape: int) -> nn.Parameter:
            return nn.Parameter(torch.empty(shape).uniform_(-(width**-0.5), width**-0.5))

        self.width = width
        self.weight_ih, self.weight_hh = parameter(4 * width, inputs), parameter(4 * width, width)
        self.bias_ih, self.bias_hh = parameter(4 * width), parameter(4 * width)

    def forward(self, inputs: Tensor, state: State | None, drop: float) -> tuple[Tensor, State]:
        weights = [weight.to(inputs.dtype) for weight in self.parameters()]
        weights[1] = dropout(weights[1], drop, self.training)
        if inputs.is_cuda:  # cuDNN wants its weights side by side in one block of memory.
            block = nn.utils.parameters_to_vector(weights).split([w.numel() for w in weights])
            weights = [part.view_as(weight) for part, weight in zip(block, weights, strict=True)]
        if state is None:
            zeros = inputs.new_zeros(1, inputs.shape[1], self.width)
            state = zeros, zeros
        # The kernel keeps its gates for a backward pass, which a frozen layer never makes.
        learns = torch.is_grad_enabled() and (inputs.requires_grad or self.weight_ih.requires_grad)
        with torch.set_grad_enabled(learns), torch.autocast(inputs.device.type, enabled=False):
            outputs, hidden, cell = torch.lstm(
                inputs,
                state,
                weights,
                has_biases=True,
                num_layers=1,
                dropout=0.0,
                train=learns,
                bidirectional=False,
                batch_first=False,
            )
        return outputs, (hidden.detach(), cell.detach())


class AWDLSTM(nn.Module):
    def __init__(self, shape: Shape, dropouts: LSTMDropout = NO_DROPOUT) -> None:
        super().__init__()
        self.shape, self.dropouts = shape, dropouts
        self.embedding = nn.Parameter(torch.empty(shape.words, shape.embedding).uniform_(-0.1, 0.1))
        widths = [shape.embedding, *[shape.hidden] * (shape.layers - 1), shape.embedding]
        self.layers = nn.ModuleList(WeightDroppedLSTM(*pair) for pair in pairwise(widths))

    def forward(
        self, ids: Tensor, states: Sequence[State] | None = None
    ) -> tuple[Tensor, list[State]]:
        """The last layer's outputs [tokens, rows, embedding], and detached states to go on from."""
        return self.read(ids, nn.functional.embedding(ids, self.embedding), states)

    def read(
        self, ids: Tensor, vectors: Tensor, states: Sequence[State] | None
    ) -> tuple[Tensor, list[State]]:
        """As `forward`, for a caller that has already looked up the ids' vectors."""
        drop = self.dropouts
        if self.training and drop.embedding:
            # Whole words are dropped, by masking the rows in use rather than the whole table.
            kept = dropout(vectors.new_ones(self.shape.words, 1), drop.embedding, self.training)
            vectors = vectors * kept[ids]
        if torch.is_autocast_enabled(ids.device.type):
            vectors = vectors.to(torch.get_autocast_dtype(ids.device.type))
        new_states = []
        for number, layer in enumerate(self.layers):
            vectors = locked_dropout(vectors, drop.hidden if number else drop.input, self.training)
            vectors, state = layer(vectors, states[number] if states else None, drop.weight)
            new_states.append(state)
        return vectors, new_states

    def layers_from_top(self) -> list[list[nn.Parameter]]:
        """Each LSTM's parameters, last layer first."""
        return [list(layer.parameters()) for layer in self.layers][::-1]
