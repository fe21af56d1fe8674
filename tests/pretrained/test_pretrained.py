import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tests.kinet.world import turns_table, world
from tests.tiny_encoders import write_tiny_encoder
from transformers import AutoModel, AutoTokenizer

from emotrace.common.errors import EmotraceError
from emotrace.common.files import read_json, sha256_of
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


def without_a_layer(folder):
    weights = load_file(folder / fetch.WEIGHTS)
    save_file({k: v.clone() for k, v in weights.items() if ".1." not in k}, folder / fetch.WEIGHTS)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (change_config(model_type="gpt2"), "is a gpt2 model"),
        (change_config(hidden_act="relu"), "hidden_act relu"),
        (only_a_pickle, "model.safetensors"),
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
