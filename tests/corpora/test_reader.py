"""Whole corpora: choosing the reader, the checks, the audit and the stage."""

import shutil
import subprocess
import sys
from collections import Counter

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.conftest import REPOSITORY
from tests.corpora import standins

from emotrace.common.errors import EmotraceError
from emotrace.common.files import read_json
from emotrace.common.turns import SPLITS, TURNS
from emotrace.corpora.audit import audit, check_splits, check_unscored_labels, repeated_dialogues
from emotrace.corpora.licensed import LICENSED
from emotrace.corpora.reader import read_corpus
from emotrace.corpora.split import Split, Turn, turn_table
from emotrace.params import CorpusSource


def read(folder, corpus_format, files=None, columns=None):
    """Read with `files` (key to path) in place as downloads, and `folder`/inputs as the inputs."""
    files = files or {}
    for key, path in files.items():
        (folder / key).symlink_to(path)
    source = CorpusSource(
        format=corpus_format,
        files={key: {"url": str(path), "sha256": "0" * 64} for key, path in files.items()},
        columns=columns or {},
        encoding=None,
    )
    return read_corpus("mine", source, folder, folder / "inputs")


@pytest.mark.parametrize("downloaded", [True, False])
@pytest.mark.parametrize(
    ("corpus_format", "write"),
    [
        ("meld", standins.write_meld),
        ("dailydialog", standins.write_dailydialog),
        ("dialogxl", standins.write_dialogxl),
    ],
)
def test_public_formats_are_read_from_downloads_or_inputs(
    tmp_path, corpus_format, write, downloaded
):
    files = write(tmp_path / ("elsewhere" if downloaded else "inputs"))
    splits = read(tmp_path, corpus_format, files if downloaded else None)
    assert [splits[name].turns.num_rows for name in SPLITS] == [48, 16, 16]
    assert all(split.turns.schema == TURNS for split in splits.values())


def test_dailydialog_is_read_from_one_archive(tmp_path):
    files = standins.write_dailydialog_archive(tmp_path / "elsewhere")
    assert read(tmp_path, "dailydialog", files)["train"].turns.num_rows == 48


def test_a_table_is_read_with_its_named_columns(tmp_path):
    (tmp_path / "inputs").mkdir()
    lines = [f"{name}{n},A,Line {n},{'xy'[n]},{name}" for name in SPLITS for n in range(2)]
    (tmp_path / "inputs/chats.csv").write_text(
        "\n".join(["dialogue,speaker,text,vibe,split", *lines])
    )
    turns = read(tmp_path, "table", columns={"label": "vibe"})["dev"].turns
    assert turns.select(["dialogue", "label"]).to_pydict() == {
        "dialogue": ["dev0", "dev1"],
        "label": ["x", "y"],
    }


@pytest.mark.parametrize(
    ("corpus_format", "message"), [("meld", "give it train, dev and test"), ("table", "must be {}")]
)
def test_files_that_do_not_suit_the_format_are_refused(tmp_path, corpus_format, message):
    with pytest.raises(EmotraceError, match=f"corpus.mine.source.files .*{message}"):
        read(tmp_path, corpus_format, {"train": tmp_path / "x"})


@pytest.mark.parametrize("corpus", LICENSED)
def test_a_missing_licensed_corpus_says_where_to_ask_and_where_to_put_it(tmp_path, corpus):
    with pytest.raises(EmotraceError) as caught:
        read(tmp_path, corpus)
    assert LICENSED[corpus] in str(caught.value) and str(tmp_path / "inputs") in str(caught.value)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ((["a", "b"], [], ["a"]), "dev.csv: the dev split has no labelled turn"),
        ((["a", "b"], ["a"], [None]), "test.csv: the test split has no labelled turn"),
        ((["a", None], ["a"], ["a"]), "every labelled turn in train is 'a'"),
        ((["a", "b"], ["a"], ["c"]), "test.csv: the test split has the label 'c'"),
    ],
)
def test_splits_that_cannot_be_trained_or_scored_are_refused(labels, message):
    splits = {
        name: Split(turn_table({"1": [Turn("A", "Hi", label) for label in own]}), f"{name}.csv")
        for name, own in zip(SPLITS, labels, strict=True)
    }
    with pytest.raises(EmotraceError, match=message):
        check_splits(splits)


@pytest.mark.parametrize("without", [["nuetral"], ["neutral", "Joy"], ["neutral", "joy"]])
def test_a_metric_must_leave_out_real_labels_and_not_all_of_them(without):
    turns = [Turn("A", "Hi", label) for label in ("joy", "neutral", None)]
    train = Split(turn_table({"1": turns}), "train.csv")
    check_unscored_labels("mine", [], train)
    check_unscored_labels("mine", ["neutral"], train)
    with pytest.raises(EmotraceError, match=r"corpus.mine.metric.without .*\['joy', 'neutral'\]$"):
        check_unscored_labels("mine", without, train)


