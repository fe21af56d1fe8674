"""Predict the scored splits with one trained LSTM."""

from pathlib import Path

from runner import read_params, run

from emotrace.common.files import whole_folder
from emotrace.lstm.lexicon import read_lexicon
from emotrace.lstm.scored_run import write_scored_run


def main(corpus: str, variant: str, seed: int) -> None:
    splits = read_params().splits
    lexicon = read_lexicon(Path("inputs/emolex"))
    name = Path("lstm", corpus, variant, f"seed{seed}")
    features = Path("data/features/lstm", corpus)
    with whole_folder("data/predictions" / name) as draft:
        write_scored_run("models" / name, features, splits, lexicon, draft)


if __name__ == "__main__":
    run(main)
