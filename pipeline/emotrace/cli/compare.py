"""The `compare` command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

lazy from emotrace.common.files import whole_file
lazy from emotrace.comparison.formats import as_text, format_of
lazy from emotrace.comparison.revisions import compare_revisions


def compare(
    revisions: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[REV]...",
            help="Git revisions, experiment names or `workspace` (the default). "
            "Several are set against the first; with one, its variants are compared.",
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="One of the revisions, or a variant in the first."),
    ] = None,
    model: Annotated[Literal["kinet", "lstm"] | None, typer.Option(help="Only this model.")] = None,
    corpus: Annotated[str | None, typer.Option(metavar="NAME", help="Only this corpus.")] = None,
    split: Annotated[Literal["dev", "test"] | None, typer.Option(help="Only this split.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a .md, .csv or .tex file.")
    ] = None,
) -> None:
    """Set experiments or variants against a baseline, with intervals and p-values."""
    render = format_of(output) if output else as_text
    text = render(compare_revisions(revisions or [], baseline, model, corpus, split))
    if output is None:
        typer.echo(text, nl=False)
        return
    with whole_file(output) as draft:
        draft.write_text(text, encoding="utf-8")
