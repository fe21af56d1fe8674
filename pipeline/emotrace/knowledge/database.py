"""The DuckDB connection that every query runs on."""

import shutil
import tempfile
import weakref

import duckdb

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
