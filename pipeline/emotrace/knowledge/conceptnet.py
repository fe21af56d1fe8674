"""ConceptNet's dump of assertions to a Parquet table of English edges.

isal expands the dump, NumPy and Arrow pick out the English rows in a thread, without copying the
other nine tenths, and DuckDB does the rest. DuckDB could open the file, but ignores a gzip's CRC.
"""

import json
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from gzip import BadGzipFile
from itertools import cycle
from pathlib import Path

import numpy as np
import pyarrow as pa
from isal import igzip, igzip_lib
from numpy.typing import NDArray
from pyarrow import compute

from emotrace.common.errors import EmotraceError
from emotrace.common.progress import progress_bar
from emotrace.knowledge.database import connect, write_parquet

COLUMNS = ("edge", "relation", "start", "end", "info")
ENGLISH = "/c/en/"
MIN_WEIGHT = 1.0
BLOCK_BYTES = 4 << 20  # Small enough to stay in the processor's cache.
BLOCKS_AHEAD = 8
BATCH_ROWS = 20_000  # Large enough that the cost of starting a query is lost in it.
MAX_LINE_BYTES = 1 << 20
GZIP_MAGIC = b"\x1f\x8b"
TAB, NEWLINE = b"\t\n"
ADVICE = "get a fresh copy of ConceptNet's assertions, and set conceptnet.url and conceptnet.sha256"

CREATE_ENGLISH = 'CREATE TABLE english (line BIGINT, start TEXT, "end" TEXT, weight DOUBLE)'
# A node is /c/<language>/<term>[/<sense>...]. Each field still ends with its tab.
ADD_BATCH = rf"""
    INSERT INTO english SELECT
        line,
        regexp_extract(start, '^{ENGLISH}([^/\t]*)', 1),
        regexp_extract("end", '^{ENGLISH}([^/\t]*)', 1),
        try(json_extract_string(info, '/weight')::DOUBLE)
    FROM batch
"""
CHECKS = """
    SELECT
        min(line) FILTER (
            start = '' OR "end" = '' OR NOT coalesce(isfinite(try_cast(weight AS FLOAT)), false)
        ) AS first_faulty_line,
        count(*) FILTER (weight >= $min_weight) AS strong_edges
    FROM english
"""
STRONGEST_EDGES = """
    SELECT start, "end", max(weight)::FLOAT AS weight
    FROM english
    WHERE weight >= $min_weight
    GROUP BY start, "end"
    ORDER BY start, "end"
"""


class _DumpFault(Exception):
    """What is wrong with the dump, in words that follow its name."""


class _LineFault(Exception):
    """A line's number within its block, and what is wrong with it."""


def convert_conceptnet(dump: Path, output: Path) -> int:
    """Write the English edges of a plain or gzipped dump to `output`, and return their number."""
    values = {"min_weight": MIN_WEIGHT}
    try:
        with connect() as database:
            database.execute(CREATE_ENGLISH)
            for batch in _english_batches(dump):
                database.register("batch", batch)
                database.execute(ADD_BATCH)
            [(faulty_line, strong_edges)] = database.execute(CHECKS, values).fetchall()
            if faulty_line:
                raise _DumpFault(f"line {faulty_line} lacks a term or a finite JSON weight")
            if not strong_edges:
                raise _DumpFault(f"it has no English edges of weight {MIN_WEIGHT:g} or more")
            return write_parquet(database, STRONGEST_EDGES, values, output)
    except _DumpFault as fault:
        raise EmotraceError(f"{dump}: {fault}: {ADVICE}") from fault


def _english_batches(dump: Path) -> Iterator[pa.Table]:
    pending: list[pa.Table] = []
    lines_read = 0
    last_info = b""
    for parsing in _parse_ahead(_text_blocks(dump)):
        try:
            block = parsing.result()
        except _LineFault as fault:
            line, problem = fault.args
            raise _DumpFault(f"line {lines_read + line} {problem}") from fault
        if english := block.english:
            pending.append(english.set_column(0, "line", compute.add(english["line"], lines_read)))
        lines_read += block.line_count
        last_info = block.last_info() or last_info
        if sum(map(len, pending)) >= BATCH_ROWS:
            yield pa.concat_tables(pending).combine_chunks()
            pending = []
    if pending:
        yield pa.concat_tables(pending).combine_chunks()
    _check_ending(last_info)


def _parse_ahead(texts: Iterator[memoryview]) -> Iterator[Future[_Block]]:
    waiting: deque[Future[_Block]] = deque()
    with ThreadPoolExecutor(1) as pool:  # A second thread would only wait for blocks.
        for text in texts:
            waiting.append(pool.submit(_Block, text))
            if len(waiting) > BLOCKS_AHEAD:
                yield waiting.popleft()
        yield from waiting


