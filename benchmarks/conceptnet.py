"""ConceptNet to Parquet, against a Python loop with json.loads, on a generated dump."""

import gzip
import json
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import typer
from benchmarks.harness import seconds, show
from isal import igzip
from pyarrow import parquet

from emotrace.knowledge.conceptnet import convert_conceptnet

MEMBER_ROWS = 100_000
ENGLISH_SHARE = 0.1
# Stands in for a member's number, which makes its terms differ from those of the others.
MEMBER_MARK = "\0"
RELATIONS = ("Antonym", "DerivedFrom", "FormOf", "IsA", "RelatedTo", "Synonym")
SYLLABLES = ("ba", "con", "de", "er", "fi", "ing", "lo", "mu", "né", "pre", "ri", "st", "to", "_u")
LANGUAGES = ("de", "en", "es", "fr", "it", "ja", "la", "ru")


def generated_row(rng: random.Random) -> str:
    languages = ["en", "en"] if rng.random() < ENGLISH_SHARE else rng.sample(LANGUAGES, 2)
    start, end = (
        f"/c/{language}/{''.join(rng.choices(SYLLABLES, k=4))}{MEMBER_MARK}"
        + rng.choice(("", "", "/n", "/v/wikt/en_1"))
        for language in languages
    )
    relation = f"/r/{rng.choice(RELATIONS)}"
    source = {
        "contributor": f"/s/resource/wiktionary/{languages[0]}",
        "process": "/s/process/wikiparsec/2",
    }
    info = {
        "dataset": f"/d/wiktionary/{languages[0]}",
        "license": "cc:by-sa/4.0",
        "sources": [source] * rng.choice((1, 1, 1, 1, 2)),
        "weight": rng.choice((1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 2.0, 2.828, 0.5)),
    }
    return f"/a/[{relation}/,{start}/,{end}/]\t{relation}\t{start}\t{end}\t{json.dumps(info)}\n"


def generate_dump(path: Path, rows: int) -> None:
    """Write gzip members that share one set of rows, sorted as the real dump's are."""
    rng = random.Random(0)
    template = [generated_row(rng) for _ in range(min(rows, MEMBER_ROWS))]
    with path.open("wb") as file:
        for member, first_row in enumerate(range(0, rows, MEMBER_ROWS)):
            text = "".join(sorted(template[: rows - first_row])).encode()
            file.write(igzip.compress(text.replace(MEMBER_MARK.encode(), b"%d" % member)))


def python_loop(dump: Path, output: Path) -> None:
    """The usual way: split each line and load its JSON."""
    weights: dict[tuple[str, str], float] = {}
    with gzip.open(dump, "rt", encoding="utf-8") as lines:
        for line in lines:
            _, _, start, end, info = line.split("\t")
            weight = json.loads(info)["weight"]
            if start.startswith("/c/en/") and end.startswith("/c/en/") and weight >= 1:
                pair = start.split("/")[3], end.split("/")[3]
                weights[pair] = max(weight, weights.get(pair, 0))
    pairs = sorted(weights)
    table = {
        "start": [start for start, _ in pairs],
        "end": [end for _, end in pairs],
        "weight": pa.array([weights[pair] for pair in pairs], pa.float32()),
    }
    parquet.write_table(pa.table(table), output, compression="zstd")


def main(rows: int = 3_400_000) -> None:
    with TemporaryDirectory() as folder:
        dump, ours, theirs = (Path(folder, name) for name in ("dump.gz", "ours", "theirs"))
        generate_dump(dump, rows)
        work = f"ConceptNet to Parquet, {rows:,} rows"
        ours_seconds = seconds(lambda: convert_conceptnet(dump, ours), repeats=2)
        baseline_seconds = seconds(lambda: python_loop(dump, theirs), repeats=2)
        if not parquet.read_table(ours).equals(parquet.read_table(theirs)):
            sys.exit("error: the two tables of edges differ")
        show(work, "a Python loop with json.loads", ours_seconds, baseline_seconds)


if __name__ == "__main__":
    typer.run(main)
