import subprocess

import pytest
from tests.conftest import REPOSITORY
from typer.testing import CliRunner

from emotrace.cli import app


@pytest.fixture(scope="session")
def committed_params():
    """params.yaml as committed: the working copy may have been switched to another preset."""
    shown = subprocess.run(
        ["git", "show", "HEAD:./params.yaml"], cwd=REPOSITORY, capture_output=True, check=False
    )
    if shown.returncode:
        pytest.skip("not a git checkout")
    return shown.stdout.decode()


@pytest.fixture
def project(tmp_path, committed_params, monkeypatch):
    """The working folder, holding only params.yaml."""
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "params.yaml").write_text(committed_params)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="session")
def emotrace():
    """Run a command in this process, and return what it printed."""
    return lambda *words: (
        CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output
    )
