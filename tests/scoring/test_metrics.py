import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from emotrace.params import Metric
from emotrace.scoring.metrics import calibration_error, confusion_matrix, f1_score, score

LABELS = ["anger", "fear", "joy", "neutral"]
CLASS = st.integers(0, len(LABELS) - 1)


@given(
    pairs=st.lists(st.tuples(CLASS, CLASS), min_size=1, max_size=30),
    average=st.sampled_from(["weighted", "macro", "micro"]),
    without=st.sampled_from([[], ["neutral"], ["anger", "joy"]]),
)
def test_f1_equals_scikit_learn_also_with_absent_classes(pairs, average, without):
    gold, predicted = np.array(pairs).T
    scored = [number for number in np.unique(pairs) if LABELS[number] not in without]
    expected = 0
    if scored:
        expected = reference.f1_score(
            gold, predicted, labels=scored, average=average, zero_division=0
        )
    confusion = confusion_matrix(gold, predicted, len(LABELS))
    ours = f1_score(confusion, LABELS, Metric(average=average, without=without))
    assert ours == pytest.approx(100 * expected)


def test_f1_of_a_stack_is_the_f1_of_each_matrix():
    stack = np.random.default_rng(0).integers(9, size=(2, 3, 4, 4))
    metric = Metric(average="macro", without=["fear"])
    each = [[f1_score(matrix, LABELS, metric) for matrix in row] for row in stack]
    np.testing.assert_allclose(f1_score(stack, LABELS, metric), each)


def test_confusion_accuracy_and_loss_equal_scikit_learn():
    random = np.random.default_rng(0)
    gold, probabilities = random.integers(4, size=200), random.dirichlet(np.ones(4), 200)
    predicted = probabilities.argmax(-1)
    scores = score(gold, probabilities, LABELS, Metric(average="weighted", without=[]))
    assert scores["accuracy"] == pytest.approx(100 * reference.accuracy_score(gold, predicted))
    assert scores["loss"] == pytest.approx(reference.log_loss(gold, probabilities))
    expected = reference.confusion_matrix(gold, predicted)
    np.testing.assert_array_equal(confusion_matrix(gold, predicted, 4), expected)


def test_calibration_error_equals_a_loop_over_bins():
    random = np.random.default_rng(0)
    gold, probabilities = random.integers(4, size=300), random.dirichlet(np.full(4, 0.4), 300)
    probabilities[0] = [0, 0, 0, 1]
    confidence, right = probabilities.max(-1), probabilities.argmax(-1) == gold
    expected = 0
    for number in range(15):
        inside = (confidence > number / 15) & (confidence <= (number + 1) / 15)
        if inside.any():
            expected += inside.mean() * abs(confidence[inside].mean() - right[inside].mean())
    assert calibration_error(gold, probabilities) == pytest.approx(100 * expected)
