"""The model card that travels in each model folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from emotrace.common.model_folder import CARD, Manifest

LIMITS = (
    "English text only.",
    "A turn is labelled from its own text and earlier turns, with no audio or video.",
    "Scores and calibration hold for text like the training data. Check other text with "
    "`emotrace evaluate`.",
    "A label describes wording, not a person's state of mind. Do not use it alone to make "
    "decisions about people.",
)


def write_card(
    folder: Path,
    title: str,
    manifest: Manifest,
    data: str,
    dev_scores: Mapping[str, float],
    terms: Mapping[str, str],
    limits: Sequence[str],
) -> None:
    """`terms` gives each source's licence, and `limits` adds to those of every model."""
    without = "".join(f", without {label}" for label in manifest.metric["without"])
    lines = [
        f"# {title}",
        "",
        "An emotrace model, for `emotrace predict FOLDER FILE` or `Recognizer.load(FOLDER)`.",
        "",
        "## Data",
        "",
        data,
        f"Labels: {', '.join(manifest.labels)}.",
        "",
        "## Scores",
        "",
        "On the dev split, which also chose the epoch, the temperature and any class offsets. "
        f"F1 is {manifest.metric['average']}{without}. All but the loss are in percent.",
        "",
        *(f"- {name}: {value:.2f}" for name, value in dev_scores.items()),
        "",
        "## Licences",
        "",
        *(f"- {source}: {text}" for source, text in terms.items()),
        "",
        "## Limits",
        "",
        *(f"- {limit}" for limit in (*limits, *LIMITS)),
    ]
    (folder / CARD).write_text("\n".join(lines) + "\n", encoding="utf-8")
