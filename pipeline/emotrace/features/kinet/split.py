"""Writing one split's features, with figures on how much of it the knowledge covers."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from emotrace.features.kinet.joins import find_spans, find_subgraphs
from emotrace.features.kinet.pieces import Segmenter

TURNS_AT_ONCE = 20_000


def write_features(
    turns: pa.Table, segmenter: Segmenter, graph: pa.Table, phrases: pa.Table, folder: Path
) -> dict[str, float]:
    """Write turns, subgraphs and spans for the dialogues that have a label. Returns coverage."""
    labelled = turns.filter(turns["label"].is_valid())["dialogue"].unique()
    turns = turns.filter(pc.is_in(turns["dialogue"], labelled))
    segmented, words, spans = [], [], []
    for start in range(0, len(turns), TURNS_AT_ONCE):
        part = segmenter(turns.slice(start, TURNS_AT_ONCE))
        segmented.append(part.turns)
        words.append(part.words.select(["word"]))
        found = find_spans(part.words, phrases)
        spans.append(found.set_column(0, "row", pc.add(found["row"], start)))
    tables = {
        "turns": pa.concat_tables(segmented),
        "subgraphs": find_subgraphs(pa.concat_tables(words), graph),
        "spans": pa.concat_tables(spans),
    }
    folder.mkdir()
    for name, table in tables.items():
        pq.write_table(table, folder / f"{name}.parquet")
    return _coverage(pa.concat_tables(words), **tables)


def _coverage(
    words: pa.Table, turns: pa.Table, subgraphs: pa.Table, spans: pa.Table
) -> dict[str, float]:
    """Shares are of all words or turns. Means are over those that have any concept or phrase."""
    sizes = subgraphs.group_by("word").aggregate([([], "count_all")])
    covered = words.join(sizes, "word", join_type="inner")["count_all"]
    with_phrase = len(spans["row"].unique())
    figures = {
        "words_with_concepts": 100 * len(covered) / max(len(words), 1),
        "concepts_per_word": pc.mean(covered).as_py() or 0.0,
        "turns_with_phrase": 100 * with_phrase / len(turns),
        "phrases_per_turn": len(spans) / max(with_phrase, 1),
        "cut_turns": pc.sum(turns["cut"]).as_py(),
    }
    return {name: round(value, 2) for name, value in figures.items()}