def _check_ending(last_info: bytes) -> None:
    if not last_info:
        raise _DumpFault("it is empty")
    if last_info.startswith(b'"'):
        raise _DumpFault("its JSON is in CSV quotes, as pandas writes it unless given QUOTE_NONE")
    # A plain dump has no CRC. Cut inside its last column, it still has five in every row.
    try:
        json.loads(last_info)
    except (ValueError, RecursionError) as error:
        raise _DumpFault("the last row is cut short, or does not end with JSON") from error


def _text_blocks(dump: Path) -> Iterator[memoryview]:
    """The expanded dump, in blocks that end with a newline."""
    # A buffer is used again only once its block has left the queue of `_parse_ahead`.
    buffers = np.empty((BLOCKS_AHEAD + 2, BLOCK_BYTES + MAX_LINE_BYTES), np.uint8)
    with (
        dump.open("rb") as file,
        progress_bar("ConceptNet", dump.stat().st_size, unit="B", unit_scale=True) as bar,
    ):
        gzipped = file.peek().startswith(GZIP_MAGIC)
        try:
            with igzip.open(file) if gzipped else nullcontext(file) as stream:
                for buffer in cycle(row.data for row in buffers):
                    if not (size := stream.readinto(buffer[:BLOCK_BYTES])):
                        return
                    rest_of_line = stream.readline(MAX_LINE_BYTES).removesuffix(b"\n") + b"\n"
                    if len(rest_of_line) > MAX_LINE_BYTES:
                        raise _DumpFault(f"it has a line of over {MAX_LINE_BYTES:,} bytes")
                    buffer[size : size + len(rest_of_line)] = rest_of_line
                    yield buffer[: size + len(rest_of_line)]
                    bar.update(file.tell() - bar.n)
        except (BadGzipFile, EOFError, igzip_lib.IsalError) as error:  # type: ignore[misc]
            raise _DumpFault(f"it is truncated or corrupt ({error})") from error


class _Block:
    """Whole lines seen in place as one array of fields, each with the separator that ends it."""

    def __init__(self, text: memoryview) -> None:
        codes = np.frombuffer(text, np.uint8)
        # One pass finds tabs (9) and newlines (10), with any stray lower code to drop after.
        separators = np.flatnonzero(codes <= NEWLINE)
        kinds = codes[separators]
        if kinds.min() < TAB:
            separators, kinds = separators[kinds >= TAB], kinds[kinds >= TAB]
        self.text, self.offsets = text, np.zeros(len(separators) + 1, np.int32)
        np.add(separators, 1, out=self.offsets[1:])
        self.fields = self._cut_at(self.offsets)
        line_ends = np.flatnonzero(kinds == NEWLINE)
        widths = np.diff(line_ends, prepend=-1)
        for line in np.flatnonzero(widths != len(COLUMNS)):
            if widths[line] > 1 or self.fields[line_ends[line]].as_py().strip():
                problem = f"is not {len(COLUMNS)} tab-separated columns of UTF-8 text"
                raise _LineFault(line + 1, problem)
        rows = np.flatnonzero(widths == len(COLUMNS))
        self.line_count = len(line_ends)
        self.first_fields = line_ends[rows] - (len(COLUMNS) - 1)
        self.english = self._english_rows(rows + 1)

    def _english_rows(self, lines: NDArray[np.intp]) -> pa.Table:
        """A copy of the rows that are English at both ends: `line`, `start`, `end` and `info`."""
        kept = np.flatnonzero(self._is_english(self._places("start")))
        kept = kept[self._is_english(self._places("end")[kept])]
        columns = {"line": lines[kept]}
        for name in ("start", "end", "info"):
            fields = self.fields.take(self._places(name)[kept])
            try:
                columns[name] = fields.cast(pa.string())
            except pa.ArrowInvalid as error:
                values = fields.to_pylist()
                sound = [value.decode(errors="ignore").encode() == value for value in values]
                raise _LineFault(columns["line"][sound.index(False)], "is not UTF-8") from error
        return pa.table(columns)

    def _is_english(self, places: NDArray[np.intp]) -> NDArray[np.bool_]:
        # Only a prefix is read, so each field may run on to the next one asked for.
        pieces = self._cut_at(self.offsets[np.append(places, -1)])
        return compute.starts_with(pieces, ENGLISH).to_numpy(zero_copy_only=False)

    def _cut_at(self, offsets: NDArray[np.int32]) -> pa.Array:
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.text)]
        return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)

    def last_info(self) -> bytes:
        places = self._places("info")
        return self.fields[places[-1]].as_py() if len(places) else b""

    def _places(self, column: str) -> NDArray[np.intp]:
        return self.first_fields + COLUMNS.index(column)
