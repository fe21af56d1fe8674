import shutil
import subprocess

import pytest
from tests.conftest import REPOSITORY

from emotrace.common.errors import EmotraceError
from emotrace.project import create
from emotrace.project.params_file import read_values
from emotrace.project.preset import preset_values
from emotrace.project.template import template_files


def git(folder, *words):
    return subprocess.check_output(["git", *words], cwd=folder, text=True).splitlines()


@pytest.fixture(autouse=True)
def git_with_no_identity(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    (home / "ignore").write_text("*.csv\n")
    (home / "config").write_text(
        f"[user]\nuseConfigOnly = true\n[core]\nexcludesFile = {home}/ignore\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.delenv(f"GIT_{name}", raising=False)


def test_a_project_is_complete_and_committed(tmp_path, emotrace):
    folder = tmp_path / "new" / "my project"
    assert "Git had no user.name or user.email" in emotrace("init", folder)
    assert git(folder, "config", "user.name") == ["emotrace"]
    committed = set(git(folder, "ls-files"))
    assert git(folder, "status", "--porcelain", "--ignored") == []
    assert committed >= {"dvc.yaml", ".dvc/config", "stages/plan.py", "README.md"}
    assert "pipeline/emotrace/project/presets/paper.yaml" in committed
    assert read_values(folder / "params.yaml") == preset_values()


def test_every_tracked_input_and_stage_is_in_the_template(committed_params):
    tracked = git(REPOSITORY, "ls-files", "inputs", "stages")
    present = {name for name in tracked if (REPOSITORY / name).exists()}
    assert set(template_files(REPOSITORY)) >= present


def test_the_template_holds_nothing_of_a_user(tmp_path):
    ours = ["inputs/meld/README.md", "inputs/sample/dialogues.csv"]
    for name in [
        *ours,
        "inputs/chats/forced.csv",
        "inputs/sample/mine.csv",
        "inputs/mine/README.md",
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("text")
    (tmp_path / "inputs/sample/link.csv").symlink_to("../chats/forced.csv")
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", "-f", *ours, "inputs/chats/forced.csv", "inputs/sample/link.csv")
    assert template_files(tmp_path) == ours


def test_a_repository_around_the_project_is_untouched(tmp_path, emotrace):
    git(tmp_path, "init", "-q")
    git(tmp_path, "config", "--global", "user.name", "user")
    assert "its own git repository" in emotrace("init", tmp_path / "inner")
    assert git(tmp_path, "ls-files") == []
    assert git(tmp_path / "inner", "log", "--format=%an") == ["user"]


@pytest.mark.parametrize("target", [".", "notes.txt"])
def test_what_is_not_an_empty_folder_is_refused(target, tmp_path, emotrace):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(EmotraceError, match="not an empty folder"):
        emotrace("init", tmp_path / target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("target", [".", "new/project"])
def test_a_failure_leaves_nothing(target, tmp_path, emotrace, monkeypatch):
    def full_disk(folder):
        raise OSError("No space left on device")

    monkeypatch.setattr(create, "start_repository", full_disk)
    with pytest.raises(OSError, match="No space"):
        emotrace("init", tmp_path / target)
    assert list(tmp_path.iterdir()) == []


def test_a_machine_without_git_is_told_so(tmp_path, emotrace, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(EmotraceError, match="install git"):
        emotrace("init", tmp_path / "project")
    assert list(tmp_path.iterdir()) == []
