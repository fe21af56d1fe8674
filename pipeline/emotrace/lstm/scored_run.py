"""A model folder's predictions on a corpus's splits."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from emotrace.common.files import read_json, write_json
from emotrace.common.model_folder import CURVE, read_manifest
from emotrace.lm.layout import encode, read_turns
from emotrace.lstm.ensemble import Ensemble, Verdict
from emotrace.lstm.examples import FIRST, LAST, Example, count_cut, make_examples
from emotrace.lstm.lexicon import Lexicon, lexicon_matches, top_words
from emotrace.scoring.predictions import write_predictions
from emotrace.training.devices import best_device


def write_scored_run(
    model: Path, features: Path, splits: Sequence[str], lexicon: Lexicon | None, folder: Path
) -> None:
    manifest = read_manifest(model)
    ensemble = Ensemble.load(model, manifest, best_device())
    limits = ensemble.config.limits
    if not ensemble.config.variant.attention:
        lexicon = None
    extras: dict[str, dict[str, float]] = {}
    for split in splits:
        turns = read_turns(features / split)
        ids = encode(turns, ensemble.vocabulary)
        examples, _ = make_examples(turns, ids, limits)
        verdict = ensemble.judge(examples, with_attention=lexicon is not None)
        probabilities = verdict.probabilities(manifest.temperature)
        write_predictions(folder / f"{split}.parquet", turns, probabilities, manifest.labels)
        extras[split] = {"cut_turns": count_cut(ids, limits)}
        if lexicon is not None:
            extras[split] |= lexicon_matches(_attended(turns, examples, verdict), lexicon)
    run = {
        "labels": manifest.labels,
        "metric": manifest.metric,
        "curves": read_json(model / CURVE),
        "extras": extras,
    }
    write_json(folder / "run.json", run)


def _attended(
    turns: pa.Table, examples: Sequence[Example], verdict: Verdict
) -> list[tuple[str, set[str]]]:
    """Each labelled turn's label, with the top words of that turn and the speaker's previous."""
    words, attended = turns["words"].to_pylist(), []
    for row, label in enumerate(turns["label"].to_pylist()):
        if label is not None:
            top = top_words(words[row], verdict.attention[LAST][row])
            if back := examples[row].turns_back:
                top |= top_words(words[row - back], verdict.attention[FIRST][row])
            attended.append((label, top))
    return attended
