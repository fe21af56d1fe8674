"""Join ConceptNet and SenticNet into the token graph."""

from pathlib import Path

import pyarrow.parquet as pq
from runner import keep_out, read_params, run, skipped
from tokenizers import Tokenizer
lazy from spacy.lang.en.stop_words import STOP_WORDS

from emotrace.common.files import whole_folder
from emotrace.knowledge.graph import build_graph

OUTPUT = Path("data/graph")


def main() -> None:
    read_params()
    if skipped("kinet", OUTPUT):
        return
    keep_out("torch")

    graph = build_graph(
        Path("data/conceptnet/edges.parquet"),
        Path("data/senticnet/phrases.parquet"),
        Tokenizer.from_file("data/encoder/tokenizer.json"),
        STOP_WORDS,
    )
    with whole_folder(OUTPUT) as draft:
        pq.write_table(graph, draft / "graph.parquet", compression="zstd")


if __name__ == "__main__":
    run(main)
