"""What rebuilds a KI-Net. Model folders store it, so a new field needs a default."""

from typing import Literal

from pydantic import BaseModel

HEAD_KINDS = ("local", "global", "speaker", "listener")


class EncoderShape(BaseModel):
    name: str
    vocabulary: int
    width: int
    inner_width: int
    layers: int
    heads: int
    norm_epsilon: float
    positions: int | None  # None: XLNet's relative positions
    start_piece: int
    end_piece: int | None
    mask_piece: int | None = None


class Context(BaseModel):
    """What a turn sees of its dialogue."""

    window: int  # earlier turns seen by local heads
    memory: int  # earlier pieces seen by any head; 0 reads each turn alone
    heads: dict[str, int]  # proportions of HEAD_KINDS
    layered_bias: bool = False  # a turn bias for each layer, and for own and others' turns


class KINetConfig(BaseModel):
    encoder: EncoderShape
    context: Context
    max_pieces: int
    classes: int
    hidden: int
    dropout: float
    encoder_dropout: float
    concepts: int  # distinct concepts in the token graph; 0 switches knowledge off
    self_matching: bool
    spip: Literal["intensity", "polarity", "moods", "none"]
    moods: list[str]
    gate: bool = False
    masking: float = 0.0

    @property
    def format(self) -> int:
        """Of the model folder. Format 1 has no place for these weights."""
        return 2 if self.gate or self.context.layered_bias else 1
