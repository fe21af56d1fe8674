import pytest
from filelock import FileLock
from tests.conftest import REPOSITORY
from tests.pipeline.project import Project
from tests.tiny_encoders import write_tiny_encoder


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, worker_id):
    """Builds a folder once per run, however many workers ask for it."""
    root = tmp_path_factory.getbasetemp()
    root = root if worker_id == "master" else root.parent

    def folder(name, build):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                assert not (root / name).exists(), f"building {name} failed in an earlier test"
                build(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return folder


@pytest.fixture(scope="session")
def tiny_encoder(built_once):
    text = (REPOSITORY / "inputs/sample-knowledge/senticnet.txt").read_text(encoding="utf-8")
    return built_once("encoder", lambda path: write_tiny_encoder("bert", path, text))


@pytest.fixture(scope="session")
def finished(built_once, tiny_encoder):
    """A project after `dvc repro` and a commit. Do not change it: use `project`."""

    def build(path):
        Project.new(path, tiny_encoder).run("dvc repro && git add -A && git commit -qm Reproduce")

    return Project(built_once("finished", build))


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "project")
