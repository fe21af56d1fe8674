import numpy as np
import pytest
import torch
from tests.kinet.world import random_dialogues, world

from emotrace.kinet import encoder as encoder_module
from emotrace.kinet.config import Context
from emotrace.kinet.layout import kind_of_each_head

ARCHITECTURES = ["bert", "roberta", "xlnet"]
NOBODY = np.array([], int)
WINDOW, MEMORY = 2, 13


def each_turn(turns):
    for row in range(len(turns)):
        start = turns.start[row]
        yield row, torch.from_numpy(turns.pieces[start : start + turns.size[row]])


def visible(remembered, turn, speaker, own_size):
    """[heads, keys], a head of each kind, for a memory of (turn, speaker) per piece."""
    rules = [
        [turn - earlier <= WINDOW for earlier, _ in remembered],
        [True for _ in remembered],
        [who == speaker for _, who in remembered],
        [who != speaker for _, who in remembered],
    ]
    return torch.tensor([rule + [True] * own_size for rule in rules])


def xlnet_layer(model, layer, states, past, seen, distances):
    positions = model.relative_positional_encoding(len(states), len(past) + len(states), bsz=1)
    hidden = (~seen).T[None, :, None, :].float().expand(len(states), -1, -1, -1)
    return layer(states[:, None], None, hidden, None, positions, None, past[:, None])[0][:, 0]


def recurrence(model, turns, run_layer):
    """DialogXL, plainly: a turn at a time through transformers' layers. Yields their states."""
    is_xlnet = model.config.model_type == "xlnet"
    layers = model.layer if is_xlnet else model.encoder.layer
    for row, pieces in each_turn(turns):
        turn, speaker = turns.turn[row], turns.speaker[row]
        if turn == 0:
            remembered, memories = [], [torch.zeros(0, 16) for _ in layers]
        seen = visible(remembered, turn, speaker, len(pieces))
        distances = [min(turn - earlier, 7) for earlier, _ in remembered] + [0] * len(pieces)
        states = model.word_embedding(pieces) if is_xlnet else model.embeddings(pieces[None])[0]
        for number, layer in enumerate(layers):
            past = memories[number]
            memories[number] = torch.cat([past, states[1:].detach()])[-MEMORY:]
            states = run_layer(model, layer, states, past, seen, distances)
        remembered = (remembered + [(turn, speaker)] * (len(pieces) - 1))[-MEMORY:]
        yield states


def bert_layer_with(turn_bias):
    def run(model, layer, states, past, seen, distances):
        attention, both = layer.attention.self, torch.cat([past, states])
        query = attention.query(states).view(-1, 4, 4)
        key, value = attention.key(both).view(-1, 4, 4), attention.value(both).view(-1, 4, 4)
        scores = torch.einsum("qhd,khd->hqk", query, key) / 2 + turn_bias[:, None, distances]
        shares = scores.masked_fill(~seen[:, None], -torch.inf).softmax(-1)
        states = layer.attention.output(
            torch.einsum("hqk,khd->qhd", shares, value).flatten(1), states
        )
        return layer.output(layer.intermediate(states), states)

    return run


def encoder_and_layer(architecture):
    encoder = world(architecture).model().encoder
    if architecture == "xlnet":
        return encoder, xlnet_layer
    torch.nn.init.normal_(encoder.turn_bias)
    return encoder, bert_layer_with(encoder.turn_bias.detach())


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_without_context_it_equals_transformers(architecture):
    tiny = world(architecture)
    turns = tiny.turns(random_dialogues(4, seed=3))
    states = tiny.model(context=False).encoder(turns, None, NOBODY).states
    expected = [tiny.reference(pieces[None]).last_hidden_state[0] for _, pieces in each_turn(turns)]
    torch.testing.assert_close(states, torch.cat(expected), atol=1e-5, rtol=0)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("block_size", [1, 20, 5000])
@pytest.mark.parametrize("training", [False, True])
def test_one_pass_equals_the_recurrence(architecture, block_size, training, monkeypatch):
    monkeypatch.setattr(encoder_module, "CPU_BLOCK", block_size)
    turns = world(architecture).turns(random_dialogues(4, seed=4, longest=14))
    encoder, run_layer = encoder_and_layer(architecture)
    expected = torch.cat(list(recurrence(world(architecture).reference, turns, run_layer)))
    states = encoder.train(training)(turns, None, NOBODY).states
    torch.testing.assert_close(states, expected, atol=2e-5, rtol=0)


@pytest.mark.parametrize("architecture", ["bert", "xlnet"])
def test_a_turn_per_step_has_the_gradients_of_the_recurrence(architecture):
    turns = world(architecture).turns(random_dialogues(3, seed=5))
    encoder, run_layer = encoder_and_layer(architecture)
    memory, loss = None, 0
    for position in range(turns.turn.max() + 1):
        step = turns.take(np.flatnonzero(turns.turn == position))
        encoded = encoder.train()(step, memory, step.dialogue)
        memory, loss = encoded.memory, loss + encoded.states.sin().sum()
    ours = torch.autograd.grad(loss, [encoder.words.weight, encoder.layers[1].project.weight])

    reference = world(architecture).reference
    loss = sum(states.sin().sum() for states in recurrence(reference, turns, run_layer))
    if architecture == "xlnet":
        key = reference.layer[1].rel_attn.k
    else:
        key = reference.encoder.layer[1].attention.self.key.weight
    words, key = torch.autograd.grad(loss, [reference.get_input_embeddings().weight, key])
    key = key.flatten(1).T if architecture == "xlnet" else key
    torch.testing.assert_close(ours[0], words, atol=1e-3, rtol=1e-4)
    torch.testing.assert_close(ours[1][16:32], key, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(
    ("shares", "heads", "expected"),
    [
        ((5, 5, 1, 1), 12, [5, 5, 1, 1]),
        ((1, 2, 5, 4), 12, [1, 2, 5, 4]),
        ((5, 5, 1, 1), 16, [7, 6, 2, 1]),
        ((0, 1, 0, 0), 4, [0, 4, 0, 0]),
    ],
)
def test_the_split_of_heads_scales(shares, heads, expected):
    named = dict(zip(("local", "global", "speaker", "listener"), shares, strict=True))
    kinds = kind_of_each_head(Context(window=1, memory=1, heads=named), heads)
    assert np.bincount(kinds, minlength=4).tolist() == expected
