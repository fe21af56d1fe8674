"""Finding a file by its checksum in a folder of offline copies."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from emotrace.common.files import read_json, sha256_of, write_json


def find_in_mirror(mirror: Path, sha256: str, likely_name: str, index_file: Path) -> Path | None:
    """A file under `mirror` with this checksum, trying `likely_name` and then the smallest first.

    `index_file` remembers checksums, so that a file which is not wanted is read only once.
    """
    index = _read_index(index_file)
    files = sorted(_files(mirror), key=lambda f: (f[0].name != likely_name, f[1].st_size, f[0]))
    try:
        for path, stat in files:
            # Any write moves ctime, even by a tool that puts mtime back.
            version = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
            key = path.absolute().as_uri()
            known_version, known_sha256 = index.get(key, ("", ""))
            if known_version == version and known_sha256 != sha256:
                continue
            with suppress(PermissionError, FileNotFoundError):
                actual = sha256_of(path)
                index[key] = [version, actual]
                if actual == sha256:
                    return path
        return None
    finally:
        write_json(index_file, index)


def _read_index(index_file: Path) -> dict[str, list[str]]:
    try:
        return read_json(index_file)
    except FileNotFoundError, ValueError:
        return {}


def _files(mirror: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """The regular files under `mirror`. Links are followed, into each folder once."""
    visited = set()
    for folder, subfolders, names in os.walk(mirror, followlinks=True):
        real_folder = Path(folder).resolve()
        if real_folder in visited:
            subfolders.clear()
            continue
        visited.add(real_folder)
        for name in names:
            path = Path(folder, name)
            with suppress(PermissionError, FileNotFoundError):
                if path.is_file():
                    yield path, path.stat()
