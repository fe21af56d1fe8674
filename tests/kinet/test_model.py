import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.kinet.world import PHRASES, random_dialogues, turns_table, world

from emotrace.kinet import model as model_module
from emotrace.kinet.inputs import NOTHING
from emotrace.training.devices import Worker

NOBODY = np.array([], int)
ALONE = Worker(torch.device("cpu"))


def logits_of(model, turns):
    return torch.cat([output.logits for output in model.read(turns)])


def naive_knowledge(model, graph, word, piece):
    embed = model.encoder.words.weight
    neighbours = [row for row in graph if row["word"] == word]
    if not neighbours:
        return embed[sorted({row["piece"] for row in graph})].mean(0)
    scores = [row["weight"] * embed[piece] @ embed[row["piece"]] for row in neighbours]
    alpha = torch.stack(scores).softmax(0)
    return sum(share * embed[row["piece"]] for share, row in zip(alpha, neighbours, strict=True))


def naive_matching(model, u):
    w = model.matching.similarity.weight[0]
    r = torch.stack([torch.stack([w @ torch.cat([j, m, j * m]) for m in u]) for j in u])
    q = r.softmax(1)
    v, v_hat = q @ u, (q @ q.T) @ u
    return model.matching.project(torch.cat([u, v, u - v, u * v, v_hat, u - v_hat], dim=1))


@pytest.mark.parametrize("knowledge", [True, False])
@pytest.mark.parametrize("self_matching", [True, False])
def test_logits_and_gradients_follow_the_equations(knowledge, self_matching):
    tiny, dialogues = world("bert"), random_dialogues(5, seed=6)
    model = tiny.model(knowledge=knowledge, self_matching=self_matching).train()
    turns, graph = tiny.turns(dialogues), tiny.graph.to_pylist()
    states = model.encoder(turns, None, NOBODY).states.split(turns.size.tolist())
    expected = []
    for u, row in zip(
        states, tiny.segmenter(turns_table(dialogues)).turns.to_pylist(), strict=True
    ):
        if knowledge:
            pairs = zip(row["words"], row["pieces"], strict=True)
            u = torch.cat([u, torch.stack([naive_knowledge(model, graph, *p) for p in pairs])], 1)
        projected = naive_matching(model, u) if self_matching else model.matching(u)
        expected.append(model.classify(projected.max(0).values))
    expected, logits = torch.stack(expected), model(turns, None, NOBODY).logits
    torch.testing.assert_close(logits, expected, atol=1e-5, rtol=0)
    weights = [model.encoder.words.weight, *model.matching.parameters()]
    gradients = [torch.autograd.grad(each.sin().sum(), weights) for each in (logits, expected)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("target", ["intensity", "polarity", "moods"])
def test_the_loss_follows_the_equations(target):
    task = world("bert").task(spip=target, epsilon=0.5)
    model = task.model.eval()
    dialogue = [("A", "i lost my keys today", "anger"), ("B", "oh", None), ("A", "happy", "joy")]
    turns = world("bert").turns([dialogue])
    output = model(turns, None, NOBODY)
    h = model.encoder(turns, None, NOBODY).states
    errors = []
    for name, span in (("lost", h[2:3]), ("lost_my_keys_today", h[2:6]), ("happy", h[11:12])):
        _, intensity, positive, moods, _ = next(row for row in PHRASES if row[0] == name)
        score = model.spip.output(model.spip.project(span).max(0).values)
        if target == "intensity":
            errors.append((score.tanh() - intensity) ** 2)
        else:
            truths = (
                [positive] if target == "polarity" else [m in moods for m in model.config.moods]
            )
            errors.append(-torch.where(torch.tensor(truths), score, -score).sigmoid().log())
    log_y = output.logits.log_softmax(1)
    expected = (-(log_y[0, 0] + log_y[2, 1]) / 2 + 0.5 * torch.cat(errors).mean()) / 1.5
    torch.testing.assert_close(task.loss(output, turns), expected)


@pytest.mark.parametrize(("epsilon", "learns"), [(0.0, False), (0.3, True)])
def test_spip_has_a_gradient_only_with_epsilon(epsilon, learns):
    task = world("bert").task(epsilon=epsilon)
    next(task.losses(np.arange(8), ALONE)).backward()
    assert task.model.classify.weight.grad.any()
    for parameter in task.model.spip.parameters():
        assert (parameter.grad is not None and bool(parameter.grad.any())) == learns


@pytest.mark.parametrize("architecture", ["bert", "xlnet"])
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_only_earlier_turns_of_the_same_dialogue_matter(architecture, seed):
    tiny = world(architecture)
    model = tiny.model()
    before, dialogue, ending, after = random_dialogues(4, seed)
    alone = logits_of(model, tiny.turns([dialogue]))
    together = logits_of(model, tiny.turns([before, dialogue + ending, after]))
    torch.testing.assert_close(together[len(before) :][: len(dialogue)], alone, atol=1e-5, rtol=0)


@pytest.mark.parametrize(("context", "matters"), [(True, True), (False, False)])
def test_an_earlier_turn_matters_only_with_context(context, matters):
    tiny = world("bert")
    turns = tiny.turns([[("A", first), ("B", "oh great")] for first in ("a party", "i lost it")])
    logits = logits_of(tiny.model(context=context), turns)
    assert bool((logits[1] - logits[3]).abs().max() > 1e-4) == matters


@pytest.mark.parametrize("architecture", ["roberta", "xlnet"])
@pytest.mark.parametrize("pass_size", [1, 25])
def test_short_passes_equal_one_pass_with_bounded_memory(architecture, pass_size, monkeypatch):
    model, turns = (
        world(architecture).model(),
        world(architecture).turns(random_dialogues(5, 7, 20)),
    )
    expected = model(turns, None, NOBODY).logits
    monkeypatch.setattr(model_module, "CPU_PASS", pass_size)
    outputs = list(model.read(turns))
    torch.testing.assert_close(torch.cat([o.logits for o in outputs]), expected, atol=1e-5, rtol=0)
    assert max(len(o.memory.states[0]) for o in outputs if o.memory) == model.config.context.memory


@pytest.mark.parametrize("turns_per_step", [1, 3, 40])
def test_workers_losses_add_up_at_every_labelled_step(turns_per_step):
    task = world("bert").task(turns_per_step=turns_per_step)
    task.model.train()
    for batch in task.batches(np.random.default_rng(0)):
        whole = list(task.losses(batch, ALONE))
        parts = [list(task.losses(batch, Worker(ALONE.device, rank, 3))) for rank in range(3)]
        assert len(whole) == task.steps(batch)
        for loss, *shares in zip(whole, *parts, strict=True):
            torch.testing.assert_close(sum(share for share in shares if share is not None), loss)


def test_an_epoch_holds_each_dialogue_once():
    task = world("bert").task()
    assert sorted(np.concatenate(task.batches(np.random.default_rng(0)))) == list(range(21))


def test_turns_with_no_knowledge_at_all_train():
    task, turns = (
        world("bert").task(),
        world("bert").turns([[("A", "", "joy"), ("B", "?", "anger")]]),
    )
    assert (turns.words == NOTHING).all()
    task.loss(task.model.train()(turns, None, NOBODY), turns).backward()
    assert task.model.encoder.words.weight.grad.isfinite().all()
