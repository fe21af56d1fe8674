"""The paper's variants, and what a model folder records to rebuild its classifier."""

from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from emotrace.lm.awd_lstm import Shape
from emotrace.lm.layout import Direction

# What the head reads. difference: O1 - O3. last: O3. whole: the mean of all three turns' states.
Part = Literal["difference", "last", "whole"]


@dataclass(frozen=True)
class Variant:
    parts: tuple[Part, ...]
    attention: bool = True
    directions: tuple[Direction, ...] = ("forward", "backward")

    @property
    def half(self) -> Variant:
        """All that matters to one direction's classifier."""
        return replace(self, directions=())


VARIANTS = {
    "A": Variant(("difference", "last")),
    "B": Variant(("difference", "last"), attention=False),
    "C": Variant(("difference", "whole")),
    "D": Variant(("difference",)),
    "E": Variant(("last",)),
    "F": Variant(("difference", "last"), directions=("forward",)),
}


@dataclass(frozen=True)
class Limits:
    turn_tokens: int  # of any turn, from its beginning
    between_tokens: int  # of the turns between the speaker's two, from their end
    earlier_turns: int = 50  # searched for the speaker's previous turn; bounds a stream's state


class Config(BaseModel, frozen=True):
    """The manifest's `config`. A new field needs a default, so that old folders still open."""

    variant: Variant
    shape: Shape
    head_width: int
    pooling: Literal["mean", "sum"]
    limits: Limits
    # Of all that decides the forward half's weights: folders that agree here share that half.
    forward_fingerprint: str = ""
