"""Settings and a tiny project, shared by the tests of the language model and the classifier."""

import random
import runpy
import sys
from contextlib import chdir, contextmanager
from itertools import count
from unittest.mock import patch
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from ruamel.yaml import YAML
from tests.conftest import REPOSITORY

from emotrace.common.files import write_json
from emotrace.common.turns import TURNS
from emotrace.params import LSTMDropout, LSTMRegularisation

CPU = torch.device("cpu")
CUES = {"anger": "furious", "joy": "delighted", "sadness": "gloomy"}
FILLER = ["i", "am", "so", "today", "really", "now", "WELL", "!"]
TURN_TOKENS = 12


def regularisation(dropout=0.0, ar=0.0, tar=0.0):
    dropouts = LSTMDropout(**dict.fromkeys(LSTMDropout.model_fields, dropout))
    return LSTMRegularisation(dropout=dropouts, ar=ar, tar=tar, clip=1.0, weight_decay=0.0)


@contextmanager
def interrupt(monkeypatch, task, at):
    """Checkpoint after every batch, and press Ctrl-C as the task's batch number `at` begins."""
    calls, losses = count(1), task.losses

    def failing(*arguments):
        if next(calls) == at:
            raise KeyboardInterrupt
        return losses(*arguments)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setenv("EMOTRACE_CHECKPOINT_SECONDS", "0")
        patched.setattr(task, "losses", failing)
        yield


def invented_turns(split, dialogues):
    """One word of each turn gives its label away. Each dialogue's second turn is context."""
    chance, rows = random.Random(split), []
    for dialogue in range(dialogues):
        for turn in range(5):
            label = chance.choice(list(CUES))
            words = chance.sample([CUES[label], *chance.sample(FILLER, 3)], 4)
            speaker, label = chance.choice("abc"), None if turn == 1 else label
            rows.append((str(dialogue), turn, speaker, " ".join(words), label))
    rows.append(("long", 0, "a", "delighted " + "so?!" * 25_000, "joy"))
    rows.append(("long", 1, "a", "", "joy"))
    return pa.Table.from_pylist([dict(zip(TURNS.names, row, strict=True)) for row in rows], TURNS)


def make_project(folder):
    params = YAML(typ="safe").load(REPOSITORY / "params.yaml")
    params["compute"]["precision"] = "fp32"
    params["lm"]["shape"] = {"embedding": 16, "hidden": 16, "layers": 2}
    params["lm"]["pretrain"]["epochs"] = 1
    params["lstm"]["train"] |= vars(regularisation(0.05)) | {"max_turn_tokens": TURN_TOKENS}
    params["lstm"]["train"] |= {"dropout": vars(regularisation(0.05).dropout), "rate_decay": 1.0}
    params["corpus"]["sample"]["lm"] = {"rate": 0.01, "epochs": 1, "batch": 64}
    params["corpus"]["sample"]["lstm"] = {"rate": 0.03, "epochs": 6, "batch": 16}
    YAML(typ="safe").dump(params, folder / "params.yaml")
    write_json(folder / "data/plan/lstm.json", {"wanted": True})
    for name in ("data/downloads/lm", "data/corpora/sample", "inputs/emolex"):
        (folder / name).mkdir(parents=True)
    with ZipFile(folder / "data/downloads/lm/archive", "w") as archive:
        for split in ("train", "valid", "test"):
            archive.writestr(f"wikitext-103/wiki.{split}.tokens", " I am so <unk> today . \n" * 9)
    for split, dialogues in (("train", 40), ("dev", 10), ("test", 10)):
        turns = invented_turns(split, dialogues)
        pq.write_table(turns, folder / f"data/corpora/sample/{split}.parquet")


def run_stage(folder, name, *arguments):
    """Call a stage's `main` in this process."""
    script = str(REPOSITORY / f"stages/{name}.py")
    with (
        chdir(folder),
        patch.object(sys, "argv", [script]),
        patch.object(sys, "path", [str(REPOSITORY / "stages"), *sys.path]),
    ):
        runpy.run_path(script)["main"](*arguments)
