import numpy as np
import pyarrow as pa
import pytest
import torch
from tests.lstm.world import CPU, interrupt, regularisation
from torch.nn import functional

from emotrace.common.files import write_json
from emotrace.features.lstm.vocabulary import RESERVED
from emotrace.lm import layout, softmax, task
from emotrace.lm.awd_lstm import AWDLSTM, NO_DROPOUT, Shape
from emotrace.lm.folder import LanguageModel
from emotrace.lm.recipes import finetuning_rates, pretrain, transfer
from emotrace.params import LMPretraining, LMShape, LMTraining
from emotrace.training.devices import Worker

SHAPE = Shape(words=40, embedding=4, hidden=6, layers=3)
TEXT = np.random.default_rng(0).integers(40, size=301, dtype=np.int32)


def modelling(sampled_words=0, rows=3):
    torch.manual_seed(0)
    model = AWDLSTM(SHAPE)
    model.embedding.data *= 30
    settings = LMTraining(seed=1, bptt=5, sampled_words=sampled_words)
    return task.LanguageModelling(model, TEXT, TEXT, rows, settings, regularisation())


def plain_loss(model, text):
    ids = torch.tensor(text).long()
    logits = model(ids[:-1, None])[0][:, 0] @ model.embedding.T
    return functional.cross_entropy(logits, ids[1:], reduction="sum").item()


def test_both_layouts_are_the_papers():
    vocabulary = [*RESERVED, *"abcd"]
    turns = pa.table({"turn": [0, 1, 2, 0], "words": [["a", "b"], [], ["c", "?"], ["d"]]})

    def text(direction):
        return " ".join(vocabulary[n] for n in layout.dialogue_text(turns, vocabulary, direction))

    assert text("forward") == "\n xbos xfld 1 a b xfld 2 _empty_ xfld 3 c _unk_ \n xbos xfld 1 d"
    assert text("backward") == "xfld 3 _unk_ c xfld 2 _empty_ xfld 1 b a xfld 1 d"
    assert layout.lay_out([[9, 9], [], [9]], "backward")[1] == [0, 0, 3, 0, 0, 2, 0, 0, 1, 1]


@pytest.mark.parametrize("onednn", sorted({False, torch.backends.mkldnn.is_available()}))
def test_the_dev_loss_is_exact_over_tiles_windows_and_rows(onednn, monkeypatch):
    monkeypatch.setattr(softmax, "PREFER_ONEDNN", onednn)
    monkeypatch.setattr(softmax, "CPU_TILE", 16)
    monkeypatch.setattr(task, "DEV_WINDOW", 7)
    lm = modelling(sampled_words=8)
    lm.dev = TEXT[:300]  # 299 predictions: rows of 150 and 149
    expected = (plain_loss(lm.model, TEXT[:151]) + plain_loss(lm.model, TEXT[150:300])) / 299
    with torch.no_grad():
        scores = lm.validate(CPU)
    assert scores == pytest.approx({"loss": expected, "perplexity": np.exp(expected)}, rel=1e-5)


def test_windows_carry_their_state():
    lm = modelling(rows=1)
    total = 5 * sum(loss.item() for loss in lm.losses(task.Stretch(10, 4), Worker(CPU)))
    assert total == pytest.approx(plain_loss(lm.model, TEXT[10:31]), rel=1e-5)


def test_an_epoch_predicts_every_token(monkeypatch):
    monkeypatch.setattr(task, "WINDOWS_PER_STRETCH", 4)
    lm, targets = modelling(), []
    lm.train = np.arange(len(TEXT))
    lm.window_loss = lambda window, *_: (targets.extend(window[1:].ravel()) or 0, None)
    for batch in lm.batches(np.random.default_rng(1)):
        assert len(list(lm.losses(batch, Worker(CPU)))) == lm.steps(batch)
    assert set(targets) == set(range(len(TEXT))) and len(targets) < len(TEXT) + 3 * 5


