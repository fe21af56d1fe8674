import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tests.conftest import REPOSITORY
from tests.lstm.world import CPU

from emotrace.common.errors import EmotraceError
from emotrace.lm.awd_lstm import Shape
from emotrace.lstm.classifier import Classifier
from emotrace.lstm.config import VARIANTS, Config, Limits
from emotrace.lstm.ensemble import Ensemble
from emotrace.lstm.examples import LAST, Example, Sequences, make_examples
from emotrace.lstm.lexicon import lexicon_matches, read_lexicon, top_words
from emotrace.lstm.task import Classifying, Split, sampling_chances, unfreezing_phases
from emotrace.params import Fit, load_params
from emotrace.training.devices import Worker

LIMITS = Limits(turn_tokens=3, between_tokens=4, earlier_turns=5)
EXAMPLES = [Example([9, 10], [11], [12, 13, 14], 2), Example([9] * 7, [10] * 5, [15] * 6, 2)]
SETTINGS = load_params(REPOSITORY / "params.yaml").lstm.train


def config(variant="A", pooling="mean"):
    shape = Shape(words=16, embedding=4, hidden=6, layers=3)
    return Config(
        variant=VARIANTS[variant], shape=shape, head_width=5, pooling=pooling, limits=LIMITS
    )


def classifier(*options, seed=0):
    torch.manual_seed(seed)
    model = Classifier(config(*options), classes=3)
    model.encoder.embedding.data *= 30
    if model.variant.attention:
        model.attention.data.normal_(std=30)
    return model.eval()


def run(model, examples, direction="forward"):
    return model(*Sequences.of(examples, direction).batch(np.arange(len(examples)), CPU))


def classifying(count, rows, sampling="none"):
    examples = [Example([], [], [9] * (n % 17), 0) for n in range(count)]
    split = Split(Sequences.of(examples, "forward"), np.arange(count) % 3)
    settings = SETTINGS.model_copy(update={"sampling": sampling})
    return Classifying(classifier().train(), split, split, rows, settings, list("abc"), None)


@given(
    st.lists(st.tuples(st.sampled_from("abcd"), st.lists(st.integers(9, 99), max_size=5))),
    st.integers(0, 12),
)
def test_examples_follow_the_rule_however_the_dialogue_arrives(dialogue, pause):
    expected = []
    for now, (speaker, ids) in enumerate(dialogue):
        window = range(max(0, now - 5), now)
        own = [n for n in window if dialogue[n][0] == speaker][-1:]
        between = [token for n in window if [n] > own for token in dialogue[n][1][:3]]
        first, back = (dialogue[own[0]][1][:3], now - own[0]) if own else ([], 0)
        expected.append((first, between[-4:], ids[:3], back))
    # The dialogue comes twice: the second must not see the first.
    numbers, twice = [*range(len(dialogue))] * 2, dialogue * 2
    turns = pa.table({"turn": numbers, "speaker": [speaker for speaker, _ in twice]})
    ids, pause = [ids for _, ids in twice], min(pause, len(twice))
    head, history = make_examples(turns[:pause], ids[:pause], LIMITS)
    tail, history = make_examples(turns[pause:], ids[pause:], LIMITS, history)
    assert head + tail == expected * 2 and len(history) <= 5


