"""The table of turns, and what a model says about them."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

SPLITS = ("train", "dev", "test")

# A dialogue's rows are adjacent, and `turn` counts them from 0. A null label marks context.
TURNS = pa.schema(
    [
        pa.field("dialogue", pa.string(), nullable=False),
        pa.field("turn", pa.int32(), nullable=False),
        pa.field("speaker", pa.string(), nullable=False),
        pa.field("text", pa.string(), nullable=False),
        pa.field("label", pa.string()),
    ]
)


@dataclass(frozen=True)
class Labelled:
    probabilities: NDArray[np.float32]  # [turns, labels], calibrated
    explanations: list[dict[str, Any]] | None  # one per turn, when asked for
    cut_turns: int  # turns whose tail the model did not read


class Predictor(Protocol):
    """What Recognizer needs of a model. It holds no state, so threads can share it."""

    def label(self, turns: pa.Table, state: Any, explain: bool) -> tuple[Labelled, Any]:
        """Label every row of `turns` (columns `turn`, `speaker` and `text`).

        If the first row's `turn` is not 0, it continues the dialogue that `state` ended in.
        Returns the state after the last row, and leaves the given one unchanged.
        """
