"""IEMOCAP and EmoContext, and finding the files that users supply."""

import csv
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.corpora import standins

from emotrace.common.errors import EmotraceError
from emotrace.corpora.emocontext import read_emocontext, read_emocontext_file
from emotrace.corpora.iemocap import read_iemocap
from emotrace.corpora.licensed import is_supplied
from emotrace.corpora.supplied import files_behind_links, only_file

HEADER = "id\tturn1\tturn2\tturn3\tlabel\r\n"
SIX_LABELS = ("angry", "frustrated", None, "happy", "neutral", "sad", "excited")


def tables(splits):
    return {name: split.turns for name, split in splits.items()}


def test_the_release_keeps_written_order_and_unrated_turns(tmp_path):
    standins.write_iemocap(tmp_path)
    splits = tables(read_iemocap(tmp_path))
    ids = {name: turns["dialogue"].unique().to_pylist() for name, turns in splits.items()}
    assert [len(names) for names in ids.values()] == [12, 20, 4]
    assert (ids["train"][-1], ids["dev"][0]) == ("Ses02F_impro04a", "Ses02F_impro05")
    expected = []
    for dialogue in standins.dialogues("session5", SIX_LABELS, count=4):
        expected += [("FM"[turn % 2], *line) for turn, line in enumerate(dialogue)]
        expected += [("M", "Hm.", None), ("F", "Right.", None)]
    assert [tuple(row.values())[2:] for row in splits["test"].to_pylist()] == expected


def test_iemocap_json_has_the_label_names_of_the_release(tmp_path):
    standins.write_dialogxl(tmp_path / "IEMOCAP", standins.IEMOCAP)
    labels = read_iemocap(tmp_path)["train"].turns["label"].to_pylist()
    assert labels == [label for d in standins.dialogues("train", SIX_LABELS) for _, label in d]


def test_another_corpus_is_not_taken_for_iemocap(tmp_path):
    standins.write_dialogxl(tmp_path)
    with pytest.raises(EmotraceError, match="dialogue 1, turn 1 has the label 'Mad'"):
        read_iemocap(tmp_path)


def test_the_release_may_be_linked(tmp_path):
    standins.write_iemocap(tmp_path / "release")
    link = tmp_path / "inputs" / "IEMOCAP_full_release"
    link.parent.mkdir()
    link.symlink_to(tmp_path / "release")
    assert tables(read_iemocap(link.parent)) == tables(read_iemocap(tmp_path / "release"))
    transcript = next(link.glob("**/Session1/dialog/transcriptions/Ses*.txt"))
    assert transcript in files_behind_links(link.parent)
    assert files_behind_links(tmp_path / "release") == []


@pytest.mark.parametrize(
    ("part", "keep", "message"),
    [
        ("transcriptions", 20, "line 1: it is not a turn"),
        ("transcriptions", 50, "labelled turn Ses01F_impro01_F001 is missing"),
        ("EmoEvaluation", 70, "line 3: it is not a turn's rating"),
        ("EmoEvaluation", 0, "rates no turn"),
        ("EmoEvaluation", None, "Ses01F_impro01 lacks"),
    ],
)
def test_a_damaged_release_is_refused(tmp_path, part, keep, message):
    standins.write_iemocap(tmp_path)
    path = tmp_path / "Session1/dialog" / part / "Ses01F_impro01.txt"
    if keep is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(EmotraceError, match=message):
        read_iemocap(tmp_path)


def test_a_missing_session_is_refused(tmp_path):
    standins.write_iemocap(tmp_path)
    shutil.rmtree(tmp_path / "Session3")
    with pytest.raises(EmotraceError, match="Session2, Session4, Session5: put each"):
        read_iemocap(tmp_path)


def test_emocontext_labels_the_last_of_three_turns_and_keeps_their_text(tmp_path):
    standins.write_emocontext(tmp_path)
    turns = read_emocontext(tmp_path)["dev"].turns.to_pydict()
    assert turns["dialogue"] == list("000111222333")
    assert turns["speaker"] == list("ABA" * 4)
    assert turns["label"][:6] == [None, None, "others", None, None, "sad"]
    assert turns["text"][:2] + turns["text"][3:5] == [
        "None",
        "😂😂",
        '"so you say',
        "tea &amp; toast",
    ]


