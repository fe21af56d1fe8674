"""Which of the repository's files a new project starts from.

The build runs this file too, to pack them into the wheel, so it imports only the standard library.
"""

import os
import subprocess
from pathlib import Path

# Where the wheel keeps them, inside the package.
PACKED_FOLDER = "_template"

_PIPELINE = (
    "dvc.yaml",
    "params.yaml",
    "stages/*.py",
    "stages/plots/*",
    ".gitattributes",
    ".gitignore",
    ".dvcignore",
    ".dvc/config",
    ".dvc/.gitignore",
)
_INPUTS = (
    "inputs/*/README.md",
    "inputs/sample/*",
    "inputs/sample-knowledge/*",
    "inputs/sample-text/*",
)


def template_files(root: Path) -> list[str]:
    """The files, relative to `root`: a checkout, an unpacked sdist or the wheel's folder."""
    root = root.resolve()
    inputs = _plain_files(root, _INPUTS)
    if (root / ".git").exists():
        # Whatever else lies in inputs/ is a user's own.
        tracked = subprocess.check_output(["git", "ls-files", "-z", "inputs"], cwd=root)
        inputs &= set(os.fsdecode(tracked).split("\0"))
    return sorted(_plain_files(root, _PIPELINE) | inputs)


def _plain_files(root: Path, patterns: tuple[str, ...]) -> set[str]:
    return {
        path.relative_to(root).as_posix()
        for pattern in patterns
        for path in root.glob(pattern)
        if path.is_file() and path.resolve() == path  # Neither a link nor reached through one.
    }
