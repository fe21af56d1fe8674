"""Gather the selected corpora's audits and knowledge coverage into metrics/data.json."""

from pathlib import Path

from runner import read_params, run

from emotrace.common.files import read_json, write_json


def main() -> None:
    figures = {
        corpus: {
            "audit": read_json(Path(f"data/audits/{corpus}.json")),
            "coverage": read_json(Path(f"data/coverage/{corpus}.json")),
        }
        for corpus in read_params().corpora
    }
    write_json(Path("metrics/data.json"), figures)


if __name__ == "__main__":
    run(main)
