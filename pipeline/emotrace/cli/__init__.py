"""The `emotrace` command. Its imports are lazy, so that help is instant."""

import sys

import typer

from emotrace.cli import compare, labelling, project
from emotrace.common.errors import one_line_errors
from emotrace.common.garbage import collect_garbage_rarely

app = typer.Typer(
    help="Emotion recognition in conversation.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in (
    project.init,
    project.preset,
    project.add_corpus,
    labelling.predict,
    labelling.evaluate,
    labelling.chat,
    compare.compare,
):
    app.command()(command)


def main() -> None:
    collect_garbage_rarely()
    labelling.reconfigure(sys.stdout, errors="backslashreplace")  # Labels may be in any script.
    with one_line_errors():
        app()
