"""Parse SenticNet's phrases into Parquet."""

from pathlib import Path

from runner import run, skipped

from emotrace.common.files import whole_folder
from emotrace.common.progress import say
from emotrace.knowledge.senticnet import convert_senticnet


def main() -> None:
    output = Path("data/senticnet")
    if skipped("kinet", output):
        return
    with whole_folder(output) as draft:
        phrases = convert_senticnet(
            Path("data/downloads/senticnet/file"), draft / "phrases.parquet"
        )
    say(f"SenticNet: {phrases:,} phrases")


if __name__ == "__main__":
    run(main)
