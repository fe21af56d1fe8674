import json
import subprocess
from pathlib import Path

import pytest
from tests.conftest import REPOSITORY

from emotrace.common.errors import EmotraceError
from emotrace.corpora.reader import read_corpus
from emotrace.params import load_params

PARAMS = Path("params.yaml")
MOODS = ("calm", "frustrated")


def write_chats(path, header="ticket_id,author,message,emotion", dialogues=20):
    rows = [header]
    for number in range(dialogues):
        rows.append(f"{number},agent,How can I help?,")
        rows.append(f"{number},customer,It is about order {number},{MOODS[number % 2]}")
    path.write_text("\n".join(rows) + "\n")
    return path


def as_the_stage_reads(name):
    source = load_params().corpus[name].source
    splits = read_corpus(name, source, Path("unused"), Path("inputs", name))
    return [row for split in splits.values() for row in split.turns.to_pylist()]


def git(*words):
    return subprocess.check_output(["git", *words], text=True).splitlines()


@pytest.fixture
def chats(project, tmp_path):
    return write_chats(tmp_path / "export.csv")


def test_a_file_is_linked_registered_and_selected(chats, emotrace, committed_params):
    printed = emotrace("add-corpus", "chats", chats)
    params = load_params()
    block, meld = params.corpus["chats"], params.corpus["meld"]
    assert params.corpora == ["chats"]
    assert (block.metric.average, block.kinet, block.lstm) == ("macro", meld.kinet, meld.lstm)
    assert "text = 'message'" in printed
    assert "toy knowledge" in printed
    assert ["'frustrated'", "8", "1", "1"] in [line.split() for line in printed.splitlines()]
    assert PARAMS.read_text().startswith(committed_params.replace("  - sample\n", "  - chats\n"))
    write_chats(chats, dialogues=30)
    assert len(as_the_stage_reads("chats")) == 60


def test_adding_a_name_again_replaces_its_file_and_keeps_its_settings(chats, emotrace):
    emotrace("add-corpus", "chats", chats, "--metric", "micro", "--without", "CALM")
    emotrace("preset", "laptop")
    before = load_params().corpus["chats"]
    newer = chats.with_name("newer.jsonl")
    messages = [{"role": "user", "content": mood, "label": mood} for mood in MOODS]
    newer.write_text((json.dumps({"messages": messages}) + "\n") * 5)
    assert "toy" not in emotrace("add-corpus", "chats", newer)
    after = load_params().corpus["chats"]
    assert load_params().corpora == ["meld", "chats"]
    assert (after.metric.without, after.kinet) == (["calm"], before.kinet)
    assert len(as_the_stage_reads("chats")) == 10
    assert chats.exists()


@pytest.mark.parametrize("header", ["${body", "${oc.env:HOME}", "???", "a: b # c", "1e5", "null"])
def test_any_header_survives_setting_a_param_through_dvc(header, chats, emotrace):
    from dvc.utils.hydra import apply_overrides

    write_chats(chats, f"ticket_id,author,{header},emotion")
    emotrace("add-corpus", "chats", chats, "--text", header)
    for epsilon in (0.5, 0.1):
        apply_overrides(PARAMS, [f"epsilon={epsilon}"])
    assert "How can I help?" in {row["text"] for row in as_the_stage_reads("chats")}


def test_git_sees_neither_the_link_nor_an_original_in_the_project(project, emotrace):
    git("init", "-q")
    (project / ".gitignore").write_text((REPOSITORY / ".gitignore").read_text())
    write_chats(project / "other.csv")
    printed = emotrace("add-corpus", "chats", write_chats(Path("my [2] chats*.csv")))
    assert "warning" not in printed
    assert git("ls-files", "-o", "--exclude-standard") == [".gitignore", "other.csv", "params.yaml"]

    git("add", "other.csv")
    assert "warning: git tracks" in emotrace("add-corpus", "other", "other.csv")


def test_a_file_already_in_its_folder_is_used_and_never_removed(chats, project, emotrace):
    (project / "inputs/chats").mkdir(parents=True)
    own = write_chats(project / "inputs/chats/turns.csv")
    emotrace("add-corpus", "chats", own)
    with pytest.raises(EmotraceError, match="is in the way"):
        emotrace("add-corpus", "chats", chats)
    assert not own.is_symlink()
    assert len(as_the_stage_reads("chats")) == 40


@pytest.mark.parametrize(
    ("words", "message"),
    [
        *(([name], "own names") for name in ("meld", "Sample", "encoder", "emolex", "sample-x")),
        *(([name], "cannot name") for name in ("a.b", "../up", "7up", "a b", "a\n", "")),
        (["chats", "--without", "bored"], "no label 'bored'"),
        (["chats", "--without", "calm", "--without", "frustrated"], "every label"),
        (["chats", "--label", "mood"], "no column 'mood'"),
    ],
)
def test_a_refusal_changes_nothing(words, message, chats, project, emotrace, committed_params):
    with pytest.raises(EmotraceError, match=message):
        emotrace("add-corpus", *words, chats)
    assert [path.read_text() for path in project.iterdir()] == [committed_params]
