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


class Context(BaseModel):
    """What a turn sees of its dialogue."""

    window: int  # earlier turns seen by local heads
    memory: int  # earlier pieces seen by any head; 0 reads each turn alone
    heads: dict[str, int]  # proportions of HEAD_KINDS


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
