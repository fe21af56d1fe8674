"""Write a corpus's pieces, subgraphs and phrase spans."""

from pathlib import Path

import pyarrow.parquet as pq
from runner import keep_out, read_params, run, skipped

from emotrace.common.files import read_json, whole_folder, write_json
from emotrace.common.progress import say
from emotrace.common.turns import SPLITS
from emotrace.features.kinet.pieces import Segmenter
from emotrace.features.kinet.split import write_features


def main(corpus: str) -> None:
    max_pieces = read_params().corpus[corpus].kinet.max_pieces
    output = Path("data/features/kinet", corpus)
    coverage = {}
    if not skipped("kinet", output):
        keep_out("torch")
        encoder = read_json(Path("data/encoder/config.json"))
        segmenter = Segmenter(Path("data/encoder/tokenizer.json"), encoder, max_pieces)
        graph = pq.read_table("data/graph/graph.parquet")
        phrases = pq.read_table("data/senticnet/phrases.parquet")
        with whole_folder(output) as draft:
            for split in SPLITS:
                turns = pq.read_table(f"data/corpora/{corpus}/{split}.parquet")
                coverage[split] = write_features(turns, segmenter, graph, phrases, draft / split)
                if cut := coverage[split]["cut_turns"]:
                    say(f"{corpus} {split}: {cut} turn(s) cut at corpus.{corpus}.kinet.max_pieces")
    write_json(Path(f"data/coverage/{corpus}.json"), coverage)


if __name__ == "__main__":
    run(main)
