"""Tokenise a corpus for the LSTM, and choose its vocabulary from the train split."""

from pathlib import Path

from runner import keep_out, read_params, run, skipped

from emotrace.common.files import whole_folder
from emotrace.common.turns import SPLITS
from emotrace.features.lstm.turns import write_features


def main(corpus: str) -> None:
    output = Path("data/features/lstm", corpus)
    # Later stages depend on the splits' folders, so each must exist.
    if skipped("lstm", *(output / split for split in SPLITS)):
        return
    keep_out("torch")
    limits = read_params().lm.vocabulary
    with whole_folder(output) as draft:
        write_features(Path("data/corpora", corpus), draft, limits)


if __name__ == "__main__":
    run(main)
