"""A trained language model on disk."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from safetensors.torch import load_file

from emotrace.common.files import read_json, write_json
from emotrace.common.model_folder import CURVE
from emotrace.lm.awd_lstm import AWDLSTM, Shape
from emotrace.training.checkpoint import save_weights

VOCABULARY, WEIGHTS, SHAPE = "vocabulary.json", "weights.safetensors", "shape.json"


@dataclass(frozen=True)
class LanguageModel:
    """The decoder is the encoder's embedding, so it has no weights of its own."""

    encoder: AWDLSTM
    vocabulary: list[str]
    curve: list[dict[str, float]]

    def save(self, folder: Path) -> None:
        save_weights(self.encoder.state_dict(), folder / WEIGHTS)
        write_json(folder / SHAPE, asdict(self.encoder.shape))
        write_json(folder / VOCABULARY, self.vocabulary)
        write_json(folder / CURVE, self.curve)

    @classmethod
    def load(cls, folder: Path) -> Self:
        encoder = AWDLSTM(Shape(**read_json(folder / SHAPE)))
        encoder.load_state_dict(load_file(folder / WEIGHTS))
        return cls(encoder, read_json(folder / VOCABULARY), read_json(folder / CURVE))
