"""The six stages on a tiny project, and Recognizer on the model that they write."""

import pickle
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.lstm.world import CUES, interrupt, make_project, run_stage

from emotrace import Recognizer
from emotrace.common.errors import EmotraceError
from emotrace.common.files import read_json, sha256_of, write_json
from emotrace.lstm.task import Classifying

pytestmark = pytest.mark.filterwarnings("ignore:.*long turn")
MODEL, RUN = "models/lstm/sample/{}/seed1", "data/predictions/lstm/sample/A/seed1"
BATCHES_PER_HALF = 6 * 11


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lstm")
    make_project(folder)
    run_stage(folder, "lm_tokens")
    run_stage(folder, "lstm_features", "sample")
    for direction in ("forward", "backward"):
        run_stage(folder, "pretrain_lm", direction)
        run_stage(folder, "finetune_lm", "sample", direction)
    run_stage(folder, "train_lstm", "sample", "A", 1)
    lexicon = "".join(f"{word}\t{label}\t1\r\n" for label, word in CUES.items())
    (folder / "inputs/emolex/words.txt").write_text(lexicon)
    run_stage(folder, "score_lstm", "sample", "A", 1)
    return folder


@pytest.fixture
def project(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "project")


@pytest.fixture(scope="module")
def recognizer(trained):
    return Recognizer.load(trained / MODEL.format("A"))


@pytest.fixture(scope="module")
def turns(trained):
    return pq.read_table(trained / "data/corpora/sample/test.parquet").to_pylist()


@pytest.fixture(scope="module")
def dialogues(turns):
    groups = groupby(turns, lambda row: row["dialogue"])
    return [[(row["speaker"], row["text"]) for row in rows] for _, rows in groups]


def hashes(project, variant):
    return {file.name: sha256_of(file) for file in (project / MODEL.format(variant)).iterdir()}


def matrix(dialogues):
    return np.array([list(turn.probabilities.values()) for each in dialogues for turn in each])


def test_it_learns_and_reports(trained):
    predictions = pq.read_table(trained / RUN / "test.parquet").to_pylist()
    assert np.mean([row["label"] == row["prediction"] for row in predictions]) > 0.8
    run = read_json(trained / RUN / "run.json")
    assert run["labels"] == list(CUES) and list(run["curves"]) == ["forward", "backward"]
    extras = run["extras"]["test"]
    assert extras["cut_turns"] == 1 and len(extras) == 1 + 3 * 3


def test_the_lexicon_table_counts_the_explained_words(project, recognizer, turns, dialogues):
    results = [turn for each in recognizer.predict(dialogues, explain=True) for turn in each]
    tops = [
        max(result.explanation["attended"], key=lambda word: word["attention"])["text"]
        for result, row in zip(results, turns, strict=True)
        if row["label"] == "anger" and "WELL" not in row["text"]
    ]
    # Which word so small a model attends to varies by machine, so the lexicon follows the model.
    [(word, count)] = Counter(filter(str.isalpha, tops)).most_common(1)
    (project / "inputs/emolex/words.txt").write_text(f"{word}\tsadness\t1\nabsent\tjoy\t1\n")
    run_stage(project, "score_lstm", "sample", "A", 1)
    extras = read_json(project / RUN / "run.json")["extras"]["test"]
    angry = sum(row["label"] == "anger" for row in turns)
    assert extras["lexicon_anger_sadness"] >= 100 * count / angry - 0.01
    assert extras["lexicon_anger_joy"] == 0


def test_f_and_a_share_their_forward_half_in_either_order(project, monkeypatch):
    a = hashes(project, "A")
    with monkeypatch.context() as patched:
        patched.delattr(Classifying, "losses")
        run_stage(project, "train_lstm", "sample", "F", 1)
    copied = hashes(project, "F")
    assert copied["forward.safetensors"] == a["forward.safetensors"]
    assert "backward.safetensors" not in copied
    (project / MODEL.format("A") / "forward.safetensors").write_bytes(b"damaged")
    run_stage(project, "train_lstm", "sample", "F", 1)
    assert hashes(project, "F") == copied
    run_stage(project, "train_lstm", "sample", "A", 1)
    assert hashes(project, "A") == a


