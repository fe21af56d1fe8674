"""Words joined with knowledge: their subgraphs, and the phrases that SenticNet knows."""

import pyarrow as pa

from emotrace.knowledge.database import connect

SUBGRAPHS = "FROM graph SEMI JOIN words USING (word) ORDER BY word, concept"

SPANS = """
    WITH runs AS (
        SELECT row, start, first_piece,
            list(word) OVER next_four AS run,
            list("end") OVER next_four AS ends,
            list(end_piece) OVER next_four AS end_pieces
        FROM words
        WINDOW next_four AS (
            PARTITION BY row ORDER BY start ROWS BETWEEN CURRENT ROW AND 3 FOLLOWING
        )
    ), grams AS (
        SELECT row, array_to_string(run[:n], '_') AS phrase,
            start, ends[n] AS "end", first_piece, end_pieces[n] AS end_piece
        FROM runs, range(1, 5) AS sizes(n)
        WHERE n <= len(run)
    )
    SELECT grams.*, intensity, positive, moods
    FROM grams JOIN phrases USING (phrase)
    ORDER BY row, start, "end"
"""


def find_subgraphs(words: pa.Table, graph: pa.Table) -> pa.Table:
    """The rows of the token graph for the words that occur."""
    return _query(SUBGRAPHS, words=words, graph=graph)


def find_spans(words: pa.Table, phrases: pa.Table) -> pa.Table:
    """Every 1- to 4-gram of a turn that is in SenticNet, overlaps included."""
    return _query(SPANS, words=words, phrases=phrases)


def _query(sql: str, **tables: pa.Table) -> pa.Table:
    with connect() as database:
        for name, table in tables.items():
            database.register(name, table)
        return database.sql(sql).to_arrow_table().combine_chunks()
