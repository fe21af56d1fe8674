"""ConceptNet's dump of assertions to a Parquet table of English edges.

isal expands the dump, Arrow cuts each block into columns, and DuckDB reads the JSON of the English
rows alone. DuckDB could open the file itself, but it does not check a gzip's CRC.
"""

import json
from collections.abc import Iterator
from contextlib import nullcontext
from gzip import BadGzipFile
from pathlib import Path

import duckdb
import pyarrow as pa
from isal import igzip_threaded, isal_zlib
from pyarrow import csv

from emotrace.common.errors import EmotraceError
from emotrace.common.progress import progress_bar
from emotrace.knowledge.database import connect, write_parquet

COLUMNS = ("edge", "relation", "start", "end", "info")
MIN_WEIGHT = 1.0
BLOCK_BYTES = 16 << 20
MAX_LINE_BYTES = 1 << 20
GZIP_MAGIC = b"\x1f\x8b"
ADVICE = "get a fresh copy of ConceptNet's assertions, and set conceptnet.url and conceptnet.sha256"

# A node is /c/<language>/<term>[/<sense>...].
ENGLISH_EDGES = """
    SELECT
        edge,
        split_part(start, '/', 4) AS start,
        split_part("end", '/', 4) AS "end",
        try(json_extract_string(info, '/weight')::DOUBLE) AS weight
    FROM block
    WHERE starts_with(start, '/c/en/') AND starts_with("end", '/c/en/')
"""
FIRST_FAULTY_EDGE = """
    SELECT edge FROM english
    WHERE start = '' OR "end" = '' OR NOT coalesce(isfinite(try_cast(weight AS FLOAT)), false)
    LIMIT 1
"""
STRONGEST_EDGES = """
    SELECT start, "end", max(weight)::FLOAT AS weight
    FROM english
    WHERE weight >= $min_weight
    GROUP BY start, "end"
    ORDER BY start, "end"
"""


def convert_conceptnet(dump: Path, output: Path) -> int:
    """Write the English edges of a plain or gzipped dump to `output`, and return their number."""
    with connect() as database:
        database.execute('CREATE TABLE english (edge TEXT, start TEXT, "end" TEXT, weight DOUBLE)')
        for block in _row_blocks(dump):
            database.register("block", block)
            database.execute(f"INSERT INTO english {ENGLISH_EDGES}")
        return _write_edges(database, dump, output)


def _write_edges(database: duckdb.DuckDBPyConnection, dump: Path, output: Path) -> int:
    if faulty := database.execute(FIRST_FAULTY_EDGE).fetchall():
        raise EmotraceError(
            f"{dump}: edge {faulty[0][0][:200]!r} lacks a term or a finite JSON weight: {ADVICE}"
        )
    values = {"min_weight": MIN_WEIGHT}
    if not database.execute("FROM english WHERE weight >= $min_weight LIMIT 1", values).fetchall():
        raise EmotraceError(
            f"{dump} has no English edges with a weight of {MIN_WEIGHT:g} or more: {ADVICE}"
        )
    return write_parquet(database, STRONGEST_EDGES, values, output)


def _row_blocks(dump: Path) -> Iterator[pa.Table]:
    last_line = b""
    for index, text in enumerate(_text_blocks(dump)):
        try:
            yield _split_columns(text)
        except pa.ArrowInvalid as error:
            raise EmotraceError(f"{dump}: {_first_fault(dump, index)}: {ADVICE}") from error
        last_line = text[-MAX_LINE_BYTES:].rstrip().rpartition(b"\n")[2] or last_line
    if not last_line:
        raise EmotraceError(f"{dump} is empty: {ADVICE}")
    # A plain dump has no CRC. Cut inside its last column, it still has five in every row.
    try:
        json.loads(last_line.rpartition(b"\t")[2])
    except (ValueError, RecursionError) as error:
        raise EmotraceError(f"{dump}: the last row is cut short: {ADVICE}") from error


def _text_blocks(dump: Path) -> Iterator[bytes]:
    """The expanded dump, in blocks of whole lines."""
    with (
        dump.open("rb") as file,
        progress_bar("ConceptNet", dump.stat().st_size, unit="B", unit_scale=True) as bar,
    ):
        gzipped = file.peek().startswith(GZIP_MAGIC)
        try:
            with igzip_threaded.open(file) if gzipped else nullcontext(file) as stream:
                while text := stream.read(BLOCK_BYTES):
                    rest_of_line = stream.readline(MAX_LINE_BYTES)
                    if len(rest_of_line) == MAX_LINE_BYTES:
                        raise EmotraceError(
                            f"{dump} has a line of over {MAX_LINE_BYTES:,} bytes: {ADVICE}"
                        )
                    yield text + rest_of_line
                    bar.update(file.tell() - bar.n)
        except (BadGzipFile, EOFError, isal_zlib.error) as error:
            raise EmotraceError(f"{dump} is truncated or corrupt ({error}): {ADVICE}") from error


def _split_columns(text: bytes) -> pa.Table:
    used = [column for column in COLUMNS if column != "relation"]
    return csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(column_names=COLUMNS, block_size=2 * MAX_LINE_BYTES),
        csv.ParseOptions(delimiter="\t", quote_char=False),
        csv.ConvertOptions(include_columns=used, column_types=dict.fromkeys(used, pa.string())),
    )


def _first_fault(dump: Path, faulty_block: int) -> str:
    """Read the dump again to name the line, so that a sound dump never pays for counting lines."""
    lines_before = 0
    for index, text in enumerate(_text_blocks(dump)):
        if index == faulty_block:
            break
        lines_before += text.count(b"\n")
    for number, line in enumerate(text.splitlines(), lines_before + 1):
        try:
            columns = line.decode().count("\t") + 1
        except UnicodeDecodeError:
            return f"line {number} is not UTF-8"
        if line and columns != len(COLUMNS):
            return f"line {number} has {columns} tab-separated columns, not {len(COLUMNS)}"
    return f"a line has over {MAX_LINE_BYTES:,} bytes"
