"""The commands that make a project and set it up: init, preset and add-corpus."""

from pathlib import Path
from typing import Annotated

import typer


def init() -> None:
    raise NotImplementedError


def preset(name: Annotated[str, typer.Argument(help="sample, laptop or paper.")]) -> None:
    """Reset params.yaml to a preset, keeping your corpora, variants, local paths and comments."""
    from emotrace.project.preset import apply_preset, training_runs

    applied = apply_preset(name, Path())
    for key, old, new in applied.changes:
        print(f"{key}: {_shown(old)} -> {_shown(new)}")
    print(f"Preset {name}: {len(applied.changes)} values changed in params.yaml.")
    for note in applied.notes:
        print(note)
    runs = training_runs(applied.params)
    kinds = ", ".join(f"{count} {kind}" for kind, count in runs.items())
    print(f"`dvc repro` has {sum(runs.values())} training runs ({kinds}), less any in the cache.")


def add_corpus() -> None:
    raise NotImplementedError


def _shown(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    return "(empty)" if value is None else str(value)
