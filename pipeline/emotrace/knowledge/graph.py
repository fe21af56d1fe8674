"""The token graph: each word's concepts and weights, within an encoder's vocabulary."""

from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
from tokenizers import Tokenizer

from emotrace.common.errors import EmotraceError
from emotrace.knowledge.database import connect

MOOD_WEIGHT = 2.0
SEMANTICS_WEIGHT = 1.0

GRAPH = """
    WITH links AS (
        SELECT "start" AS word, "end" AS concept, weight
        FROM read_parquet($edges) WHERE "start" <> "end"
        UNION ALL
        SELECT "end", "start", weight FROM read_parquet($edges) WHERE "start" <> "end"
        UNION ALL
        SELECT phrase, unnest(moods), $mood_weight FROM read_parquet($phrases)
        UNION ALL
        SELECT phrase, unnest(semantics), $semantics_weight FROM read_parquet($phrases)
    )
    SELECT word, concept, piece, max(weight)::FLOAT AS weight
    FROM links JOIN vocabulary USING (concept)
    WHERE NOT contains(word, '_')
        AND word NOT IN (FROM stop_words) AND concept NOT IN (FROM stop_words)
    GROUP BY ALL
    ORDER BY word, concept
"""


def whole_words(tokenizer: Tokenizer) -> pa.Table:
    """The lower-case words (`concept`) that encode to a single word-initial `piece`."""
    texts = tokenizer.decode_batch([[piece] for piece in range(tokenizer.get_vocab_size())])
    candidates = sorted({text.strip().lower() for text in texts} - {""})
    encodings = tokenizer.encode_batch_fast(
        [f" {word}" for word in candidates], add_special_tokens=False
    )
    words = {
        word: encoding.ids[0]
        for word, encoding in zip(candidates, encodings, strict=True)
        if len(encoding) == 1 and tokenizer.decode(encoding.ids).strip() == word
    }
    return pa.table(
        {
            "concept": pa.array(list(words), pa.string()),
            "piece": pa.array(list(words.values()), pa.int32()),
        }
    )


def build_graph(
    edges: Path, phrases: Path, tokenizer: Tokenizer, stop_words: Collection[str]
) -> pa.Table:
    """Rows of `word`, `concept`, `piece` and `weight`, sorted."""
    with connect() as database:
        database.register("vocabulary", whole_words(tokenizer))
        database.register("stop_words", pa.table({"word": sorted(stop_words)}))
        values = {
            "edges": str(edges),
            "phrases": str(phrases),
            "mood_weight": MOOD_WEIGHT,
            "semantics_weight": SEMANTICS_WEIGHT,
        }
        graph = database.sql(GRAPH, params=values).to_arrow_table().combine_chunks()
    if len(graph) == 0:
        raise EmotraceError("no concept of conceptnet or senticnet is in the encoder's vocabulary")
    return graph
