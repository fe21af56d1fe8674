import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from emotrace.comparison import bootstrap
from emotrace.comparison.bootstrap import difference, holm, resample_dialogues
from emotrace.comparison.systems import System
from emotrace.params import Metric

LABELS = ["anger", "joy", "neutral"]


def invent_pair(random, seeds, other_seeds=None, seed_noise=0.0, gain=0.0, dialogues=60):
    """Two systems whose mistakes cluster by dialogue. With no `gain` they are equally good."""
    dialogue = np.repeat(np.arange(dialogues), random.integers(1, 12, dialogues))
    gold = random.integers(3, size=len(dialogue))
    turns = pa.table({"dialogue": dialogue.astype(str), "label": np.array(LABELS)[gold]})
    ease = random.normal(0.6, 0.1, dialogues)
    metric = Metric(average="weighted", without=[])

    def system(seeds, gain):
        skill = gain + ease + random.normal(0, 0.15, dialogues)
        chance = skill[dialogue] + random.normal(0, seed_noise, (len(seeds), 1))
        wrong = (gold + random.integers(1, 3, chance.shape)) % 3
        predicted = np.where(random.random(chance.shape) < chance, gold, wrong)
        return System("", "kinet", "c", "v", "dev", LABELS, metric, seeds, turns, predicted)

    return system(seeds, gain), system(other_seeds or seeds, 0)


def compare(system, baseline, draws=500):
    ours, theirs = resample_dialogues([system, baseline], draws)
    return difference(system, baseline, ours - theirs)


def false_positive_rate(trials, **world):
    random = np.random.default_rng(0)
    return np.mean([compare(*invent_pair(random, **world)).p < 0.05 for _ in range(trials)])


def test_resampling_equals_scikit_learn_on_copied_dialogues(monkeypatch):
    monkeypatch.setattr(bootstrap, "NUMBERS_AT_ONCE", 8 * 60)
    systems = invent_pair(np.random.default_rng(0), [1, 2])
    draws = np.random.default_rng(0).integers(60, size=(20, 60))
    for system, ours in zip(systems, resample_dialogues(systems, 20), strict=True):
        expected = []
        for drawn in draws:
            rows = np.concatenate([np.flatnonzero(system.dialogue == one) for one in drawn])
            gold = system.gold[rows]
            seeds = [f1_score(gold, one[rows], average="weighted") for one in system.predicted]
            expected.append(100 * np.mean(seeds))
        np.testing.assert_allclose(ours, expected)


def test_with_one_seed_the_interval_is_the_percentiles_of_the_resampled_gap():
    system, baseline = invent_pair(np.random.default_rng(0), [1])
    gap = difference(system, baseline, np.linspace(-1, 9, 1001))
    assert (gap.low, gap.high, gap.p) == pytest.approx((-0.75, 8.75, 0.2), abs=0.005)


def test_without_dialogue_noise_the_interval_is_close_to_students():
    system, baseline = invent_pair(np.random.default_rng(0), [1, 2, 3, 4, 5], seed_noise=0.05)
    gaps = system.f1 - baseline.f1
    gap = difference(system, baseline, np.full(20_000, gaps.mean()))
    t_of_4_degrees = 2.776
    half_width = t_of_4_degrees * gaps.std(ddof=1) / np.sqrt(5)
    assert (gap.high - gap.low) / 2 == pytest.approx(half_width, rel=0.05)


@pytest.mark.parametrize(
    "world",
    [
        {"seeds": [1]},
        {"seeds": [1, 2], "seed_noise": 0.08},
        {"seeds": [1, 2, 3], "seed_noise": 0.08},
        {"seeds": [1, 2, 3], "other_seeds": [4, 5], "seed_noise": 0.08},
    ],
)
def test_equally_good_systems_rarely_differ(world):
    # Two standard errors above 5%, for this many trials.
    assert false_positive_rate(200, **world) <= 0.08


def test_a_real_gain_is_found_the_same_way_every_time():
    pair = invent_pair(np.random.default_rng(0), [1, 2, 3], gain=0.2, dialogues=200)
    gap = compare(*pair)
    assert gap.p < 0.05
    assert 0 < gap.low < gap.points < gap.high
    assert gap == compare(*pair)


def test_a_system_does_not_differ_from_itself():
    system, _ = invent_pair(np.random.default_rng(0), [1, 2, 3], seed_noise=0.05)
    assert compare(system, system) == bootstrap.Difference(0, 0, 0, 1)


@given(st.lists(st.floats(0.0001, 1), min_size=1, max_size=8))
def test_holm_equals_its_definition(p_values):
    ranked = sorted(p_values)
    expected = [
        min(1, max((len(ranked) - rank) * q for rank, q in enumerate(ranked) if q <= p))
        for p in p_values
    ]
    assert holm(p_values) == pytest.approx(expected)
