"""A predictor whose answers can be worked out by hand, and which depends on earlier turns."""

import numpy as np

from emotrace.common.turns import Labelled

LABELS = ["anger", "joy"]


def anger(marks):
    """The probability of anger after so many exclamation marks in the dialogue."""
    return (1 + marks) / (3.5 + marks)


def explanation(text):
    span = {"text": text, "start": 0, "end": len(text)}
    return {
        "words": [span | {"concepts": [{"concept": "delay", "attention": 0.75}]}],
        "phrases": [span | {"polarity": None, "senticnet": -0.5}],
    }


class CountingPredictor:
    def label(self, turns, state, explain):
        rows, texts = [], turns["text"].to_pylist()
        for turn, text in zip(turns["turn"].to_pylist(), texts, strict=True):
            state = (state if turn else 0) + text.count("!")
            rows.append([anger(state), 1 - anger(state)])
        explanations = list(map(explanation, texts)) if explain else None
        cut = sum(len(text) > 100 for text in texts)
        return Labelled(np.array(rows, np.float32), explanations, cut), state
