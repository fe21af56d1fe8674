import numpy as np
import pytest
from sklearn.metrics import f1_score

from emotrace.params import Metric
from emotrace.training.offsets import fit_offsets

LABELS = ["common", "rare", "rarer"]
PRIORS = np.array([0.8, 0.14, 0.06])


def exact_posteriors(count, seed):
    """Logits that log loss cannot better, for classes that overlap."""
    random = np.random.default_rng(seed)
    gold = random.choice(3, count, p=PRIORS)
    return np.eye(3)[gold] + random.normal(size=(count, 3)) + np.log(PRIORS), gold


@pytest.mark.parametrize(("average", "without"), [("macro", []), ("micro", ["common"])])
def test_offsets_raise_the_metric_on_other_turns(average, without):
    metric = Metric(average=average, without=without)
    offsets = fit_offsets(*exact_posteriors(2000, seed=0), LABELS, metric)
    logits, gold = exact_posteriors(20_000, seed=1)
    scored = [number for number, label in enumerate(LABELS) if label not in without]
    before, after = (
        f1_score(gold, values.argmax(1), labels=scored, average=average)
        for values in (logits, logits + offsets)
    )
    assert after > before + 0.04


def test_a_few_turns_move_them_less_than_many():
    metric = Metric(average="macro", without=[])
    few, many = (fit_offsets(*exact_posteriors(n, seed=0), LABELS, metric) for n in (20, 2000))
    assert np.ptp(few) < np.ptp(many) / 2


def test_certain_answers_and_absent_classes_get_no_offsets():
    gold = np.array([0, 0, 1])
    metric = Metric(average="weighted", without=[])
    assert not fit_offsets(1000 * np.eye(3)[gold], gold, LABELS, metric).any()
