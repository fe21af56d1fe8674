import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tests.kinet.world import turns_table, world
from tests.tiny_encoders import write_tiny_encoder
from transformers import AutoModel, AutoTokenizer

from emotrace.common.errors import EmotraceError
from emotrace.common.files import read_json, sha256_of, write_json
from emotrace.features.kinet.pieces import Segmenter
from emotrace.kinet.config import HEAD_KINDS, Context, EncoderShape
from emotrace.kinet.encoder import DialogueEncoder
from emotrace.kinet.inputs import Graph, Turns
from emotrace.pretrained import fetch
from emotrace.pretrained.convert import convert


def change_config(**values):
    def change(folder):
        config = folder / "config.json"
        config.write_text(json.dumps(read_json(config) | values))

    return change


def only_a_pickle(folder):
    torch.save(load_file(folder / fetch.WEIGHTS), folder / "pytorch_model.bin")
    (folder / fetch.WEIGHTS).unlink()


def a_pickle_named_by_the_config(folder):
    only_a_pickle(folder)
    (folder / "pytorch_model.bin").rename(folder / "adapter_model.bin")
    change_config(transformers_weights="adapter_model.bin")(folder)


def a_pickle_named_by_the_index(folder):
    shards = dict.fromkeys(load_file(folder / fetch.WEIGHTS), "pytorch_model.bin")
    only_a_pickle(folder)
    write_json(folder / fetch.SHARD_INDEX, {"metadata": {}, "weight_map": shards})


def with_an_added_piece(folder):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(["newcomer"])
    tokenizer.save_pretrained(folder)


def without_a_layer(folder):
    weights = load_file(folder / fetch.WEIGHTS)
    save_file({k: v.clone() for k, v in weights.items() if ".1." not in k}, folder / fetch.WEIGHTS)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (change_config(model_type="gpt2"), "is a gpt2 model"),
        (change_config(hidden_act="relu"), "hidden_act relu"),
        (only_a_pickle, "model.safetensors"),
        (a_pickle_named_by_the_config, "weights in adapter_model.bin"),
        (a_pickle_named_by_the_index, "shard pytorch_model.bin"),
        (change_config(intermediate_size=30), "does not fit its config.json"),
        (change_config(intermediate_size="wide"), "config.json"),
        (with_an_added_piece, "pieces, but its weights"),
        (lambda folder: (folder / "tokenizer.json").write_text("{}"), "tokenizer.json"),
        (without_a_layer, "lack encoder.layer.1"),
        (lambda folder: (folder / fetch.WEIGHTS).write_bytes(b"<html>"), "model.safetensors"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer"),
    ],
)
def test_an_unusable_encoder_is_refused_by_name(tmp_path, damage, message):
    write_tiny_encoder("bert", tmp_path / "in")
    damage(tmp_path / "in")
    with pytest.raises(EmotraceError, match=f"mine.*{message}"):
        convert("mine", tmp_path / "in", tmp_path / "out")


def as_on_the_hub(folder, embedding_name):
    """XLNet's layout there: an LM head, no tokenizer_config.json, a tokenizer.json of 2020."""
    weights = {f"transformer.{k}": v.clone() for k, v in load_file(folder / fetch.WEIGHTS).items()}
    embedding = weights.pop("transformer.word_embedding.weight")
    weights["lm_loss.bias"] = torch.zeros(len(embedding))
    weights[embedding_name] = embedding
    save_file(weights, folder / fetch.WEIGHTS)
    change_config(architectures=["XLNetLMHeadModel"], mem_len=None, untie_r=True)(folder)
    (folder / "tokenizer_config.json").unlink()
    (folder / "spiece.model").write_bytes(b"not read")
    tokenizer = read_json(folder / "tokenizer.json")
    tokenizer["model"] = {"unk_id": 0, "vocab": tokenizer["model"]["vocab"]}
    metaspace = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}
    tokenizer["decoder"] = tokenizer["pre_tokenizer"]["pretokenizers"][-1] = metaspace
    write_json(folder / "tokenizer.json", tokenizer)


@pytest.mark.parametrize("embedding_name", ["transformer.word_embedding.weight", "lm_loss.weight"])
def test_xlnet_converts_from_its_hub_layout(tmp_path, embedding_name):
    model = write_tiny_encoder("xlnet", tmp_path / "in")
    convert("mine", tmp_path / "in", tmp_path / "expected")
    as_on_the_hub(tmp_path / "in", embedding_name)
    convert("mine", tmp_path / "in", tmp_path / "out")
    words = load_file(tmp_path / "out/weights.safetensors")["words.weight"]
    assert torch.equal(words, model.word_embedding.weight)
    for file in (tmp_path / "expected").iterdir():
        assert sha256_of(tmp_path / "out" / file.name) == sha256_of(file), file.name


def test_xlnet_without_an_embedding_is_refused(tmp_path):
    write_tiny_encoder("xlnet", tmp_path / "in")
    as_on_the_hub(tmp_path / "in", "something_else")
    with pytest.raises(EmotraceError, match=r"lack transformer\.word_embedding"):
        convert("mine", tmp_path / "in", tmp_path / "out")


def test_shards_convert_like_one_file(tmp_path):
    model = write_tiny_encoder("bert", tmp_path / "in")
    convert("mine", tmp_path / "in", tmp_path / "whole")
    (tmp_path / "in" / fetch.WEIGHTS).unlink()
    model.save_pretrained(tmp_path / "in", max_shard_size="20KB")
    assert (tmp_path / "in" / fetch.SHARD_INDEX).is_file()
    convert("mine", tmp_path / "in", tmp_path / "sharded")
    whole, sharded = (tmp_path / name / "weights.safetensors" for name in ("whole", "sharded"))
    assert sha256_of(sharded) == sha256_of(whole)


def test_a_pinned_encoder_must_match(tmp_path):
    (tmp_path / fetch.WEIGHTS).write_bytes(b"old")
    pins = {"mine": sha256_of(tmp_path / fetch.WEIGHTS)}
    fetch.check_pin("mine", tmp_path, pins)
    (tmp_path / fetch.WEIGHTS).write_bytes(b"new")
    with pytest.raises(EmotraceError, match="encoder_sha256"):
        fetch.check_pin("mine", tmp_path, pins)


def test_a_missing_folder_is_not_taken_for_a_hub_name(tmp_path):
    assert fetch.local_folder("owner/model", tmp_path) is None
    with pytest.raises(EmotraceError, match="no folder"):
        fetch.local_folder("./model", tmp_path)


@pytest.mark.hub
def test_minilm_equals_transformers(tmp_path):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    try:
        folder = fetch.download(name)
    except EmotraceError:
        pytest.skip("the hub is out of reach")
    convert(name, folder, tmp_path)
    shape, text = read_json(tmp_path / "config.json"), "Oh no, I can’t find my passport!"
    context = Context(window=0, memory=0, heads=dict.fromkeys(HEAD_KINDS, 1))
    encoder = DialogueEncoder(EncoderShape(**shape), context, 0.1).eval()
    encoder.load_pretrained(load_file(tmp_path / "weights.safetensors"))
    segmented = Segmenter(tmp_path / "tokenizer.json", shape, 99)(turns_table([[("A", text)]]))
    states = encoder(
        Turns.from_table(segmented.turns, Graph(world("bert").graph)), None, np.array([])
    )
    pieces = AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    expected = AutoModel.from_pretrained(folder)(**pieces).last_hidden_state[0]
    torch.testing.assert_close(states.states, expected, atol=1e-4, rtol=0)
