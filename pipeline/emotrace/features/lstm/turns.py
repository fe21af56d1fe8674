"""A corpus's turns with their tokens, a folder per split."""

from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from emotrace.common.files import write_json
from emotrace.common.turns import SPLITS
from emotrace.features.lstm.vocabulary import VOCABULARY_FILE, choose_vocabulary
from emotrace.features.lstm.words import tokenise
from emotrace.params import Vocabulary

ROWS_AT_ONCE = 10_000


def with_words(turns: pa.Table) -> pa.Table:
    """The table with `words` in place of `text`. Ids come later, from a model's vocabulary."""
    words = (
        [[token.text for token in tokenise(text)] for text in part["text"].to_pylist()]
        for part in turns.to_batches(ROWS_AT_ONCE)
    )
    kind = pa.list_(pa.string())
    column = pa.chunked_array([pa.array(part, kind) for part in words], kind)
    return turns.drop_columns("text").append_column("words", column)


def write_features(corpus: Path, folder: Path, limits: Vocabulary) -> None:
    for split in SPLITS:
        turns = with_words(pq.read_table(corpus / f"{split}.parquet"))
        (folder / split).mkdir()
        pq.write_table(turns, folder / split / "turns.parquet")
        if split == "train":
            counts: Counter[str] = Counter()
            for part in turns["words"].chunks:
                counts.update(part.flatten().to_pylist())
            write_json(folder / split / VOCABULARY_FILE, choose_vocabulary(counts, limits))
