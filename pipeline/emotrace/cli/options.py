"""The options of every command that reads a file of conversations."""

from typing import Annotated, Any

import typer


def _file_option(description: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(help=description, metavar=metavar, rich_help_panel="Reading the file")


DialogueOption = Annotated[str | None, _file_option("Says which dialogue a row belongs to.")]
SpeakerOption = Annotated[str | None, _file_option("Says who is speaking.")]
TextOption = Annotated[str | None, _file_option("Holds what was said.")]
LabelOption = Annotated[str | None, _file_option("Holds the emotion; blank for context.")]
OrderOption = Annotated[str | None, _file_option("Orders the turns: numbers or timestamps.")]
SplitOption = Annotated[str | None, _file_option("Says train, dev or test.")]
EncodingOption = Annotated[
    str | None, _file_option("For text that is not UTF-8, UTF-16 or Windows-1252.", "NAME")
]


def named_columns(
    dialogue: str | None = None,
    speaker: str | None = None,
    text: str | None = None,
    label: str | None = None,
    order: str | None = None,
    split: str | None = None,
) -> dict[str, str]:
    """The header that the user gave for each role. An empty one says that no column has it."""
    given = {
        "dialogue": dialogue,
        "speaker": speaker,
        "text": text,
        "label": label,
        "order": order,
        "split": split,
    }
    return {role: header for role, header in given.items() if header is not None}
