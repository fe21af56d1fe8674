"""Keep ConceptNet's English edges, as Parquet."""

from pathlib import Path

from runner import run, skipped

from emotrace.common.files import whole_folder
from emotrace.common.progress import say
from emotrace.knowledge.conceptnet import convert_conceptnet


def main() -> None:
    output = Path("data/conceptnet")
    if skipped("kinet", output):
        return
    with whole_folder(output) as draft:
        edges = convert_conceptnet(Path("data/downloads/conceptnet/file"), draft / "edges.parquet")
    say(f"ConceptNet: {edges:,} English edges")


if __name__ == "__main__":
    run(main)
