"""KI-Net: the encoder, concept attention, self-matching and the classifier, joined."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from emotrace.kinet.concepts import ConceptAttention
from emotrace.kinet.config import KINetConfig
from emotrace.kinet.dense import Dense
from emotrace.kinet.encoder import DialogueEncoder, Encoded
from emotrace.kinet.inputs import Array, Turns
from emotrace.kinet.layout import Memory
from emotrace.kinet.matching import SelfMatching
from emotrace.kinet.pooling import max_of_runs
from emotrace.kinet.spip import SPIP
from emotrace.training.dropout import dropout

# Pieces per pass when predicting: enough to fill the matrix units, few enough to stay in cache.
CPU_PASS, GPU_PASS = 1024, 12288


@dataclass(frozen=True)
class Output:
    turns: Turns
    logits: Tensor  # [turns, classes]
    phrase_logits: Tensor | None  # None without SPIP or without phrases
    memory: Memory | None


class KINet(nn.Module):
    def __init__(self, config: KINetConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = DialogueEncoder(config.encoder, config.context, config.encoder_dropout)
        self.concepts = ConceptAttention(config.concepts) if config.concepts else None
        width = config.encoder.width * (2 if config.concepts else 1)
        self.matching = (SelfMatching if config.self_matching else Dense)(width, config.hidden)
        self.classify = nn.Linear(config.hidden, config.classes)
        self.spip = None if config.spip == "none" else SPIP(config)

    def forward(self, turns: Turns, memory: Memory | None, remember: Array) -> Output:
        encoded = self.encoder(turns, memory, remember)  # eqs. 1 and 2
        phrase_logits = None
        if self.spip is not None and turns.phrases is not None and len(turns.phrases.row):
            phrase_logits = self.spip(encoded.states, turns, turns.phrases)
        return Output(turns, self.logits(turns, encoded), phrase_logits, encoded.memory)

    def logits(self, turns: Turns, encoded: Encoded) -> Tensor:
        u = encoded.states
        if self.concepts is not None:
            u = torch.cat([u, self.concepts(turns, self.encoder.words.weight)], dim=1)  # eq. 7
        if self.config.self_matching:
            projected = self.matching(u, turns, encoded.block_sizes)
        else:
            projected = self.matching(u)
        pooled = max_of_runs(projected, turns.size)  # eq. 18
        logits = self.classify(dropout(pooled, self.config.dropout, self.training))  # eq. 19
        return logits.to(pooled.dtype)

    def read(self, turns: Turns, memory: Memory | None = None) -> Iterator[Output]:
        """Predict any number of turns in passes of bounded size, each remembering the last."""
        pass_size = GPU_PASS if self.classify.weight.is_cuda else CPU_PASS
        breaks = np.flatnonzero(np.diff(turns.start // pass_size)) + 1
        for rows in np.split(np.arange(len(turns)), breaks):
            part = turns.take(rows)
            with torch.no_grad():
                output = self(part, memory, remember=part.dialogue[-1:])
            memory = output.memory
            yield output
