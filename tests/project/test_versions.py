from pathlib import Path

import pytest
from tests.conftest import REPOSITORY

from emotrace.common.errors import EmotraceError
from emotrace.project import preset
from emotrace.project.params_file import read_values

PARAMS = Path("params.yaml")


def make_older(project, key):
    """As if the project were made before `key` was added."""
    defaults = project / "pipeline/emotrace/project/presets/sample.yaml"
    defaults.parent.mkdir(parents=True)
    for source, target in ((preset.PRESETS / "sample.yaml", defaults), (PARAMS, PARAMS)):
        lines = source.read_text().splitlines(keepends=True)
        target.write_text("".join(line for line in lines if f" {key}:" not in line))


def test_an_older_project_gets_no_key_that_its_stages_would_refuse(project, emotrace):
    make_older(project, "class_offsets")
    emotrace("preset", "paper")
    emotrace("add-corpus", "chats", next((REPOSITORY / "inputs/sample").glob("*.csv")))
    values = read_values(PARAMS)
    assert values["corpora"] == ["meld", "dailydialog", "chats"]
    assert "class_offsets" not in values["kinet"]["train"]


def test_a_preset_that_needs_a_newer_key_is_refused(project, emotrace):
    make_older(project, "freeze_embeddings")
    before = PARAMS.read_text()
    with pytest.raises(EmotraceError, match=r"kinet\.train\.freeze_embeddings.*emotrace init"):
        emotrace("preset", "paper")
    assert PARAMS.read_text() == before
