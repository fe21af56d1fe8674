import csv
import io
import json
import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support
from tests.labelling.fake import LABELS, CountingPredictor, anger, explanation
from tests.tables.files import csv_text, saved
from typer.testing import CliRunner

from emotrace import recognizer
from emotrace.cli import app
from emotrace.common.errors import EmotraceError
from emotrace.common.model_folder import Manifest, write_manifest
from emotrace.labelling import display, predictions
from emotrace.labelling.chat import answer_lines, readable
from emotrace.recognizer import Recognizer
from emotrace.tables.reader import read_chats

METRIC = {"average": "macro", "without": []}
MANIFEST = Manifest(kind="kinet", labels=LABELS, metric=METRIC, temperature=1, config={})
RECOGNIZER = Recognizer(MANIFEST, CountingPredictor())
HEADER = ["ticket", "turn", "author", "text", "label"]
ROWS = [
    ["007", "3", "ann", "Now!!", "anger"],
    ["8", "1", "Cat", "Thanks 🙂", "joy"],
    ["007", "1", "Ann", "Late!", "anger"],
    ["007", "2", "Bob", "Sorry", ""],
]
MARKS = [3, 0, 1, 1]  # in each row's dialogue up to that row


@pytest.fixture
def loads(tmp_path, monkeypatch):
    """Work beside `model` and `chats.csv`, and list each loading of the model."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").mkdir()
    write_manifest(tmp_path / "model", MANIFEST)
    saved(tmp_path, csv_text([HEADER, *ROWS]))
    calls = []
    monkeypatch.setattr(Recognizer, "load", lambda _, **given: calls.append(given) or RECOGNIZER)
    monkeypatch.setattr(recognizer, "TURNS_AT_ONCE", 2)
    return calls


def run(line, **options):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False, **options)
    assert result.exit_code == 0, result.output
    return result


def read_back(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    rows = list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))
    return [row | {"explanation": json.loads(row["explanation"])} for row in rows]


@pytest.mark.parametrize("name", ["out.csv", "new/out.jsonl", "out.parquet"])
def test_predict_keeps_the_rows_and_their_order(loads, tmp_path, name):
    run(f"predict model chats.csv -o {name} --explain --precision bf16 --device cpu")
    assert loads == [{"device": "cpu", "precision": "bf16"}]
    for row, given, marks in zip(read_back(tmp_path / name), ROWS, MARKS, strict=True):
        assert list(row) == [*HEADER, "prediction", "confidence", "p_anger", "p_joy", "explanation"]
        assert list(row.values())[:5] == given
        assert float(row["p_anger"]) == pytest.approx(anger(marks), abs=1e-6)
        assert row["prediction"] == ("anger" if anger(marks) > 0.5 else "joy")
        assert row["confidence"] == row["p_" + row["prediction"]]
        assert row["explanation"] == explanation(given[3])


def test_a_pipe_gets_only_csv_and_unused_columns_do_no_harm(loads, tmp_path):
    saved(tmp_path, f"text,label,emotion,split\n{'x' * 101},a,b,c\n")
    result = run("predict model chats.csv")
    assert [row["prediction"] for row in csv.DictReader(io.StringIO(result.stdout))] == ["joy"]
    assert "1 long turn(s)" in result.stderr


def test_by_speaker(loads):
    rows = list(csv.DictReader(io.StringIO(run("predict model chats.csv --by-speaker").stdout)))
    assert [list(row.values())[:3] for row in rows] == [
        ["007", "Ann", "2"],
        ["007", "Bob", "1"],
        ["8", "Cat", "1"],
    ]
    expected = [anger(3), 2, anger(3), 1 - anger(1), 0, 1 - anger(3)]
    assert list(map(float, list(rows[0].values())[3:])) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict model chats.csv -o out.xlsx", "no known suffix"),
        ("predict model chats.csv -o model/../chats.csv", "is the input"),
        ("predict model chats.csv -o soft.csv", "is the input"),
        ("predict model chats.csv -o hard.csv", "is the input"),
        ("predict model chats.csv -o chats.csv/out.csv", "cannot be written"),
        ("predict model chats.csv --explain --by-speaker", "just one"),
        ("predict model absent.csv", "does not exist"),
        ("predict model clash.csv", "already has.*'P_Joy'"),
        ("predict . chats.csv", "not a model folder"),
        ("evaluate model clash.csv", "line 3.*'bored'"),
        ("evaluate model clash.csv --label p_joy", "no labels"),
    ],
)
def test_refusals_come_before_the_model_loads(loads, tmp_path, line, message):
    (tmp_path / "soft.csv").symlink_to("chats.csv")
    (tmp_path / "hard.csv").hardlink_to("chats.csv")
    saved(tmp_path, "text,label,P_Joy\na,joy,\nb,Bored,\n", "clash.csv")
    with pytest.raises(EmotraceError, match=message):
        run(line)
    assert not loads


def test_evaluate_equals_scikit_learn(loads):
    lines = [line.split() for line in run("evaluate model chats.csv").stdout.splitlines()]
    gold, predicted = ["anger", "joy", "anger"], ["anger", "joy", "joy"]
    scores = [f1_score(gold, guess, average="macro") for guess in (predicted, ["anger"] * 3)]
    assert ["macro", "F1", *(f"{100 * score:.2f}" for score in scores)] in lines
    *rates, support = precision_recall_fscore_support(gold, predicted, average=None)
    for k, label in enumerate(LABELS):
        assert [label, *(f"{100 * rate[k]:.2f}" for rate in rates), str(support[k])] in lines


def test_chat_keeps_context_until_an_empty_line(loads):
    result = run("chat model", input="\ufeffAnn: Late!\nvery late!\n\nBob: at 10:30\n".encode())
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["speaker"] for row in rows] == ["Ann", "Ann", "Bob"]
    assert [row["p_anger"] for row in rows] == pytest.approx(
        [anger(k) for k in (1, 2, 0)], abs=1e-6
    )
    assert "line 2 has no `Name:`" in result.stderr


def test_chat_answers_before_it_reads_on():
    lines = iter(["Ann: late", "Bob: sorry"])
    shown = readable(next(answer_lines(RECOGNIZER, lines, explain=True)))
    assert "Ann: joy 71%" in shown and "late → delay 75%" in shown and "SenticNet -0.50" in shown
    assert list(lines) == ["Bob: sorry"]


def test_a_terminal_shows_text_and_does_not_obey_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    chats = read_chats(saved(tmp_path, "speaker,text\n[/b]\x1b[2J,[red]:smile:\x9b\u202e\n"))
    answers = predictions.answer(RECOGNIZER, chats.turns, explain=True)
    display.show_turns(chats, predictions.by_turn(chats, answers))
    display.show_speakers(predictions.by_speaker(chats, answers), LABELS)
    shown = capsys.readouterr().out
    assert shown.count(r"[/b]\x1b[2J") == 2 and shown.count(r"[red]:smile:\x9b\u202e") == 3
    assert not set(shown) & set("\x1b\x9b\u202e")


def test_a_stream_that_cannot_show_a_label_spells_it_out():
    code = "from emotrace import cli; cli.app = lambda: print('\\xe9'); cli.main()"
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert subprocess.check_output([sys.executable, "-c", code], env=ascii_only) == b"\\xe9\n"


def test_python_tells_speakers_apart_as_files_do(tmp_path):
    class Listener(CountingPredictor):
        def label(self, turns, state, explain):
            heard.extend(turns["speaker"].to_pylist())
            return super().label(turns, state, explain)

    heard, listening = [], Recognizer(MANIFEST, Listener())
    dialogue = [("Ann  Lee", "a"), ("Bob", "b"), (" ANN\xa0LEE", "c")]
    listening.predict([dialogue])
    stream = listening.stream()
    for turn in dialogue:
        stream.add(*turn)
    chats = read_chats(saved(tmp_path, csv_text([("speaker", "text"), *dialogue])))
    predictions.answer(listening, chats.turns)
    assert heard == ["ann lee", "bob", "ann lee"] * 3


def test_the_command_starts_without_heavy_imports():
    code = "import sys, emotrace.cli; print({'torch', 'pyarrow', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
