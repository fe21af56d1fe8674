"""Fetch a corpus's files. One that the user supplies lists none, and gets a placeholder."""

from pathlib import Path

from runner import SCRATCH, WORKSPACE, read_params, run

from emotrace.sources.fetch import fetch_folder


def main(corpus: str) -> None:
    files = read_params().corpus[corpus].source.files
    fetch_folder(files, Path("data/downloads/corpora", corpus), WORKSPACE, SCRATCH / "downloads")


if __name__ == "__main__":
    run(main)
