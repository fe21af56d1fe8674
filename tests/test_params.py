import pytest
from ruamel.yaml import YAML
from tests.conftest import REPOSITORY

from emotrace.common.errors import EmotraceError
from emotrace.params import Block, check_params, load_params


def changed(key, value):
    values = block = YAML(typ="safe").load(REPOSITORY / "params.yaml")
    *parents, last = key.split(".")
    for parent in parents:
        block = block[parent]
    block[last] = value
    return values


def test_the_schema_adds_and_alters_nothing():
    """This is why stages need not depend on params.py."""
    values = changed("epsilon", 1)
    assert check_params(values).model_dump() == values
    blocks = Block.__subclasses__()
    for block in blocks:
        blocks += block.__subclasses__()
        assert all(field.is_required() for field in block.model_fields.values())


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("epsilom", 0.5, "unknown key epsilom"),
        ("kinet.train.hiden", 3, "unknown key kinet.train.hiden"),
        ("epsilon", 1.5, "epsilon is 1.5"),
        ("epsilon", "0.5", "epsilon is '0.5'"),
        ("epsilon", float("nan"), "epsilon is nan"),
        ("seeds", [1, 1], "seeds .* twice"),
        ("seeds", 3, "seeds is 3"),
        ("splits", ["train"], "splits.0 is 'train'"),
        ("corpora", ["melt"], "no corpus.melt"),
        ("corpora", ["a; b"], "corpora.0"),
        ("kinet.variants", ["fool"], "no kinet.variant.fool"),
        ("lstm.variants", ["G"], "lstm.variants.0 is 'G'"),
        ("corpus.meld.kinet.batch", 0, "corpus.meld.kinet.batch is 0"),
        ("corpus.meld.kinet.heads", {"local": 1}, "corpus.meld.kinet.heads"),
        ("conceptnet", {"url": "x"}, "conceptnet.sha256 is missing"),
    ],
)
def test_a_bad_value_is_refused_by_name(key, value, message):
    with pytest.raises(EmotraceError, match=message):
        check_params(changed(key, value))


@pytest.mark.parametrize("text", ["", "epsilon: [", "epsilon: 1\nepsilon: 0"])
def test_a_broken_file_is_refused(tmp_path, text):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(EmotraceError, match=r"params\.yaml"):
        load_params(tmp_path / "params.yaml")
