"""One direction's classifier (Ragheb et al., 2019): AWD-LSTM, turn attention and head."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from emotrace.lm.awd_lstm import AWDLSTM, NO_DROPOUT
from emotrace.lm.layout import MARKER
from emotrace.lstm.config import Config
from emotrace.lstm.examples import FIRST, LAST
from emotrace.params import LSTMDropout


class Reading(NamedTuple):
    summary: Tensor  # [rows, parts x embedding]: the head's input
    attention: Tensor  # [tokens, rows]: sums to 1 over T1, and to 1 over T3
    states: Tensor  # [tokens, rows, embedding]


class Head(nn.Sequential):
    def __init__(self, inputs: int, width: int, classes: int, drops: tuple[float, float]) -> None:
        super().__init__(
            nn.BatchNorm1d(inputs),
            nn.Dropout(drops[0]),
            nn.Linear(inputs, width),
            nn.ReLU(),
            nn.BatchNorm1d(width),
            nn.Dropout(drops[1]),
            nn.Linear(width, classes),
        )

    @torch.no_grad()
    def measure(self, inputs: Tensor) -> None:
        """Set the batch norms' statistics from `inputs`. The head must be in evaluation mode."""
        for layer in self:
            if isinstance(layer, nn.BatchNorm1d):
                layer.running_var, layer.running_mean = torch.var_mean(inputs, 0, correction=0)
            inputs = layer(inputs)


class Classifier(nn.Module):
    def __init__(
        self,
        config: Config,
        classes: int,
        dropouts: LSTMDropout = NO_DROPOUT,
        head_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.variant, self.pooling, self.classes = config.variant, config.pooling, classes
        width = config.shape.embedding
        self.encoder = AWDLSTM(config.shape, dropouts)
        # W1 and W3 as columns. At zero, attention starts even; without attention it stays so.
        self.attention = nn.Parameter(torch.zeros(width, 2))
        inputs = len(self.variant.parts) * width
        self.head = Head(inputs, config.head_width, classes, (dropouts.output, head_dropout))

    def forward(self, ids: Tensor, roles: Tensor) -> tuple[Tensor, Reading]:
        """Logits [rows, classes] for ids and roles [tokens, rows], and what they came from."""
        states, _ = self.encoder(ids)
        # The pooled values are small and close together: too close for bf16.
        with torch.autocast(ids.device.type, enabled=False):
            reading = self.pool(states.to(self.attention.dtype), roles)
            return self.head(reading.summary), reading

    def pool(self, states: Tensor, roles: Tensor) -> Reading:
        in_turn = torch.stack([roles == FIRST, roles == LAST], -1)  # [tokens, rows, 2]
        # S^i = softmax(W_i T^i), within turn i
        attention = (states @ self.attention).masked_fill(~in_turn, -torch.inf).softmax(0)
        weights = attention
        if self.variant.attention and self.pooling == "mean":
            weights = attention / in_turn.sum(0)
        # O^i = mean_j(S^i_j T^i_j)
        first, last = torch.einsum("trk,trw->krw", weights, states)
        parts = {"difference": first - last, "last": last}
        if "whole" in self.variant.parts:
            in_text = (roles > MARKER)[..., None]
            parts["whole"] = (states * in_text).sum(0) / in_text.sum(0)
        summary = torch.cat([parts[name] for name in self.variant.parts], -1)
        return Reading(summary, attention.sum(-1), states)

    def groups_from_top(self) -> list[list[nn.Parameter]]:
        """What is unfrozen together: head and attention, each LSTM, then the embedding."""
        top = [*self.head.parameters(), *([self.attention] if self.variant.attention else [])]
        return [top, *self.encoder.layers_from_top(), [self.encoder.embedding]]