def test_emocontext_is_found_under_the_names_that_people_have(tmp_path):
    standins.write_emocontext(tmp_path)
    expected = tables(read_emocontext(tmp_path))
    (tmp_path / "starterkitdata").mkdir()
    (tmp_path / "train.txt").rename(tmp_path / "starterkitdata/train.txt")
    (tmp_path / "dev.txt").rename(tmp_path / "devsetwithlabels.txt")
    (tmp_path / "test.txt").rename(tmp_path / "EmoContext_Test (1).TSV")
    for extra in ("devwithoutlabels.txt", "test_without_labels.txt", "train.zip", "latest.txt"):
        (tmp_path / extra).write_text("id\tturn1\tturn2\tturn3\n")
    assert tables(read_emocontext(tmp_path)) == expected
    (tmp_path / "dev.txt").write_text(HEADER)
    with pytest.raises(EmotraceError, match="several dev files"):
        read_emocontext(tmp_path)
    shutil.rmtree(tmp_path / "starterkitdata")
    with pytest.raises(EmotraceError, match="no labelled train file"):
        read_emocontext(tmp_path)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    ("separator", "encoding"), [("\t", "utf-16"), (",", "utf-8-sig"), (";", "utf-8")]
)
def test_emocontext_saved_again_by_a_spreadsheet(tmp_path, separator, encoding, quoting):
    standins.write_emocontext(tmp_path)
    original, saved = tmp_path / "train.txt", tmp_path / "saved.csv"
    rows = [line.split("\t") for line in original.read_text(encoding="utf-8").splitlines()]
    rows[0] = ["ID", "Turn 1", "Turn 2", "Turn 3", "Label "]
    rows = [row[::-1] for row in rows]
    with saved.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([["Train"], [], *rows, []])
    assert read_emocontext_file(saved).turns == read_emocontext_file(original).turns


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\t\r\n")), max_size=4))
def test_emocontext_keeps_any_text(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    body = "\r\n".join(f'{key}\t{text}\t5" tall\t\tsad' for key, text in enumerate(texts))
    path.write_bytes((HEADER + body).encode())
    assert read_emocontext_file(path, "utf-8").turns["text"].to_pylist()[::3] == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0\ta\tb\tc\tsad", "has no header"),
        ("id\tturn1\tturn2\tturn3\n0\ta\tb\tc", "no column label"),
        (HEADER + "0\ta\tb", "line 2 has 3 columns"),
        (HEADER + "0\ta\tb\tc\tsad\tmore", "line 2 has 6 columns"),
        (HEADER + "0\ta\tb\tc\toth", "line 2: the label is 'oth'"),
        (HEADER + "0\ta\tb\tc\tsad\n0\td\te\tf\tsad", "line 3: the id '0'"),
    ],
)
def test_emocontext_refuses_damage(tmp_path, content, message):
    (tmp_path / "train.txt").write_bytes(content.encode())
    with pytest.raises(EmotraceError, match=message):
        read_emocontext_file(tmp_path / "train.txt")


def test_a_table_corpus_is_exactly_one_file(tmp_path):
    for litter in ("README.md", ".DS_Store", "~$chats.xlsx"):
        (tmp_path / litter).touch()
    assert not is_supplied(tmp_path) and not is_supplied(tmp_path / "absent")
    with pytest.raises(EmotraceError, match="holds no data file"):
        only_file(tmp_path)
    (tmp_path / "chats.csv").symlink_to(tmp_path / ".moved")
    assert is_supplied(tmp_path)
    with pytest.raises(EmotraceError, match=r"chats.csv is a link to .*\.moved, which is not"):
        only_file(tmp_path)
    (tmp_path / ".moved").touch()
    assert only_file(tmp_path) == tmp_path / "chats.csv"
    (tmp_path / "more.csv").touch()
    with pytest.raises(EmotraceError, match=r"'chats\.csv', 'more\.csv'"):
        only_file(tmp_path)