@pytest.mark.parametrize("count", [2, 4])
def test_the_workers_losses_add_up(count):
    lm, batch = modelling(), task.Stretch(7, 2)
    parts = zip(*(lm.losses(batch, Worker(CPU, n, count)) for n in range(count)), strict=True)
    totals = [sum(loss for loss in step if loss is not None) for step in parts]
    torch.testing.assert_close(totals, list(lm.losses(batch, Worker(CPU))))


def test_sampled_words_estimate_the_denominator_without_bias():
    torch.manual_seed(0)
    sampler = softmax.WordSampler(10_000 // np.arange(1, 201) ** 2, 20)
    values, targets = np.random.default_rng(0).random(200), np.array([150, 3, 150])
    draws = [sampler.draw(targets) for _ in range(500)]
    assert all((draw.words[draw.targets] == targets).all() for draw in draws)
    estimate = np.mean([values[draw.words] @ np.exp(draw.offsets) for draw in draws])
    assert estimate == pytest.approx(values.sum(), rel=0.02)


def test_the_sampled_loss_is_near_the_exact_one():
    exact, sampled, window = modelling(), modelling(sampled_words=30), TEXT[:12].reshape(6, 2)
    mean = np.mean([sampled.window_loss(window, None, CPU)[0].item() for _ in range(50)])
    assert mean == pytest.approx(exact.window_loss(window, None, CPU)[0].item(), abs=0.03)


def test_known_words_keep_their_vector_and_new_ones_get_the_mean():
    old = AWDLSTM(Shape(3, 4, 6, 2))
    new = transfer(LanguageModel(old, ["a", "b", "c"], []), ["c", "new"], NO_DROPOUT)
    assert torch.equal(new.embedding, torch.stack([old.embedding[2], old.embedding.mean(0)]))
    torch.testing.assert_close(new.layers.state_dict(), old.layers.state_dict())


def test_finetuning_rates_by_layer():
    model = AWDLSTM(SHAPE)
    rates = {weight: rate for group, rate in finetuning_rates(model, 6) for weight in group}
    assert [rates[layer.weight_hh] for layer in model.layers] == [1, 2, 6]
    assert rates[model.embedding] == 3 and len(rates) == len(list(model.parameters()))


@pytest.fixture
def pretrain_on_a_cycle(tmp_path):
    write_json(tmp_path / "vocabulary.json", list("abcdefgh"))
    for split in ("train", "dev"):
        np.tile(np.arange(8, dtype="<i4"), 100).tofile(tmp_path / f"{split}.ids")
    shape = LMShape(embedding=16, hidden=16, layers=1)
    settings = LMTraining(seed=1, bptt=5, sampled_words=4)
    fit = LMPretraining(rate=0.05, epochs=2, batch=4, **vars(regularisation(0.1)))
    return lambda direction, checkpoint=None: pretrain(
        tmp_path, direction, shape, settings, fit, "fp32", checkpoint
    )


@pytest.mark.parametrize(("direction", "step"), [("forward", 1), ("backward", -1)])
def test_each_direction_learns_its_own_next_word(pretrain_on_a_cycle, direction, step):
    encoder = pretrain_on_a_cycle(direction).encoder
    ids = torch.arange(12) * step % 8
    predicted = (encoder(ids[:, None])[0][:, 0] @ encoder.embedding.T).argmax(-1)
    assert torch.equal(predicted[2:-1], ids[3:])


def test_resumed_pretraining_ends_with_the_same_weights(pretrain_on_a_cycle, tmp_path, monkeypatch):
    unbroken, checkpoint = pretrain_on_a_cycle("forward"), tmp_path / "checkpoint"
    with interrupt(monkeypatch, task.LanguageModelling, at=4):
        pretrain_on_a_cycle("forward", checkpoint)
    assert checkpoint.exists()
    resumed = pretrain_on_a_cycle("forward", checkpoint)
    assert resumed.curve == unbroken.curve
    weights = resumed.encoder.state_dict(), unbroken.encoder.state_dict()
    torch.testing.assert_close(*weights, atol=0, rtol=0)
