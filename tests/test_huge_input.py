"""A 2,000-turn dialogue that holds a 100,000-character turn, through both models."""

import weakref

import pyarrow.parquet as pq
import pytest
import torch
from tests.kinet.world import settings, turns_table, world
from tests.lstm.world import make_project, run_stage
from tests.pipeline.project import Project
from torch.overrides import TorchFunctionMode

from emotrace import Recognizer
from emotrace.common.files import read_json
from emotrace.common.turns import SPLITS
from emotrace.features.kinet.split import write_features
from emotrace.kinet.fit import fit
from emotrace.kinet.storage import Sources


class TensorBytes(TorchFunctionMode):
    """The most bytes that tensors held at once. Unlike a process's size, it is repeatable."""

    def __init__(self):
        super().__init__()
        self.seen, self.held, self.peak = weakref.WeakSet(), 0, 0

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **(keywords or {}))
        for value in result if isinstance(result, tuple) else [result]:
            plain = torch.is_tensor(value) and value.layout == torch.strided
            if plain and (storage := value.untyped_storage()) not in self.seen:
                self.seen.add(storage)
                self.add(storage.nbytes())
                weakref.finalize(storage, self.add, -storage.nbytes())
        return result

    def add(self, size):
        self.held += size
        self.peak = max(self.peak, self.held)


def train_kinet(folder, table):
    tiny = world("bert")
    coverage = write_features(table, tiny.segmenter, tiny.graph, tiny.phrases, folder / "turns")
    assert coverage["cut_turns"] == 1
    sources = Sources(**vars(tiny.sources) | dict.fromkeys(("train", "dev"), folder / "turns"))
    fit(settings(epochs=1), sources, folder / "model")
    return folder / "model"


def train_lstm(folder, table):
    make_project(folder)
    Project(folder).set_params({"corpus.sample.lstm.epochs": 1, "corpus.sample.lstm.batch": 128})
    for split in SPLITS:
        pq.write_table(table, folder / f"data/corpora/sample/{split}.parquet")
    run_stage(folder, "lm_tokens")
    run_stage(folder, "lstm_features", "sample")
    run_stage(folder, "pretrain_lm", "forward")
    run_stage(folder, "finetune_lm", "sample", "forward")
    run_stage(folder, "train_lstm", "sample", "F", 1)
    run_stage(folder, "score_lstm", "sample", "F", 1)
    scored = read_json(folder / "data/predictions/lstm/sample/F/seed1/run.json")
    assert scored["extras"]["test"]["cut_turns"] == 1
    return folder / "models/lstm/sample/F/seed1"


@pytest.mark.parametrize("train", [train_kinet, train_lstm])
def test_twice_the_dialogue_and_turn_need_no_more_memory(train, tmp_path):
    def peak(turns, characters):
        dialogue = [("A", "so happy today", "joy"), ("B", "i am sad", "sadness")] * (turns // 2)
        dialogue[1] = ("B", ("wonderful terrible " * characters)[:characters], "sadness")
        folder = tmp_path / str(turns)
        folder.mkdir()
        with TensorBytes() as memory:
            recognizer = Recognizer.load(train(folder, turns_table([dialogue])))
            with pytest.warns(UserWarning, match="1 long turn"):
                [results] = recognizer.predict([[turn[:2] for turn in dialogue]])
        assert len(results) == turns
        return memory.peak

    assert peak(2_000, 100_000) < 1.3 * peak(1_000, 50_000)
