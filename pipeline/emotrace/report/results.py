"""What the page says about one model on one corpus."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emotrace.common.files import read_json
from emotrace.common.turns import SPLITS
from emotrace.comparison.contrasts import Contrast, contrast, main_variant
from emotrace.comparison.systems import read_systems
from emotrace.params import Params
from emotrace.report import papers
from emotrace.report.charts import CurveChart, Scale, curve_chart
from emotrace.report.examples import Turn, choose_dialogues, explain_dialogues, may_quote
from emotrace.scoring.runs import run_folder

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class VariantResults:
    name: str
    contrast: Contrast
    metrics: dict[str, dict[str, float]]  # by split
    classes: Rows
    confusion: Rows
    loss_chart: CurveChart
    f1_chart: CurveChart
    lexicon: dict[str, dict[str, dict[str, float]]]  # by gold label, EmoLex emotion and split
    published_f1: float | None
    published_classes: dict[str, tuple[float, ...]]


@dataclass(frozen=True)
class ModelResults:
    model: str
    corpus: str
    split: str  # of the contrasts, classes and confusion matrices
    variants: list[VariantResults]  # the baseline first
    departures: list[str]
    dialogues: list[list[Turn]]

    @property
    def gap_scale(self) -> Scale:
        """Puts 0 in the middle of a picture 200 wide that holds every interval."""
        gaps = [one.contrast.difference for one in self.variants if one.contrast.difference]
        reach = max((max(-gap.low, gap.high) for gap in gaps), default=0)
        return Scale(-reach, reach, 6, 194)


def model_results(project: Path, model: str, params: Params) -> Iterator[ModelResults]:
    """The model's results on each corpus; none if it is switched off."""
    folder = project / "data/evaluation" / model
    split = "test" if "test" in params.splits else "dev"
    systems = read_systems("", model, lambda name: (folder / name).read_bytes())
    contrasts = contrast([system for system in systems if system.split == split], "", None)
    rows = {name: read_json(folder / f"{name}.json") for name in ("classes", "confusion", "curves")}
    for corpus, metrics in read_json(project / f"metrics/{model}.json").items():
        variants = [
            _variant_results(row, metrics[row.system.variant], rows, params.encoder)
            for row in contrasts
            if row.system.corpus == corpus
        ]
        dialogues = []
        if params.report.examples and may_quote(corpus, params):
            dev = project / "data/corpora" / corpus / "dev.parquet"
            run = corpus, main_variant(model, list(metrics)), params.seeds[0]
            chosen = choose_dialogues(dev, params.report.examples)
            dialogues = explain_dialogues(run_folder(project / "models" / model, *run), chosen)
        audit = read_json(project / "metrics/data.json")[corpus]["audit"]
        sizes = [audit[name]["dialogues"] for name in SPLITS]
        departures = list(papers.departures(model, corpus, params, sizes))
        yield ModelResults(model, corpus, split, variants, departures, dialogues)


def _variant_results(
    row: Contrast, metrics: dict[str, dict[str, float]], rows: dict[str, Rows], encoder: str
) -> VariantResults:
    system = row.system

    def own(name: str) -> Rows:
        wanted = system.corpus, system.variant, system.split
        return [
            one
            for one in rows[name]
            if (one["corpus"], one["variant"], one.get("split", system.split)) == wanted
        ]

    run = system.model, system.corpus, system.variant, encoder
    on_test = system.split == "test"  # The papers give no dev scores.
    return VariantResults(
        name=system.variant,
        contrast=row,
        metrics=metrics,
        classes=own("classes"),
        confusion=own("confusion"),
        loss_chart=curve_chart(own("curves"), ["train_loss", "dev_loss"]),
        f1_chart=curve_chart(own("curves"), ["dev_f1"]),
        lexicon=_lexicon_matches(metrics),
        published_f1=papers.published_f1(*run) if on_test else None,
        published_classes=papers.published_classes(*run) if on_test else {},
    )


def _lexicon_matches(
    metrics: dict[str, dict[str, float]],
) -> dict[str, dict[str, dict[str, float]]]:
    matches: dict[str, dict[str, dict[str, float]]] = {}
    for split, figures in metrics.items():
        for name, percent in figures.items():
            if name.startswith("lexicon_"):
                label, _, emotion = name.removeprefix("lexicon_").rpartition("_")
                matches.setdefault(label, {}).setdefault(emotion, {})[split] = percent
    return matches
