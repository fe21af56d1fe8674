"""`emotrace compare` in a real git and DVC project."""

import csv
import shutil
import subprocess
from contextlib import chdir

import pytest
import typer
from dvc.repo import Repo
from tests.scoring.invented import evaluate, invent_runs
from typer.testing import CliRunner

from emotrace.cli.compare import compare
from emotrace.common.errors import EmotraceError
from emotrace.comparison.revisions import compare_revisions


def git(*words):
    subprocess.run(["git", *words], check=True, capture_output=True)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A commit, a better experiment `better` and a worse workspace, with each one's dev F1."""
    root = tmp_path_factory.mktemp("project")

    def score(skill):
        invent_runs(root, "kinet", {"full": skill, "no_spip": 1})
        invent_runs(root, "lstm", {})
        evaluate(root, "lstm")
        return evaluate(root, "kinet")["sample"]["full"]["dev"]["f1"]

    with chdir(root):
        git("init")
        git("config", "user.name", "test")
        git("config", "user.email", "test@example.com")
        (root / ".gitignore").write_text("/data/\n")
        outputs = "[data/evaluation/kinet, data/evaluation/lstm]"
        (root / "dvc.yaml").write_text(f"stages: {{evaluate: {{cmd: echo, outs: {outputs}}}}}")
        with Repo.init() as repo:
            f1 = {"HEAD": score(1)}
            repo.commit(force=True)
            git("add", "--all")
            git("commit", "--message", "First")
            f1["better"] = score(3)
            repo.experiments.save(name="better")
        f1["workspace"] = score(0)
    return root, f1


@pytest.fixture
def f1(project, monkeypatch):
    monkeypatch.chdir(project[0] / "metrics")  # Any folder of the project will do.
    return project[1]


def run(*words):
    app = typer.Typer()
    app.command()(compare)
    return CliRunner().invoke(app, words, catch_exceptions=False).output


def test_commits_experiments_and_the_workspace_give_their_own_scores(f1, tmp_path):
    run(*f1, "--split", "dev", "--baseline", "better", "-o", str(tmp_path / "table.csv"))
    rows = csv.DictReader((tmp_path / "table.csv").read_text().splitlines())
    full = {row["revision"]: row for row in rows if row["variant"] == "full"}
    assert {revision: float(row["f1"]) for revision, row in full.items()} == f1
    assert float(full["HEAD"]["difference"]) == pytest.approx(f1["HEAD"] - f1["better"], abs=0.02)


def test_with_no_revision_the_workspaces_variants_are_printed(f1):
    printed = run()
    assert "kinet on sample, test: weighted F1" in printed
    assert f"{f1['workspace']:.2f}" in printed


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (["nothing"], "nothing is not `workspace`, a git revision"),
        (["--baseline", "B"], "choose from workspace, full, no_spip"),
        (["--corpus", "meld"], "--corpus meld: choose from sample"),
        (["--model", "lstm"], "no runs to compare"),
        (["-o", "table.docx"], ".md, .csv, .tex"),
    ],
)
def test_a_wrong_name_is_refused_with_the_way_out(f1, words, fault):
    with pytest.raises(EmotraceError, match=fault):
        run(*words)


def test_a_revision_that_is_not_cached_is_never_read_from_the_workspace(project, tmp_path):
    copy = shutil.copytree(project[0], tmp_path / "copy")
    shutil.rmtree(copy / ".dvc/cache")
    with chdir(copy), pytest.raises(EmotraceError, match=r"HEAD: .* not in DVC's cache"):
        compare_revisions(["HEAD"])
