"""The few things that a project needs from git."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from emotrace.common.errors import EmotraceError

# Set inside a git hook, these would aim our commands at another repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
STAND_IN_IDENTITY = {"user.name": "emotrace", "user.email": "emotrace@localhost"}


def repository_of(folder: Path) -> Path | None:
    """The top of the working tree that holds `folder`, if one does."""
    found = _run(folder, "rev-parse", "--show-toplevel")
    return None if found.returncode else Path(found.stdout.removesuffix("\n"))


def start_repository(folder: Path) -> list[str]:
    """Commit all of `folder` to a new repository. Returns the settings that got a stand-in."""
    _git(folder, "init", "--quiet")
    # Stored, because `dvc exp run` commits too and fails without them.
    unset = [key for key in STAND_IN_IDENTITY if not _run(folder, "config", key).stdout.strip()]
    for key in unset:
        _git(folder, "config", key, STAND_IN_IDENTITY[key])
    # Forced, because a global ignore rule such as *.csv would leave the sample out.
    _git(folder, "add", "--force", ".")
    _git(folder, "commit", "--quiet", "--message", "Start an emotrace project")
    return unset


def keep_out_of_git(file: Path, repository: Path) -> bool:
    """Make git ignore `file`. Returns False if it still does not, as when it is tracked."""
    if not _is_ignored(file, repository):
        # Unlike .gitignore, this list is never committed, so the file's name stays private too.
        exclude = repository / _git(repository, "rev-parse", "--git-path", "info/exclude").rstrip()
        name = re.sub(r"[\\*?\[ ]", r"\\\g<0>", file.relative_to(repository).as_posix())
        rule = os.fsencode("/" + name.replace("\n", "?"))
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a+b") as rules:
            rules.seek(0)
            if rule not in rules.read().splitlines():
                rules.write(b"\n" + rule + b"\n")
    return _is_ignored(file, repository)


def _is_ignored(file: Path, repository: Path) -> bool:
    return not _run(repository, "check-ignore", "--quiet", "--", str(file)).returncode


def _git(folder: Path, *words: str) -> str:
    done = _run(folder, *words)
    if done.returncode:
        raise EmotraceError(f"git failed in {folder}: {' '.join(done.stderr.split())}")
    return done.stdout


def _run(folder: Path, *words: str) -> subprocess.CompletedProcess[str]:
    if not shutil.which("git"):
        raise EmotraceError("git is not installed, and DVC's experiments need it: install git")
    environment = {key: value for key, value in os.environ.items() if key not in _REDIRECTIONS}
    return subprocess.run(
        ["git", *words],
        cwd=folder,
        env=environment,
        capture_output=True,
        errors="surrogateescape",
        check=False,
    )
