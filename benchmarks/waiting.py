"""How long each command and the Python interface take, from one turn to 100,000."""

import csv
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from benchmarks.harness import cost_of, seconds
from benchmarks.inputs import write_meld

from emotrace import Recognizer

MODELS = {"KI-Net": "models/kinet/meld/full/seed1", "LSTM": "models/lstm/meld/A/seed1"}
SIZES = (1, 10_000, 100_000)
STREAM_AGES, TIMED_TURNS = (500, 10_000), 200


def show(name: str, command: str, folder: Path = Path()) -> None:
    print(f"{name}: {cost_of(command, folder)}", flush=True)


def project_commands(folder: Path) -> None:
    show("--help", "emotrace --help")
    show("compare", "emotrace compare")
    show("init", "emotrace init project", folder)
    project = folder / "project"
    show("dvc repro of the sample", "dvc repro", project)
    show("dvc repro with nothing to do", "dvc repro", project)
    show("preset", "emotrace preset laptop", project)
    for turns in SIZES[1:]:
        show(f"add-corpus, {turns:,} turns", f"emotrace add-corpus chats ../{turns}.csv", project)


def model_commands(name: str, model: str, folder: Path) -> None:
    for turns in SIZES:
        command = f"emotrace predict {model} {folder}/{turns}.csv -o {folder}/out.parquet"
        show(f"{name}, predict, {turns:,} turns", command)
        if turns == SIZES[1]:
            show(f"{name}, predict --explain, {turns:,} turns", f"{command} --explain")
            show(
                f"{name}, evaluate, {turns:,} turns",
                f"emotrace evaluate {model} {folder}/{turns}.csv",
            )
    show(f"{name}, chat, 1 turn", f"echo 'Ann: Hello!' | emotrace chat {model}")


def python_interface(name: str, model: str, dialogues: list[list[tuple[str, str]]]) -> None:
    recognizer = Recognizer.load(model)
    one = seconds(lambda: recognizer.predict([dialogues[0][:1]]), 3)
    many = seconds(lambda: recognizer.predict(dialogues))
    print(f"{name}, Recognizer.predict: 1 turn {1000 * one:.1f} ms, {SIZES[-1]:,} {many:.1f} s")


def stream_growth(name: str, model: str, turns: list[tuple[str, str]]) -> None:
    """An old and a young stream take the same turns alternately, so both meet the same load."""
    recognizer = Recognizer.load(model)
    streams = {age: recognizer.stream() for age in STREAM_AGES}
    for age, stream in streams.items():
        for turn in turns[STREAM_AGES[-1] - age : STREAM_AGES[-1]]:
            stream.add(*turn)
        memory = psutil.Process().memory_info().rss
        print(f"{name}, memory after a stream of {age:,} turns: {memory / 1e9:.2f} GB")
    times = {age: [] for age in streams}
    for turn in turns[:TIMED_TURNS]:
        for age, stream in streams.items():
            times[age].append(seconds(partial(stream.add, *turn)))
    for age, each in times.items():
        print(f"{name}, a turn after {age:,} others: {1000 * median(each):.1f} ms", flush=True)


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for turns in SIZES:
            write_meld(folder / f"{turns}.csv", turns)
        project_commands(folder)
        for name, model in MODELS.items():
            model_commands(name, model, folder)
        with (folder / f"{SIZES[-1]}.csv").open(encoding="utf-8", newline="") as file:
            groups = groupby(csv.DictReader(file), lambda row: row["dialogue"])
            dialogues = [[(row["speaker"], row["text"]) for row in rows] for _, rows in groups]
    for name, model in MODELS.items():
        stream_growth(name, model, list(chain.from_iterable(dialogues)))
    for name, model in MODELS.items():
        python_interface(name, model, dialogues)


if __name__ == "__main__":
    main()
