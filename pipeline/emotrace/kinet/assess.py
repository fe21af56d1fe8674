"""A trained KI-Net's predictions on a split, with checks that its knowledge is in use."""

import copy
from dataclasses import replace

import numpy as np
import torch

from emotrace.kinet.inputs import NOTHING, Array, Turns
from emotrace.kinet.model import KINet


def assess(model: KINet, turns: Turns, temperature: float) -> tuple[Array, dict[str, float]]:
    """Calibrated probabilities [turns, classes], and SPIP's error if it predicts intensity."""
    logits, errors = [], []
    for output in model.read(turns):
        logits.append(output.logits)
        if model.spip and output.phrase_logits is not None and output.turns.phrases:
            errors.append(model.spip.errors(output.phrase_logits, output.turns.phrases))
    extras = {}
    if errors and turns.phrases and model.config.spip == "intensity":
        extras["spip_error"] = float(torch.cat(errors).mean())
        # The split's own mean is the best constant answer there is.
        extras["spip_error_of_mean"] = float(turns.phrases.intensity.var())
    return (torch.cat(logits) / temperature).softmax(-1).cpu().numpy(), extras


def changed_by_shuffled_graph(model: KINet, turns: Turns, probabilities: Array) -> float:
    """The percentage of labelled turns whose prediction changes when concepts are dealt anew."""
    graph = copy.copy(turns.graph)
    distinct, concept = np.unique(graph.pieces, return_inverse=True)
    graph.pieces = np.random.default_rng(0).permutation(distinct)[concept]
    shuffled, _ = assess(model, replace(turns, graph=graph, phrases=None), temperature=1.0)
    changed = shuffled.argmax(-1) != probabilities.argmax(-1)
    return float(100 * changed[turns.label != NOTHING].mean())