@pytest.mark.parametrize(
    ("corpus_format", "name", "label"),
    [
        ("meld", "dev_sent_emo.csv", "joy"),
        ("dialogxl", "dev_data.json", "Joyful"),
        ("emocontext", "dev.txt", "others"),
    ],
)
def test_a_refusal_quotes_only_the_start_of_a_huge_label(tmp_path, corpus_format, name, label):
    getattr(standins, f"write_{corpus_format}")(tmp_path / "inputs")
    file = tmp_path / "inputs" / name
    file.write_bytes(file.read_bytes().replace(label.encode(), b"x" * 5000))
    with pytest.raises(EmotraceError, match=f"{name}.*'x{{59}}[^x]"):
        read(tmp_path, corpus_format)


@pytest.mark.parametrize(
    ("corpus_format", "name"),
    [
        ("emocontext", "test.txt"),
        ("iemocap", "Session5/dialog/transcriptions/Ses05F_impro01.txt"),
        ("iemocap", "Session5/dialog/EmoEvaluation/Ses05F_impro01.txt"),
    ],
)
def test_noise_in_a_licensed_corpus_gives_turns_or_one_line(tmp_path, corpus_format, name):
    getattr(standins, f"write_{corpus_format}")(tmp_path / "inputs")
    file = tmp_path / "inputs" / name
    whole = file.read_bytes()
    marks = st.sampled_from([b'"', b"\t", b"\n", b"\r", b"\0", b"[", b"\xff\xfe"])

    @given(st.integers(0, len(whole)), marks | st.binary(max_size=4))
    def check(start, noise):
        file.write_bytes(whole[:start] + noise + whole[start + 1 :])
        try:
            assert len(read(tmp_path, corpus_format)["test"].turns["dialogue"].unique()) == 4
        except EmotraceError as error:
            assert file.name in str(error) and len(str(error).splitlines()) == 1

    check()


def test_repeats_ignore_case_spacing_and_punctuation_but_not_words_or_emoji():
    def table(**dialogues):
        return turn_table({k: [Turn("A", t, None) for t in v] for k, v in dialogues.items()})

    train = table(a=["I’m in, Zoë.", "Good!"], b=["Hi 😂"])
    test = table(
        same=["i ' m  IN zoë", "good"],
        recut=["I'm in.", "Zoë? Good."],
        part=["I’m in, Zoë."],
        emoji=["Hi 😭"],
    )
    assert repeated_dialogues(train, test) == ["same", "recut"]


def test_the_stage_writes_tables_and_an_audit_and_keeps_them_after_bad_input(tmp_path):
    shutil.copy(REPOSITORY / "params.yaml", tmp_path)
    inputs = tmp_path / "inputs/emocontext"
    standins.write_emocontext(inputs)
    shutil.copy(inputs / "train.txt", inputs / "test.txt")
    command = [sys.executable, REPOSITORY / "stages/corpus.py", "emocontext"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "warning: all of emocontext has 30,160" in done.stdout

    (inputs / "dev.txt").write_text("")
    failed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert failed.returncode == 1 and failed.stderr.count("\n") == 1

    output = tmp_path / "data/corpora/emocontext"
    assert pq.read_schema(output / "dev.parquet") == TURNS
    assert read_json(output / "repeated.json") == [str(key) for key in range(12)]
    findings = read_json(tmp_path / "data/audits/emocontext.json")
    classes = Counter(d[-1][1] for d in standins.dialogues("dev", standins.EMOCONTEXT, turns=3))
    sizes = {"dialogues": 4, "turns": 12, "labelled": 4, "repaired": 0, "classes": classes}
    assert (findings["dev"], findings["test_dialogues_in_train"]) == (sizes, 12)


@pytest.mark.shared
@pytest.mark.parametrize(
    ("corpus_format", "pattern", "dialogues", "labelled", "repaired", "repeats"),
    [
        ("meld", "meld/{}_sent_emo.csv", [1038, 114, 280], [9989, 1109, 2610], 0, 1),
        ("dailydialog", "dailydialog/{}.zip", [11118, 1000, 1000], [87170, 8069, 7740], 1, 151),
        ("dialogxl", "emorynlp/{}_data.json", [713, 99, 85], [9934, 1344, 1328], 0, 0),
    ],
)
def test_real_corpora_have_their_published_sizes(
    tmp_path, shared_data, corpus_format, pattern, dialogues, labelled, repaired, repeats
):
    names = ("train", "validation" if corpus_format == "dailydialog" else "dev", "test")
    files = {key: shared_data / pattern.format(n) for key, n in zip(SPLITS, names, strict=True)}
    splits = read(tmp_path, corpus_format, files)
    findings = audit(splits, repeated_dialogues(splits["train"].turns, splits["test"].turns))
    assert [findings[name]["dialogues"] for name in SPLITS] == dialogues
    assert [findings[name]["labelled"] for name in SPLITS] == labelled
    assert sum(findings[name]["repaired"] for name in SPLITS) == repaired
    assert findings["test_dialogues_in_train"] == repeats
    assert len(findings["train"]["classes"]) == 7
