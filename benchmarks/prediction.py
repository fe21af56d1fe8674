"""Labelling raw text at base size, against transformers encoding each turn with its history."""

import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow.compute as pc
import torch
import typer
from benchmarks.base_model import BaseModel, as_dialogues, encoder_gflop, meld
from benchmarks.harness import precisions, seconds, show
from transformers import AutoTokenizer

from emotrace import Recognizer
from emotrace.params import Metric
from emotrace.scoring.metrics import score
from emotrace.training.devices import best_device

BASELINE = "transformers with history"
TURNS_IN = 30
ON_GPU = torch.cuda.is_available()
BATCH = 64 if ON_GPU else 8


class WithHistory:
    """The usual way: a text per turn, as much history as ours sees, batches sorted by length."""

    def __init__(self, base, memory):
        self.tokenizer = AutoTokenizer.from_pretrained(base.original)
        self.model, self.memory = base.reference.to(best_device()).eval(), memory

    def pieces(self, dialogue):
        *earlier, own = self.tokenizer([text for _, text in dialogue])["input_ids"]
        history = [piece for turn in earlier for piece in turn[1:]][-self.memory :]
        return own[:1] + history + own[1:]

    @torch.no_grad()
    def encode(self, histories):
        inputs = sorted(map(self.pieces, histories), key=len)
        for start in range(0, len(inputs), BATCH):
            batch = self.tokenizer.pad(
                {"input_ids": inputs[start : start + BATCH]}, return_tensors="pt"
            )
            states = self.model(**batch.to(self.model.device)).last_hidden_state
        return states.cpu()


def check_agreement(recognizer, baseline):
    """With history the two are different models. On a dialogue's first turn they must agree."""
    predictor, first = recognizer._predictor, meld("dev").slice(0, 1)
    caught = []
    hook = predictor.model.encoder.register_forward_hook(
        lambda *args: caught.append(args[2].states)
    )
    recognizer.predict(as_dialogues(first))
    hook.remove()
    expected = baseline.encode(as_dialogues(first))[0]
    torch.testing.assert_close(caught[0].cpu(), expected, atol=1e-4, rtol=0)


def compare_file(recognizers, baseline, dialogues):
    histories = [turns[: end + 1] for turns in dialogues for end in range(len(turns))]
    theirs = seconds(lambda: baseline.encode(histories))
    pieces = sum(len(baseline.pieces(history[-1:])) for history in histories)
    print(f"{len(dialogues)} dialogues, {len(histories)} turns")
    for precision, recognizer in recognizers.items():
        ours = seconds(lambda recognizer=recognizer: recognizer.predict(dialogues), 3)
        gflop = encoder_gflop(recognizer._predictor.model.config, pieces)
        dtype = torch.float32 if precision == "fp32" else torch.bfloat16
        show(f"Prediction of a file, {precision}", BASELINE, ours, theirs, gflop, dtype)


def compare_live_turn(recognizer, baseline, turns):
    stream, ours, theirs = recognizer.stream(), [], []
    for number, turn in enumerate(turns[: TURNS_IN + 10]):
        ours.append(seconds(lambda turn=turn: stream.add(*turn)))
        if number >= TURNS_IN:
            theirs.append(seconds(lambda end=number + 1: baseline.encode([turns[:end]])))
    show(f"A live turn, {TURNS_IN} turns in", BASELINE, median(ours[TURNS_IN:]), median(theirs))


def show_cost_of_bf16(folder):
    dev = meld("dev")
    for precision in ("fp32", "bf16"):
        recognizer = Recognizer.load(folder, precision=precision)
        probabilities = np.concatenate([run.probabilities for run in recognizer.label_turns(dev)])
        gold = np.array(pc.index_in(dev["label"], pc.cast(recognizer.labels, "string")))
        scores = score(gold, probabilities, recognizer.labels, Metric(**recognizer.manifest.metric))
        print(f"Dev F1 of {folder} in {precision}: {scores['f1']:.2f}")


def main(dialogues: int = 114 if ON_GPU else 40):
    chats = as_dialogues(meld("dev"))
    with tempfile.TemporaryDirectory() as scratch:
        base = BaseModel("roberta", Path(scratch))
        folder = base.model_folder()
        recognizers = {name: Recognizer.load(folder, precision=name) for name, _ in precisions()}
        baseline = WithHistory(base, recognizers["fp32"].manifest.config["context"]["memory"])
        check_agreement(recognizers["fp32"], baseline)
        compare_file(recognizers, baseline, chats[:dialogues])
        compare_live_turn(recognizers["fp32"], baseline, [turn for chat in chats for turn in chat])
    show_cost_of_bf16(Path("models/kinet/meld/full/seed1"))


if __name__ == "__main__":
    typer.run(main)
