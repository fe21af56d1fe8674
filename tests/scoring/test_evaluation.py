import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
from sklearn import metrics as reference
from tests.conftest import REPOSITORY
from tests.scoring.invented import LABELS, evaluate, invent_runs

from emotrace.common.files import read_json

EVALUATION = "data/evaluation/kinet"


def scored(root, split, leave_out=()):
    """Gold and predicted labels for each seed of the variant `full`."""
    for seed in (1, 2, 3):
        path = root / f"data/predictions/kinet/sample/full/seed{seed}/{split}.parquet"
        rows = [row for row in pq.read_table(path).to_pylist() if row["dialogue"] not in leave_out]
        yield [row["label"] for row in rows], [row["prediction"] for row in rows]


def contents(root):
    files = [*(root / EVALUATION).iterdir(), root / "metrics/kinet.json"]
    return {file.name: file.read_bytes() for file in files}


def test_metrics_are_scikit_learns_over_seeds(tmp_path):
    repeated = [f"test-{number}" for number in range(15)]
    metric = {"average": "micro", "without": ["neutral"]}
    invent_runs(tmp_path, "kinet", {"full": 1, "no_spip": 0}, metric=metric, repeated=repeated)
    metrics = evaluate(tmp_path, "kinet")["sample"]["full"]

    def f1(*selection):
        options = {"labels": ["anger", "joy"], "average": "micro"}
        return [100 * reference.f1_score(*one, **options) for one in scored(tmp_path, *selection)]

    for split in ("dev", "test"):
        assert metrics[split]["f1"] == pytest.approx(np.mean(f1(split)), abs=0.005)
        assert metrics[split]["f1_sd"] == pytest.approx(np.std(f1(split), ddof=1), abs=0.005)
        assert metrics[split]["f1_seed2"] == pytest.approx(f1(split)[1], abs=0.005)
        assert metrics[split]["cut_turns"] == 2
    assert metrics["test"]["f1_unseen"] == pytest.approx(np.mean(f1("test", repeated)), abs=0.005)
    assert "f1_unseen" not in metrics["dev"]


def test_one_seed_on_dev_gives_a_short_list(tmp_path):
    invent_runs(tmp_path, "kinet", {"full": 1}, seeds=[7], splits=["dev"])
    (split, metrics), *others = evaluate(tmp_path, "kinet")["sample"]["full"].items()
    assert (split, others, metrics["f1_sd"]) == ("dev", [], 0)
    assert list(metrics) == ["f1", "f1_sd", "loss", "accuracy", "calibration_error", "cut_turns"]


def test_class_scores_and_confusion_are_scikit_learns(tmp_path):
    invent_runs(tmp_path, "kinet", {"full": 1})
    evaluate(tmp_path, "kinet")
    seeds = list(scored(tmp_path, "dev"))
    expected = np.mean(
        [reference.precision_recall_fscore_support(*one, average=None) for one in seeds], axis=0
    )
    rows = read_json(tmp_path / EVALUATION / "classes.json")[: len(LABELS)]
    ours = [[row[name] for row in rows] for name in ("precision", "recall", "f1", "turns")]
    np.testing.assert_allclose(ours, expected * [[100], [100], [100], [1]], atol=0.006)
    expected = np.mean([reference.confusion_matrix(*one, normalize="true") for one in seeds], 0)
    cells = read_json(tmp_path / EVALUATION / "confusion.json")[: len(LABELS) ** 2]
    np.testing.assert_allclose([c["percent"] for c in cells], 100 * expected.ravel(), atol=0.006)
    assert (cells[1]["label"], cells[1]["prediction"]) == ("anger", "joy")


def test_all_predictions_are_in_one_file_without_text(tmp_path):
    invent_runs(tmp_path, "kinet", {"full": 1, "no_spip": 0}, corpora=["sample", "meld"])
    evaluate(tmp_path, "kinet")
    table = pq.read_table(tmp_path / EVALUATION / "predictions.parquet")
    assert len(table) == 2 * 2 * 3 * 2 * 120
    assert "text" not in table.column_names
    assert all(
        LABELS[np.argmax(row["probabilities"])] == row["prediction"] for row in table.to_pylist()
    )


def test_removed_runs_leave_nothing_behind(tmp_path):
    invent_runs(tmp_path / "used", "kinet", {"full": 1, "no_spip": 0}, corpora=["sample", "meld"])
    evaluate(tmp_path / "used", "kinet")
    for root in (tmp_path / "used", tmp_path / "clean"):
        invent_runs(root, "kinet", {"full": 1}, seeds=[1, 2])
        evaluate(root, "kinet")
    assert contents(tmp_path / "used") == contents(tmp_path / "clean")


def test_a_label_cannot_close_the_script_of_dvc_plots(tmp_path):
    invent_runs(tmp_path, "kinet", {"full": 1}, labels=["</script>", "joy"])
    evaluate(tmp_path, "kinet")
    assert b"<" not in contents(tmp_path)["confusion.json"]


def test_the_stage_gives_empty_outputs_for_a_model_that_is_off(tmp_path):
    invent_runs(tmp_path, "kinet", {})
    command = [sys.executable, REPOSITORY / "stages/evaluate.py", "kinet"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert read_json(tmp_path / "metrics/kinet.json") == {}
    assert read_json(tmp_path / "models/kinet.json") == []
    assert read_json(tmp_path / EVALUATION / "curves.json") == []
