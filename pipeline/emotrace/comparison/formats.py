"""A comparison as a table: in the terminal, or as Markdown, CSV or LaTeX."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

from tabulate import tabulate

from emotrace.common.errors import EmotraceError
from emotrace.comparison.contrasts import Contrast
from emotrace.comparison.systems import System
from emotrace.scoring.evaluation import spread
from emotrace.scoring.metrics import metric_name

HEADERS = ["run", "F1", "sd", "by seed", "against", "difference", "95% interval", "p (Holm)"]
ALIGNMENT = ["left", "right", "right", "left", "left", "right", "right", "right"]
ONE_SEED = (
    "One seed cannot show seed noise: where a run or its baseline has only one, the interval and "
    "p-value leave that noise out. Add seeds before trusting the difference."
)
ALONE = "A table without differences has no baseline, or nothing to set against it."


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def as_text(rows: Sequence[Contrast]) -> str:
    def printable(text: str) -> str:
        return "".join(letter if letter.isprintable() else "?" for letter in text)

    return _document(rows, "simple", printable, "{title}\n\n{table}")


def as_markdown(rows: Sequence[Contrast]) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", " ".join(text.split()))

    return _document(rows, "pipe", escape, "**{title}**\n\n{table}")


def as_latex(rows: Sequence[Contrast]) -> str:
    special = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }

    def escape(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(special))

    layout = "\\begin{{table*}}\n\\centering\\small\n\\caption{{{title}}}\n{table}\n\\end{{table*}}"
    return _document(rows, "latex_raw", escape, layout)


def as_csv(rows: Sequence[Contrast]) -> str:
    """One table, with a number to a column."""
    records = [_record(row) for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def format_of(path: Path) -> Callable[[Sequence[Contrast]], str]:
    formats = {".md": as_markdown, ".csv": as_csv, ".tex": as_latex}
    if path.suffix.lower() not in formats:
        raise EmotraceError(f"{path}: end the name with one of {', '.join(formats)}")
    return formats[path.suffix.lower()]


def _document(
    rows: Sequence[Contrast], style: str, escape: Callable[[str], str], layout: str
) -> str:
    several = len({row.system.revision for row in rows}) > 1
    parts, notes = [], [ONE_SEED] if any(row.lacks_seed_noise for row in rows) else []
    for title, group in groupby(rows, lambda row: _title(row.system)):
        members = list(group)
        if not any(row.baseline for row in members) and ALONE not in notes:
            notes.append(ALONE)
        cells = [list(map(escape, _cells(row, several))) for row in members]
        headers = list(map(escape, HEADERS))
        table = tabulate(cells, headers, style, colalign=ALIGNMENT, disable_numparse=True)
        parts.append(layout.format(title=escape(title), table=table))
    return "\n\n".join([*parts, *map(escape, notes)]) + "\n"


def _title(system: System) -> str:
    return f"{system.model} on {system.corpus}, {system.split}: {metric_name(system.metric)}"


def _cells(row: Contrast, name_revisions: bool) -> list[str]:
    def name(system: System) -> str:
        return f"{system.revision} {system.variant}" if name_revisions else system.variant

    system, gap = row.system, row.difference
    scores = [name(system), f"{system.f1.mean():.2f}", _spread_text(system), _by_seed(system)]
    if row.baseline is None or gap is None or row.p_holm is None:
        return [*scores, "", "", "", ""]
    interval = f"{gap.low:+.2f} to {gap.high:+.2f}"
    return [*scores, name(row.baseline), f"{gap.points:+.2f}", interval, p_text(row.p_holm)]


def _record(row: Contrast) -> dict[str, object]:
    system, baseline, gap = row.system, row.baseline, row.difference
    fields = {
        "model": system.model,
        "corpus": system.corpus,
        "split": system.split,
        "metric": metric_name(system.metric),
        "revision": system.revision,
        "variant": system.variant,
        "f1": round(float(system.f1.mean()), 2),
        "f1_sd": _spread_text(system),
        "f1_by_seed": _by_seed(system),
        "baseline_revision": baseline and baseline.revision,
        "baseline_variant": baseline and baseline.variant,
        "difference": gap and round(gap.points, 2),
        "low": gap and round(gap.low, 2),
        "high": gap and round(gap.high, 2),
        "p": gap and round(gap.p, 4),
        "p_holm": row.p_holm and round(row.p_holm, 4),
        "covers_seed_noise": baseline and not row.lacks_seed_noise,
    }
    # A spreadsheet would run a revision such as `@~1` or `=x` as a formula.
    return {
        name: re.sub(r"^(?=[-+=@])", "'", value) if isinstance(value, str) else value
        for name, value in fields.items()
    }


def _spread_text(system: System) -> str:
    return f"{spread(system.f1.tolist()):.2f}" if len(system.seeds) > 1 else ""


def _by_seed(system: System) -> str:
    return ", ".join(f"{seed}: {f1:.2f}" for seed, f1 in zip(system.seeds, system.f1, strict=True))