@pytest.mark.parametrize("pooling", ["mean", "sum"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_reads_what_the_paper_says(variant, pooling):
    model = classifier(variant, pooling)
    ids = torch.tensor([2, 3, 4, 5, 9, 10, 4, 6, 11, 4, 7, 12, 13, 14])
    states = model.encoder(ids[:, None])[0][:, 0]

    def pooled(turn, weights):
        if variant == "B":
            return turn.mean(0)
        scored = (turn @ weights).softmax(0)[:, None] * turn
        return scored.mean(0) if pooling == "mean" else scored.sum(0)

    o1, o3 = pooled(states[4:6], model.attention[:, 0]), pooled(states[11:], model.attention[:, 1])
    whole = states[[4, 5, 8, 11, 12, 13]].mean(0)
    parts = {"C": [o1 - o3, whole], "D": [o1 - o3], "E": [o3]}.get(variant, [o1 - o3, o3])
    # The example has a longer batch mate, so this also shows that padding changes nothing.
    torch.testing.assert_close(run(model, EXAMPLES)[1].summary[0], torch.cat(parts))


def test_the_ensemble_averages_probabilities_and_attention():
    halves = {"forward": classifier(seed=1), "backward": classifier(seed=2)}
    verdict = Ensemble(config(), [], halves).judge(EXAMPLES[::-1], with_attention=True)
    (ahead, forward), (back, backward) = (run(m, EXAMPLES, name) for name, m in halves.items())
    expected = (ahead.softmax(-1) + back.softmax(-1)) / 2
    np.testing.assert_allclose(verdict.probabilities(1)[::-1], expected.detach(), atol=1e-6)
    attention = (forward.attention[11:14, 0] + backward.attention[2:5, 0].flip(0)) / 2
    np.testing.assert_allclose(verdict.attention[LAST][1], attention.detach(), atol=1e-6)


def test_measured_batch_norm_equals_one_large_batch():
    head, inputs = classifier().head, torch.randn(50, 8) / 100 + 1
    head.measure(inputs)
    torch.testing.assert_close(head(inputs), head.train()(inputs), atol=1e-4, rtol=0)


def test_layers_are_unfrozen_gradually_at_falling_rates():
    model = classifier()
    phases = unfreezing_phases(model, Fit(rate=16.0, epochs=7, batch=2), rate_decay=2)
    assert [(phase.epochs, len(phase.groups)) for phase in phases] == [(1, 1), (1, 2), (5, 5)]
    assert [phase.schedule(0) for phase in phases] == [1 / 8, 1 / 8, 1 / 32]
    rates = {weight: rate for group, rate in phases[-1].groups for weight in group}
    assert [rates[layer.weight_ih] for layer in model.encoder.layers] == [2, 4, 8]
    assert (rates[model.attention], rates[model.encoder.embedding]) == (16, 1)
    assert len(rates) == len(list(model.parameters()))
    for epochs, groups in ((1, [5]), (2, [2, 5])):
        phases = unfreezing_phases(model, Fit(rate=1.0, epochs=epochs, batch=2), 2)
        assert [len(phase.groups) for phase in phases] == groups


def test_class_sampling():
    train, dev = np.repeat([0, 1], [60, 40]), np.repeat([0, 1], [9, 1])
    assert np.bincount(train, sampling_chances(train, dev, "dev")) == pytest.approx([0.9, 0.1])
    assert sampling_chances(train, dev, "literal")[train == 0].sum() == pytest.approx(54 / 58)
    assert sampling_chances(train, dev[:3], "dev").min() > 0
    assert sampling_chances(train, dev, "none") is None


@pytest.mark.parametrize(("count", "rows"), [(1, 8), (3, 2), (9, 8), (700, 8)])
def test_batches_hold_every_example_and_never_one_row(count, rows):
    task = classifying(count, rows)
    batches = task.batches(np.random.default_rng(0))
    assert sorted(np.concatenate(batches))[-count:] == list(range(count))
    assert all(2 <= len(batch) <= max(rows, 3) for batch in batches)
    if count == 700:
        assert max(np.ptp(task.train.sequences.lengths[batch]) for batch in batches) <= 2


@pytest.mark.parametrize("size", [2, 3, 7])
def test_workers_share_a_batch_without_a_lone_row(size):
    task, batch = classifying(8, 8), np.arange(size)
    parts = [next(task.losses(batch, Worker(CPU, rank, 3))) for rank in range(3)]
    assert sum(part is not None for part in parts) == size // 2
    # With batch norm fixed and no AR or TAR, rows are independent, so the parts add up exactly.
    task.model.eval()
    task.settings = task.settings.model_copy(update={"ar": 0, "tar": 0})
    parts = [next(task.losses(batch, Worker(CPU, rank, 3))) or 0 for rank in range(3)]
    torch.testing.assert_close(sum(parts), next(task.losses(batch, Worker(CPU))))


def test_the_lexicon_table(tmp_path):
    (tmp_path / "README.md").write_text("Where to get it")
    assert read_lexicon(tmp_path) is None
    lines = "\ufeffglad\tjoy\t1\r\n\r\nglad\tanger\t0\r\ncross\tanger\t1\r\ncross\tfear\t1\r\n"
    (tmp_path / "words.txt").write_bytes(lines.encode())
    lexicon = read_lexicon(tmp_path)
    assert lexicon == {"joy": {"glad"}, "sadness": set(), "anger": {"cross"}}
    assert top_words(list("abcdefghijk"), np.arange(10.0)) == {"i", "j"}
    assert top_words(["a", "b"], np.array([0.9, 0.1])) == {"a"}
    table = lexicon_matches([("x", {"glad", "cross"}), ("x", {"glad"})], lexicon)
    assert table == {"lexicon_x_joy": 100, "lexicon_x_sadness": 0, "lexicon_x_anger": 50}


@pytest.mark.parametrize(
    ("content", "fault"),
    [(b"a\tjoy\t1\na,joy,1", "line 2"), (b"PK\x03\x04\xff", "unzip"), (b"", "no word for")],
)
def test_a_bad_lexicon_is_refused(tmp_path, content, fault):
    (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(EmotraceError, match=f"words.txt.*{fault}"):
        read_lexicon(tmp_path)
