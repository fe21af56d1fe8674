"""Fetch ConceptNet, SenticNet or the language model's text, unless its model is switched off."""

from pathlib import Path
from typing import Literal

from runner import SCRATCH, WORKSPACE, read_params, run, skipped

from emotrace.sources.fetch import fetch_folder


def main(source: Literal["conceptnet", "senticnet", "lm"]) -> None:
    params = read_params()
    output = Path("data/downloads", source)
    if skipped("lstm" if source == "lm" else "kinet", output):
        return
    if source == "lm":
        files = {str(key): file for key, file in params.lm.files.items()}
    else:
        files = {"file": getattr(params, source)}
    fetch_folder(files, output, WORKSPACE, SCRATCH / "downloads")


if __name__ == "__main__":
    run(main)
