from pathlib import Path

from emotrace.knowledge.database import connect


def test_connection_downloads_nothing_and_clears_its_spill_folder():
    database = connect()
    settings = dict(database.sql("SELECT name, value FROM duckdb_settings()").fetchall())
    for name in "autoinstall_known_extensions", "autoload_known_extensions", "enable_progress_bar":
        assert settings[name] == "false"
    spill_folder = Path(settings["temp_directory"])
    assert spill_folder.is_dir()
    del database
    assert not spill_folder.exists()
