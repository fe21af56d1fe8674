"""Sentiment polarity intensity prediction, the auxiliary task (eqs. 14 to 17)."""

from torch import Tensor, nn
from torch.nn import functional

from emotrace.kinet.config import KINetConfig
from emotrace.kinet.dense import Dense
from emotrace.kinet.inputs import Phrases, Turns, on_device, ranges
from emotrace.kinet.pooling import max_of_runs


class SPIP(nn.Module):
    def __init__(self, config: KINetConfig) -> None:
        super().__init__()
        self.target = config.spip
        self.project = Dense(config.encoder.width, config.hidden)
        self.output = nn.Linear(config.hidden, len(config.moods) if self.target == "moods" else 1)

    def forward(self, states: Tensor, turns: Turns, phrases: Phrases) -> Tensor:
        """Logits [phrases, targets] from the encoder's `states`."""
        origin = turns.start[phrases.row]
        places = ranges(origin + phrases.first_piece, origin + phrases.end_piece)
        spans = states.index_select(0, on_device(places, states))  # eq. 14
        pooled = max_of_runs(self.project(spans), phrases.end_piece - phrases.first_piece)  # eq. 15
        return self.output(pooled).to(states.dtype)

    def polarity(self, logits: Tensor) -> Tensor | None:
        """From -1 to 1 for each phrase, unless the task is mood tags."""
        if self.target == "moods":
            return None
        # For a binary target, tanh(x / 2) is P(positive) - P(negative).
        return (logits[:, 0] / (1 if self.target == "intensity" else 2)).tanh()  # eq. 16

    def errors(self, logits: Tensor, phrases: Phrases) -> Tensor:
        """Each phrase's loss."""
        if self.target == "intensity":
            return (logits[:, 0].tanh() - on_device(phrases.intensity, logits)) ** 2  # eq. 17
        targets = phrases.moods if self.target == "moods" else phrases.positive[:, None]
        return functional.binary_cross_entropy_with_logits(
            logits, on_device(targets, logits).to(logits.dtype), reduction="none"
        ).mean(1)
