"""The commands that use a trained model: predict, evaluate and chat."""

import io
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from emotrace.cli.options import (
    DialogueOption,
    EncodingOption,
    LabelOption,
    OrderOption,
    SpeakerOption,
    TextOption,
    named_columns,
)
from emotrace.common.errors import EmotraceError
lazy from emotrace.common.model_folder import read_manifest
lazy from emotrace.labelling import display, output, predictions, scores
lazy from emotrace.labelling.chat import answer_lines, readable
lazy from emotrace.labelling.output import json_line
lazy from emotrace.params import Metric
lazy from emotrace.recognizer import Recognizer
lazy from emotrace.tables.reader import Chats, read_chats

ModelArgument = Annotated[
    Path, typer.Argument(help="A model's folder, such as models/kinet/sample/full/seed1.")
]
FileArgument = Annotated[
    Path, typer.Argument(help="CSV, TSV, xlsx, Parquet, JSON, JSON Lines or a transcript.")
]
OutOption = Annotated[
    Path | None, typer.Option("--out", "-o", help="Write this .jsonl, .csv or .parquet file.")
]
BySpeakerOption = Annotated[
    bool, typer.Option("--by-speaker", help="Give a row per dialogue and speaker instead.")
]
ExplainOption = Annotated[
    bool, typer.Option("--explain", help="Add the concepts, phrases or words attended to.")
]
PrecisionOption = Annotated[
    Literal["fp32", "bf16"], typer.Option(help="bf16 is less exact, and faster on some hardware.")
]
DeviceOption = Annotated[
    str | None, typer.Option(help="Such as cpu or cuda:1. By default, the GPU if there is one.")
]


def predict(
    model: ModelArgument,
    file: FileArgument,
    out: OutOption = None,
    explain: ExplainOption = False,
    by_speaker: BySpeakerOption = False,
    precision: PrecisionOption = "fp32",
    device: DeviceOption = None,
    dialogue: DialogueOption = None,
    speaker: SpeakerOption = None,
    text: TextOption = None,
    order: OrderOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Label every turn of a file. Without -o, print a table, or CSV into a pipe."""
    if explain and by_speaker:
        raise EmotraceError("--explain describes turns, which --by-speaker sums up: give just one")
    if out:
        output.check_destination(out, file, model)
    labels = read_manifest(model).labels
    chats = _read(file, named_columns(dialogue, speaker, text, "", order, ""), encoding)
    if not by_speaker:
        predictions.check_no_clash(chats, labels, explain)

    recognizer = Recognizer.load(model, device=device, precision=precision)
    answers = predictions.answer(recognizer, chats.turns, explain)
    table = (predictions.by_speaker if by_speaker else predictions.by_turn)(chats, answers)
    if out:
        output.write_table(table, out)
        typer.echo(f"Wrote {len(table):,} rows to {out}", err=True)
    elif not sys.stdout.isatty():
        reconfigure(sys.stdout, encoding="utf-8", newline="")
        output.write_csv(table, sys.stdout)
    elif by_speaker:
        display.show_speakers(table, labels)
    else:
        display.show_turns(chats, table)


def evaluate(
    model: ModelArgument,
    file: FileArgument,
    precision: PrecisionOption = "fp32",
    device: DeviceOption = None,
    dialogue: DialogueOption = None,
    speaker: SpeakerOption = None,
    text: TextOption = None,
    label: LabelOption = None,
    order: OrderOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Score a model on every labelled turn of a file, beside the majority class."""
    manifest = read_manifest(model)
    chats = _read(file, named_columns(dialogue, speaker, text, label, order, ""), encoding)
    turns = scores.turns_to_score(chats, manifest.labels)
    recognizer = Recognizer.load(model, device=device, precision=precision)
    answers = predictions.answer(recognizer, turns)
    scores.show_scores(turns, answers, Metric.model_validate(manifest.metric))


def chat(
    model: ModelArgument,
    explain: ExplainOption = False,
    precision: PrecisionOption = "fp32",
    device: DeviceOption = None,
) -> None:
    """Label `Name: text` lines as they arrive. Into a pipe, the answers are JSON Lines."""
    recognizer = Recognizer.load(model, device=device, precision=precision)
    if sys.stdin.isatty():
        typer.echo("Type `Name: text`. An empty line starts a new dialogue; Ctrl-D ends.", err=True)
        reconfigure(sys.stdin, errors="replace")
    else:
        reconfigure(sys.stdin, encoding="utf-8-sig", errors="replace")
    form = readable if sys.stdout.isatty() else json_line
    reconfigure(sys.stdout, encoding=None if form is readable else "utf-8", errors="replace")
    for row in answer_lines(recognizer, sys.stdin, explain):
        print(form(row), end="", flush=True)


def _read(file: Path, columns: dict[str, str], encoding: str | None) -> Chats:
    """Read a file, and say what was understood of it."""
    chats = read_chats(file, columns, encoding)
    roles = ", ".join(f"{role}: {header!r}" for role, header in chats.columns.items())
    dialogues = len(chats.turns["dialogue"].unique())
    typer.echo(f"Read {len(chats.turns):,} turns in {dialogues:,} dialogue(s) ({roles})", err=True)
    return chats


def reconfigure(stream: Any, **settings: Any) -> None:
    """Make a standard stream independent of the locale."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(**settings)
