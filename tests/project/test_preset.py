from pathlib import Path

import pytest
from ruamel.yaml import YAML

from emotrace.common.errors import EmotraceError
from emotrace.params import check_params, load_params
from emotrace.project.params_file import read_values, write_values
from emotrace.project.preset import own_corpus_block, preset_names, preset_values

PARAMS = Path("params.yaml")
LOCAL = {"url": "../copies/file", "sha256": "ab" * 32}


def edit(change):
    values = read_values(PARAMS)
    change(values)
    write_values(PARAMS, values)


def comments(text):
    return [line.partition("#")[2] for line in text.splitlines() if "#" in line or not line]


def test_the_defaults_are_the_committed_params(committed_params):
    assert preset_values() == YAML(typ="safe").load(committed_params)


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_keeps_the_layout_and_sample_undoes_it(name, project, emotrace, committed_params):
    emotrace("preset", name)
    text = PARAMS.read_text()
    assert comments(text) == comments(committed_params)
    assert "[" not in text.replace("[]", "").replace("[H; k]", "")
    expected = check_params(preset_values(name))
    assert load_params().model_copy(update={"corpora": expected.corpora}) == expected
    emotrace("preset", "sample")
    assert PARAMS.read_text() == committed_params


def test_paper_leaves_out_licensed_corpora_until_they_are_supplied(project, emotrace):
    (project / "inputs/iemocap").mkdir(parents=True)
    (project / "inputs/iemocap/README.md").write_text("A note.")
    (project / "inputs/emocontext").mkdir()
    (project / "inputs/emocontext/train.txt").write_text("id\tturn1\tturn2\tturn3\tlabel\n")
    printed = emotrace("preset", "paper")
    assert load_params().corpora == ["meld", "dailydialog", "emocontext"]
    assert "Left out iemocap" in printed
    assert "Left out emocontext" not in printed
    assert "seeds: [1] -> [1, 2, 3, 4, 5]" in printed
    assert "38 training runs (15 KI-Net, 8 language model, 15 LSTM classifier)" in printed


def test_own_corpora_follow_the_preset_except_where_edited(project, emotrace):
    def add(values):
        for name in ("chats", "idle"):
            values["corpus"][name] = own_corpus_block(values["corpus"]["meld"])
        values["corpus"]["chats"]["kinet"]["epochs"] = 77
        values["corpus"]["chats"]["source"]["columns"] = {"text": "Body"}
        values["corpus"]["meld"]["lm"]["epochs"] = 99
        values["corpora"] = ["chats"]
        values["kinet"]["variant"]["mine"] = {**values["kinet"]["variant"]["full"], "spip": "moods"}

    edit(add)
    printed = emotrace("preset", "paper")
    params = load_params()
    meld, chats = params.corpus["meld"], params.corpus["chats"]
    assert params.corpora == ["meld", "dailydialog", "chats"]
    assert chats.kinet == meld.kinet.model_copy(update={"epochs": 77})
    assert (chats.lm, chats.source.columns) == (meld.lm, {"text": "Body"})
    assert params.corpus["idle"].kinet == meld.kinet
    assert params.kinet.variant["mine"].spip == "moods"
    assert "except those you changed: kinet.epochs." in printed


def test_local_paths_stay_but_sample_returns_to_the_bundled_data(project, emotrace):
    def localise(values):
        values.update(encoder="weights", conceptnet=LOCAL)
        values["encoder_sha256"]["weights"] = "cd" * 32
        values["lm"].update(files={"train": LOCAL, "dev": LOCAL}, terms="mine")
        values["corpus"]["meld"]["source"]["files"]["dev"] = LOCAL

    (project / "weights").mkdir()
    edit(localise)
    emotrace("preset", "paper")
    values = read_values(PARAMS)
    assert (values["encoder"], values["conceptnet"]) == ("weights", LOCAL)
    assert values["encoder_sha256"]["weights"] == "cd" * 32
    assert values["senticnet"]["url"] == "pip:senticnet==1.6"
    assert (values["lm"]["files"], values["lm"]["terms"]) == (
        {"train": LOCAL, "dev": LOCAL},
        "mine",
    )

    emotrace("preset", "sample")
    values = read_values(PARAMS)
    assert values["encoder"] == "weights"
    assert values["corpus"]["meld"]["source"]["files"]["dev"] == LOCAL
    assert all(values[key] == preset_values()[key] for key in ("conceptnet", "lm"))


@pytest.mark.parametrize(
    ("intact", "damaged"),
    [
        ("    hidden: 300\n", ""),
        ("    hidden: 300\n", "    hiden: 300\n"),
        ("  hosts: 1\n", "  hosts: true\n"),
        ("  hosts: 1\n", "  hosts:\n    - 1\n"),
        ("  hosts: 1\n", "  hosts: 1\n  guests: 1\n"),
        ("  hosts: 1\n", ""),
        ("seeds:\n  - 1\n", "seeds: [1, 2]\n"),
        ("  - dev\n  - test\n", "  - dev\n"),
        ("variants:\n    - A\n", "variants: []\n"),
    ],
)
def test_a_damaged_file_is_repaired(intact, damaged, project, emotrace, committed_params):
    assert intact in committed_params
    PARAMS.write_text(committed_params.replace(intact, damaged))
    emotrace("preset", "sample")
    assert PARAMS.read_text() == committed_params


def test_an_empty_file_is_filled(project, emotrace):
    PARAMS.write_text("")
    emotrace("preset", "laptop")
    assert read_values(PARAMS) == preset_values("laptop")


def test_a_block_that_the_user_aliased_keeps_its_values(project, emotrace, committed_params):
    text = committed_params.replace("    full:", "    full: &full")
    PARAMS.write_text(
        text.replace("    no_spip:", "    mine: {<<: *full, spip: none}\n    no_spip:")
    )
    emotrace("preset", "laptop")
    variants = load_params().kinet.variant
    assert (variants["full"].spip, variants["mine"]) == ("intensity", variants["no_spip"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("worst", "epsilon: 1\n", "choose best, laptop, paper, sample"),
        ("laptop", "epsilon: [\n", "not valid YAML"),
        ("laptop", "- epsilon\n", "does not hold keys"),
        ("laptop", "corpus: {chats: {metric: {average: mean}}}\n", "corpus.chats.metric.average"),
    ],
)
def test_a_refusal_leaves_the_file_alone(name, text, message, project, emotrace):
    PARAMS.write_text(text)
    with pytest.raises(EmotraceError, match=message):
        emotrace("preset", name)
    assert PARAMS.read_text() == text
