import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from tests.kinet.world import settings, world

from emotrace import EmotraceError, Recognizer, recognizer
from emotrace.kinet.assess import assess, changed_by_shuffled_graph
from emotrace.kinet.fit import fit
from emotrace.kinet.storage import load_model, read_split


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("kinet") / "model"
    fit(settings(epochs=12), world("bert").sources, path)
    return path


@pytest.fixture(scope="module")
def loaded(folder):
    return Recognizer.load(folder)


def dev_dialogues():
    return [[turn[:2] for turn in dialogue] for dialogue in world("bert").dialogues["dev"]]


def matrix(results):
    return np.array([list(r.probabilities.values()) for dialogue in results for r in dialogue])


def test_it_learns_the_cue_words_and_their_intensity(folder, loaded):
    model = load_model(folder, loaded.manifest, torch.device("cpu"))
    dev = read_split(world("bert").sources.dev, loaded.labels, model.config.moods)
    probabilities, extras = assess(model, dev, loaded.manifest.temperature)
    assert (probabilities.argmax(1) == dev.label)[dev.label >= 0].mean() > 0.8
    assert extras["spip_error"] < extras["spip_error_of_mean"] / 2
    np.testing.assert_allclose(matrix(loaded.predict(dev_dialogues())), probabilities, atol=1e-5)
    assert changed_by_shuffled_graph(model, dev, np.roll(probabilities, 1, axis=1)) > 50


def test_streams_in_threads_and_short_runs_equal_predict(loaded, monkeypatch):
    def stream(dialogue):
        live = loaded.stream()
        return [live.add(*turn) for turn in dialogue]

    expected = matrix(loaded.predict(dev_dialogues()))
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(matrix(pool.map(stream, dev_dialogues())), expected, atol=1e-5)
    monkeypatch.setattr(recognizer, "TURNS_AT_ONCE", 5)
    np.testing.assert_allclose(matrix(loaded.predict(dev_dialogues())), expected, atol=1e-5)


def test_bf16_is_close(folder, loaded):
    fast = Recognizer.load(folder, precision="bf16").predict(dev_dialogues(), explain=True)
    assert 0 < np.abs(matrix(fast) - matrix(loaded.predict(dev_dialogues()))).mean() < 0.02


def test_explanations_point_into_the_text(loaded):
    [[_, result]] = loaded.predict([[("A", "rain"), ("B", "  My PUPPY is happy")]], explain=True)
    words = {word["text"]: word for word in result.explanation["words"]}
    assert (words["PUPPY"]["start"], words["PUPPY"]["end"]) == (5, 10)
    concepts = words["PUPPY"]["concepts"]
    assert {concept["concept"] for concept in concepts} == {"dog", "joy", "pet"}
    assert sum(concept["attention"] for concept in concepts) == pytest.approx(1, abs=1e-3)
    phrases = {phrase["text"]: phrase for phrase in result.explanation["phrases"]}
    assert phrases.keys() == {"PUPPY", "happy"}
    assert phrases["happy"]["polarity"] > 0 and phrases["happy"]["senticnet"] == 0.9


def test_huge_and_empty_input(loaded):
    assert loaded.predict([]) == [] and loaded.predict([[]]) == [[]]
    with pytest.warns(UserWarning, match="2 long turn"):
        [results] = loaded.predict([[("A", "!" * 100_000), ("B", "sad " * 25_000), ("A", "")]])
    assert [sum(result.probabilities.values()) for result in results] == pytest.approx([1] * 3)


@pytest.mark.parametrize("bad", [[("A", "hi")], [["hi"]], [[("A", None)]], [[("A", "\ud83d")]]])
def test_malformed_dialogues_are_refused(loaded, bad):
    with pytest.raises(EmotraceError, match=r"turn|pairs"):
        loaded.predict(bad)


@pytest.mark.parametrize("name", ["weights.safetensors", "graph.parquet", "model.json"])
def test_a_damaged_file_is_refused_by_name(folder, tmp_path, name):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:-9])
    with pytest.raises(EmotraceError, match=f"{name} is .*damaged"):
        Recognizer.load(copy)


def test_a_newer_format_is_refused(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "model.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(EmotraceError, match=r"format 2.*upgrade"):
        Recognizer.load(copy)


def test_class_offsets_reach_the_stored_model(tmp_path, monkeypatch, loaded):
    offsets = np.array([1.0, 0.0, -1.0])
    monkeypatch.setattr("emotrace.kinet.fit.fit_offsets", lambda *_: offsets)
    fit(settings(epochs=12, class_offsets=True), world("bert").sources, tmp_path / "model")

    def logits(model):
        values = np.log(matrix(model.predict(dev_dialogues()))) * model.manifest.temperature
        return values - values.mean(1, keepdims=True)

    expected = logits(loaded) + offsets * loaded.manifest.temperature
    np.testing.assert_allclose(logits(Recognizer.load(tmp_path / "model")), expected, atol=1e-3)
