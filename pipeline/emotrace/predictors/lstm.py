"""The attentive AWD-LSTM behind Recognizer: from text to probabilities and attended words."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import torch

from emotrace.common.model_folder import Manifest
from emotrace.common.turns import Labelled
from emotrace.features.lstm.words import Token, tokenise
from emotrace.lm.layout import UNKNOWN
from emotrace.lstm.ensemble import Ensemble, Floats
from emotrace.lstm.examples import LAST, History, count_cut, make_examples
from emotrace.training.devices import choose_device


class LSTMPredictor:
    def __init__(
        self, folder: Path, manifest: Manifest, device: str | None, precision: str
    ) -> None:
        self.device = choose_device(device)
        self.bf16 = precision == "bf16"
        self.temperature = manifest.temperature
        self.ensemble = Ensemble.load(folder, manifest, self.device)
        self.ids = {word: number for number, word in enumerate(self.ensemble.vocabulary)}

    def label(
        self, turns: pa.Table, state: History | None, explain: bool
    ) -> tuple[Labelled, History]:
        limits = self.ensemble.config.limits
        texts = turns["text"].to_pylist()
        # One token past the limit shows that a turn was cut. The rest is never tokenised.
        tokens = [list(islice(tokenise(text), limits.turn_tokens + 1)) for text in texts]
        ids = [[self.ids.get(token.text, UNKNOWN) for token in turn] for turn in tokens]
        examples, state = make_examples(turns, ids, limits, state or ())
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            verdict = self.ensemble.judge(examples, with_attention=explain)
        explanations = None
        if explain:
            explanations = list(map(_explain, texts, tokens, verdict.attention[LAST], strict=True))
        probabilities = verdict.probabilities(self.temperature)
        return Labelled(probabilities, explanations, count_cut(ids, limits)), state


def _explain(text: str, tokens: Sequence[Token], attention: Floats) -> dict[str, Any]:
    """Tokens from the same characters, such as `t_up` and its word, are shown as one."""
    words: list[dict[str, Any]] = []
    for (_, start, end), weight in zip(tokens, attention.tolist(), strict=False):
        if words and start < words[-1]["end"]:
            joined = words.pop()
            start, weight = joined["start"], joined["attention"] + weight
        words.append({"text": text[start:end], "start": start, "end": end, "attention": weight})
    return {"attended": words}
