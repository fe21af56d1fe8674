"""The DuckDB connection that every query runs on, and writing a query's rows."""

import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb
from pyarrow import parquet

from emotrace.common.files import whole_file

# Past this, sorts and joins spill to disk.
MEMORY_LIMIT = "1500MB"
# Each thread needs room of its own within the limit, so a large server must not use every core.
MAX_THREADS = 8


def connect() -> duckdb.DuckDBPyConnection:
    """An in-memory database that downloads and prints nothing, and spills to a temp folder."""
    spill_folder = tempfile.mkdtemp(prefix="emotrace-duckdb-")
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": spill_folder,
        }
    )
    weakref.finalize(connection, shutil.rmtree, spill_folder, ignore_errors=True)
    connection.execute("SET enable_progress_bar = false")
    connection.execute(
        "SET threads = least(current_setting('threads'), $most)", {"most": MAX_THREADS}
    )
    return connection


def write_parquet(
    database: duckdb.DuckDBPyConnection, query: str, values: Mapping[str, Any], path: Path
) -> int:
    """Write the query's rows whole or not at all, and return their number.

    Arrow writes the file: DuckDB's own row groups depend on its threads, and so would the bytes.
    """
    table = database.sql(query, params=dict(values)).to_arrow_table().combine_chunks()
    with whole_file(path) as draft:
        parquet.write_table(table, draft, compression="zstd")
    return table.num_rows
