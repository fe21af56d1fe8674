"""Filling the report's template."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from emotrace.common.files import read_json
from emotrace.common.turns import SPLITS
from emotrace.comparison import formats
from emotrace.comparison.contrasts import PUBLISHED_VARIANT
from emotrace.params import Params
from emotrace.report import papers
from emotrace.report.examples import may_quote
from emotrace.report.results import model_results

MODEL_NAMES = {"kinet": "KI-Net", "lstm": "Attentive AWD-LSTM"}


def render_report(project: Path, params: Params) -> str:
    """The page for the metrics, evaluations and models under `project`."""
    environment = Environment(
        loader=PackageLoader("emotrace.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        MODEL_NAMES=MODEL_NAMES,
        PUBLISHED_VARIANT=PUBLISHED_VARIANT,
        SPLITS=SPLITS,
        formats=formats,
        papers=papers,
        params=params,
    )
    return environment.get_template("page.html").render(
        results=[one for model in MODEL_NAMES for one in model_results(project, model, params)],
        data=read_json(project / "metrics/data.json"),
        quoted=[corpus for corpus in params.corpora if may_quote(corpus, params)],
    )
