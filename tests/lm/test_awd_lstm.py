import pytest
import torch
from tests.lstm.world import regularisation

from emotrace.lm.awd_lstm import AWDLSTM, NO_DROPOUT, Shape, activation_penalty, locked_dropout

SHAPE = Shape(words=20, embedding=4, hidden=6, layers=3)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def plain_lstm(layer, inputs):
    hidden = cell = torch.zeros(inputs.shape[1], layer.width)
    outputs = []
    for step in inputs:
        gates = step @ layer.weight_ih.T + layer.bias_ih + hidden @ layer.weight_hh.T
        enter, keep, new, show = (gates + layer.bias_hh).chunk(4, -1)
        cell = keep.sigmoid() * cell + enter.sigmoid() * new.tanh()
        hidden = show.sigmoid() * cell.tanh()
        outputs.append(hidden)
    return torch.stack(outputs)


def only(name):
    return AWDLSTM(SHAPE, NO_DROPOUT.model_copy(update={name: 0.5}))


def test_states_and_gradients_equal_the_plain_equations():
    model, ids = AWDLSTM(SHAPE), torch.randint(20, (7, 3))
    expected = model.embedding[ids]
    for layer in model.layers:
        expected = plain_lstm(layer, expected)
    states, _ = model(ids)
    assert [layer.width for layer in model.layers] == [6, 6, 4]
    torch.testing.assert_close(states, expected)
    gradients = [torch.autograd.grad(x.sum(), list(model.parameters())) for x in (states, expected)]
    torch.testing.assert_close(*gradients)


def test_a_carried_state_continues_the_text_and_is_detached():
    model, ids = AWDLSTM(SHAPE), torch.randint(20, (8, 2))
    _, state = model(ids[:5])
    assert not any(part.requires_grad for layer in state for part in layer)
    torch.testing.assert_close(model(ids[5:], state)[0], model(ids)[0][5:])


@pytest.mark.parametrize("name", ["input", "weight", "embedding", "hidden"])
def test_each_dropout_acts_in_training_only(name):
    model, ids = only(name), torch.randint(20, (6, 4))
    assert not torch.equal(model(ids)[0], model(ids)[0])
    assert torch.equal(model.eval()(ids)[0], model(ids)[0])


def test_a_locked_mask_is_the_same_at_every_position():
    masked = locked_dropout(torch.ones(5, 30, 8), 0.5, True)
    assert (masked == masked[0]).all() and set(masked.unique().tolist()) == {0, 2}
    assert not (masked[0] == masked[0, 0]).all()


def test_weight_drop_removes_recurrent_weights_for_a_whole_window():
    model = only("weight")
    model(torch.randint(20, (9, 4)))[0].sum().backward()
    for layer in model.layers:
        assert 0.3 < (layer.weight_hh.grad == 0).float().mean() < 0.7
        assert (layer.weight_ih.grad != 0).all()


def test_embedding_dropout_removes_every_use_of_a_word():
    model = only("embedding")
    model(torch.arange(20).repeat(6, 1))[0].sum().backward()
    assert set((model.embedding.grad == 0).sum(1).tolist()) == {0, SHAPE.embedding}


def test_ar_and_tar_follow_their_formula_and_skip_padding():
    states, settings = torch.randn(5, 2, 3), regularisation(ar=2.0, tar=3.0)
    expected = 2 * (states**2).mean() + 3 * ((states[1:] - states[:-1]) ** 2).mean()
    torch.testing.assert_close(activation_penalty(states, settings), expected)
    padded, real = torch.cat([states, torch.randn(2, 2, 3)]), torch.arange(7)[:, None] < 5
    torch.testing.assert_close(activation_penalty(padded, settings, real.expand(7, 2)), expected)


def test_autocast_reaches_the_lstm_kernel():
    model, ids = AWDLSTM(SHAPE), torch.randint(20, (5, 2))
    with torch.autocast("cpu", torch.bfloat16):
        states, _ = model(ids)
    assert states.dtype == torch.bfloat16
    torch.testing.assert_close(states.float(), model(ids)[0], atol=0.02, rtol=0)
