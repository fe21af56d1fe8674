"""Tokenise the language models' pretraining text into a vocabulary and arrays of ids."""

from pathlib import Path

from runner import keep_out, read_params, run, skipped

from emotrace.common.errors import EmotraceError
from emotrace.common.files import whole_folder
from emotrace.features.lstm.running_text import Source, write_token_arrays
from emotrace.sources.archive import open_member

DOWNLOADS, OUTPUT = Path("data/downloads/lm"), Path("data/lm/tokens")

# Here, not in main, so that the tokenising processes do it too.
keep_out("torch")


def open_texts() -> tuple[Source, Source]:
    train, dev, archive = (DOWNLOADS / key for key in ("train", "dev", "archive"))
    match train.exists(), dev.exists(), archive.exists():
        case True, True, False:
            return train.open("rb"), dev.open("rb")
        case False, False, True:
            return open_member(archive, "*train*"), open_member(archive, "*valid*")
    raise EmotraceError("params.yaml: lm.files must hold train and dev, or only archive")


def main() -> None:
    if skipped("lstm", OUTPUT):
        return
    limits = read_params().lm.vocabulary
    with whole_folder(OUTPUT) as draft:
        write_token_arrays(*open_texts(), draft, limits)


if __name__ == "__main__":
    run(main)
