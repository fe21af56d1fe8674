"""List the runs that params ask for. Scoring follows this list, never the folders on disk."""

from itertools import product
from pathlib import Path

from runner import read_params, run

from emotrace.common.files import write_json


def main() -> None:
    params = read_params()
    for model, variants in (("kinet", params.kinet.variants), ("lstm", params.lstm.variants)):
        runs = [
            {"corpus": corpus, "variant": variant, "seed": seed}
            for corpus, variant, seed in product(params.corpora, variants, params.seeds)
        ]
        write_json(Path(f"data/predictions/{model}/runs.json"), runs)
        # A file of its own, so that a new seed or variant does not rerun the shared stages.
        write_json(Path(f"data/plan/{model}.json"), {"wanted": bool(variants)})


if __name__ == "__main__":
    run(main)
