"""The commands that make a project and set it up: init, preset and add-corpus."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from emotrace.cli import options
lazy from emotrace.params import Params
lazy from emotrace.project.create import create_project
lazy from emotrace.project.own_corpus import add_own_corpus
lazy from emotrace.project.preset import apply_preset, training_runs


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Make a DVC project that holds the pipeline and the sample."""
    notes = create_project(folder)
    print(f"Made a project in {folder}. Run `dvc repro` there.", *notes, sep="\n")


def preset(name: Annotated[str, typer.Argument(help="sample, laptop, paper or best.")]) -> None:
    """Reset params.yaml to a preset, keeping your corpora, variants, local paths and comments."""
    applied = apply_preset(name, Path())
    for key, old, new in applied.changes:
        print(f"{key}: {_shown(old)} -> {_shown(new)}")
    print(f"Preset {name}: {len(applied.changes)} values changed in params.yaml.")
    _print_outcome(applied.notes, applied.params)


def add_corpus(
    name: Annotated[str, typer.Argument(help="What to call the corpus.")],
    file: Annotated[Path, typer.Argument(help="Labelled conversations, a turn to a row.")],
    metric: Annotated[
        Literal["macro", "weighted", "micro"] | None,
        typer.Option(help="How F1 is averaged over the labels.", show_default="macro"),
    ] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="A label to train on but not score; may be repeated."),
    ] = None,
    dialogue: options.DialogueOption = None,
    speaker: options.SpeakerOption = None,
    text: options.TextOption = None,
    label: options.LabelOption = None,
    order: options.OrderOption = None,
    split: options.SplitOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Register and select a labelled file as a corpus, keeping it out of git."""
    columns = options.named_columns(dialogue, speaker, text, label, order, split)
    added = add_own_corpus(Path(), name, file, columns, encoding, metric, without or [])
    understood = (f"{role} = {header!r}" for role, header in added.columns.items() if header)
    print("Columns:", ", ".join(understood))
    _print_counts(added.audit)
    scored = added.params.corpus[name].metric
    left_out = f" without {', '.join(map(repr, scored.without))}" if scored.without else ""
    print(f"Added {name}, scored by {scored.average} F1{left_out}.")
    _print_outcome(added.notes, added.params)


def _print_counts(audit: dict[str, Any]) -> None:
    splits = ("train", "dev", "test")
    rows: list[tuple[str, ...]] = [("", *splits)]
    for size in ("dialogues", "turns", "labelled"):
        rows.append((size, *(f"{audit[split][size]:,}" for split in splits)))
    for label in audit["train"]["classes"]:
        counts = (f"{audit[split]['classes'].get(label, 0):,}" for split in splits)
        rows.append((f"  {label!r}", *counts))
    width = max(len(row[0]) for row in rows)
    for title, *cells in rows:
        print(title.ljust(width), *(cell.rjust(9) for cell in cells))
    if repeated := audit["test_dialogues_in_train"]:
        print(f"Test dialogues that also occur in train: {repeated:,}")


def _print_outcome(notes: list[str], params: Params) -> None:
    for note in notes:
        print(note)
    runs = training_runs(params)
    kinds = ", ".join(f"{count} {kind}" for kind, count in runs.items())
    print(f"Selected corpora: {', '.join(params.corpora)}.")
    print(f"`dvc repro` has {sum(runs.values())} training runs ({kinds}), less any in the cache.")


def _shown(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if value is None:
        return "(empty)"
    return str(value) if str(value).isprintable() else repr(value)