def test_a_half_trained_with_other_params_is_not_shared(project):
    params = project / "params.yaml"
    params.write_text(params.read_text().replace("rate: 0.03", "rate: 0.02"))
    run_stage(project, "train_lstm", "sample", "F", 1)
    assert len({hashes(project, name)["forward.safetensors"] for name in "AF"}) == 2


def test_an_interrupted_run_keeps_its_forward_half(project, monkeypatch, capsys):
    unbroken = hashes(project, "A")
    shutil.rmtree(project / "models")
    shutil.rmtree(project / "data/features/lstm/sample/test")
    with interrupt(monkeypatch, Classifying, at=BATCHES_PER_HALF + 15):
        run_stage(project, "train_lstm", "sample", "A", 1)
    capsys.readouterr()
    run_stage(project, "train_lstm", "sample", "A", 1)
    log = capsys.readouterr().err
    assert "forward: epoch" not in log and "backward: resuming at step 14" in log
    assert hashes(project, "A") == unbroken
    assert not list(project.glob(".emotrace/**/*.safetensors"))


def test_recognizer_equals_the_score_stage(trained, recognizer, turns, dialogues):
    scored = pq.read_table(trained / RUN / "test.parquet", columns=[f"p_{x}" for x in CUES])
    labelled = [row["label"] is not None for row in turns]
    with pytest.warns(UserWarning, match="1 long turn"):
        predicted = matrix(recognizer.predict(dialogues))[labelled]
    np.testing.assert_allclose(predicted, np.column_stack(scored.columns), atol=1e-4)


def test_streams_on_threads_equal_predict(recognizer, dialogues):
    def streamed(dialogue):
        stream = recognizer.stream()
        return [stream.add(*turn) for turn in dialogue]

    with ThreadPoolExecutor(4) as pool:
        results = matrix(pool.map(streamed, dialogues))
    np.testing.assert_allclose(results, matrix(recognizer.predict(dialogues)), atol=1e-4)


def test_a_long_dialogue_keeps_a_bounded_state(recognizer):
    dialogue = [(f"s{n % 70:02}", "so gloomy today") for n in range(2100)]
    stream, sizes = recognizer.stream(), []
    for turn in dialogue[:100]:
        last = stream.add(*turn)
        sizes.append(len(pickle.dumps(stream._state)))
    assert sizes[-1] == sizes[60]
    results = recognizer.predict([dialogue])[0]
    np.testing.assert_allclose(matrix([results[99:]]), matrix([[last] * 2001]), atol=1e-4)


def test_bf16_is_close(trained, recognizer, dialogues):
    rough = Recognizer.load(trained / MODEL.format("A"), precision="bf16").predict(dialogues)
    assert 0 < np.abs(matrix(rough) - matrix(recognizer.predict(dialogues))).max() < 0.1


@given(st.text() | st.sampled_from(["WELL sooooo &lt;3", "no no no no", "İ &amp;amp; &#1;"]))
def test_explanations_point_into_the_text(recognizer, text):
    words = recognizer.stream().add("a", text, explain=True).explanation["attended"]
    assert all(word["text"] == text[word["start"] : word["end"]] for word in words)
    edges = [word[edge] for word in words for edge in ("start", "end")]
    assert edges == sorted(edges)
    assert sum(word["attention"] for word in words) == pytest.approx(bool(words) * 1.0, abs=1e-5)


def test_a_config_that_does_not_fit_the_weights_is_refused(project):
    folder = project / MODEL.format("A")
    manifest = read_json(folder / "model.json")
    manifest["config"]["shape"]["hidden"] = 17
    write_json(folder / "model.json", manifest)
    with pytest.raises(EmotraceError, match=r"seed1/model\.json is edited or damaged"):
        Recognizer.load(folder)


def test_an_archive_beside_a_text_is_refused(project):
    (project / "data/downloads/lm/train").write_text("some text")
    with pytest.raises(EmotraceError, match=r"lm\.files must hold"):
        run_stage(project, "lm_tokens")
