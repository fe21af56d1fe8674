"""MELD, DailyDialog and DialogXL's layout."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.corpora import standins

from emotrace.common.errors import EmotraceError
from emotrace.corpora.dailydialog import natural_text, read_dailydialog, read_dailydialog_archive
from emotrace.corpora.dialogxl import read_dialogxl
from emotrace.corpora.meld import read_meld

MELD_HEADER = "Utterance,Speaker,Emotion,Dialogue_ID,Utterance_ID\r\n"


def rows(split):
    return [tuple(row.values()) for row in split.turns.to_pylist()]


def written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_meld_orders_by_number_closes_gaps_and_repairs_old_punctuation(tmp_path):
    body = 'Last,Pia,joy,10,0\r\n"No,\xa0it\x92s\x85",Ida,anger,2,11\r\nNone,Oren,neutral,2,9\r\n'
    split = read_meld(written(tmp_path / "train", MELD_HEADER + body))
    assert rows(split) == [
        ("2", 0, "Oren", "None", "neutral"),
        ("2", 1, "Ida", "No, it’s…", "anger"),
        ("10", 0, "Pia", "Last", "joy"),
    ]
    assert split.repaired == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column Dialogue_ID"),
        ("<html>Not found</html>", "no column Dialogue_ID"),
        (MELD_HEADER + "Hi,Ida,jo", "line 2: 3 of 5 columns"),
        (MELD_HEADER + '"Hi, th', "line 2: unexpected end"),
        (MELD_HEADER + "Hi,Ida,glee,0,0", "line 2: 'glee'"),
        (MELD_HEADER + "Hi,Ida,joy,x,0", "line 2: its ids"),
        (MELD_HEADER + "Hi,Ida,joy,0,0\nHo,Ida,joy,0,0", "line 3: dialogue 0 has a turn 0"),
        (b"\xff\xfe\x00", "not UTF-8"),
    ],
)
def test_meld_refuses_damage(tmp_path, content, message):
    with pytest.raises(EmotraceError, match=message):
        read_meld(written(tmp_path / "train", content))


@pytest.mark.shared
def test_an_old_meld_copy_gives_the_same_table(shared_data):
    old = read_meld(shared_data / "meld/before-2020/dev_sent_emo.csv")
    assert old.turns == read_meld(shared_data / "meld/dev_sent_emo.csv").turns
    assert old.repaired > 300


@pytest.mark.parametrize(
    ("spaced", "natural"),
    [
        (" I ’ m sure , sir . ", "I’m sure, sir."),
        ("We ’ Ve won ! It ' s 5 o ’ clock , ma ’ am ...", "We’ve won! It's 5 o’clock, ma’am..."),
        ("It is $ 6.50 ( 10 % off ) .", "It is $6.50 (10% off)."),
        ("Say \" hi \" , “ ho ” or ' hum ' ?", "Say \"hi\", “ho” or 'hum'?"),
        ("My parents ’ home , my clients ' files", "My parents’ home, my clients' files"),
        ("It was late.But L.A. was near", "It was late. But L.A. was near"),
        ("A .22 will do", "A .22 will do"),
    ],
)
def test_natural_text(spaced, natural):
    assert natural_text(spaced) == natural


@given(st.lists(st.sampled_from([*"'’‘\".,$()s", "Ve", "ma", "am", "é😂", "OK"])).map(" ".join))
def test_natural_text_changes_only_spaces_and_case(spaced):
    assert natural_text(spaced).replace(" ", "").lower() == spaced.replace(" ", "").lower()


def test_dailydialog_gives_back_the_text_from_inner_and_outer_zips(tmp_path):
    outer = standins.write_dailydialog_archive(tmp_path)["archive"]
    names = ("anger", "disgust", "fear", "happiness", "neutral", "sadness", "surprise")
    expected = [
        (str(line), turn, "AB"[turn % 2], text.replace("'", "’"), label)
        for line, dialogue in enumerate(standins.dialogues("dev", names), 1)
        for turn, (text, label) in enumerate(dialogue)
    ]
    assert rows(read_dailydialog(tmp_path / "validation.zip", "dev")) == expected
    assert rows(read_dailydialog_archive(outer, "dev")) == expected


def test_dailydialog_joins_the_turns_of_its_known_bad_line(tmp_path):
    texts = ["Hi __eou__"] * 7851 + [" ".join(f"t{n} __eou__" for n in range(1, 13))]
    path = standins.write_dailydialog_zip(tmp_path / "train.zip", texts, ["0"] * 7851 + ["0 " * 11])
    split = read_dailydialog(path, "train")
    assert [row[2:4] for row in rows(split)[-8:-5]] == [("B", "t4"), ("A", "t5 t6"), ("B", "t7")]
    assert split.repaired == 1


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a __eou__", "b __eou__"], ["0"], "2 dialogues have 1 label lines"),
        (["a __eou__ " * 12], ["0 " * 11], "line 1: 12 turns have 11 labels"),
        (["a __eou__ b"], ["0"], "line 1: it does not end"),
        (["a __eou__"], ["7"], "line 1: a label"),
    ],
)
def test_dailydialog_refuses_any_other_mismatch(tmp_path, texts, labels, message):
    path = standins.write_dailydialog_zip(tmp_path / "train.zip", texts, labels)
    with pytest.raises(EmotraceError, match=message):
        read_dailydialog(path, "train")


def test_a_damaged_zip_never_gives_other_turns(tmp_path):
    path = standins.write_dailydialog(tmp_path)["test"]
    whole, expected = path.read_bytes(), read_dailydialog(path, "test").turns
    for index in range(0, len(whole), 3):
        with pytest.raises(EmotraceError, match=re.escape(str(path))):
            read_dailydialog(written(path, whole[:index]), "test")
        flipped = whole[:index] + bytes([whole[index] ^ 4]) + whole[index + 1 :]
        with suppress(EmotraceError):
            assert read_dailydialog(written(path, flipped), "test").turns == expected


@given(st.lists(st.lists(st.text(), min_size=1, max_size=3), max_size=3))
def test_dialogxl_keeps_any_text(tmp_path_factory, dialogues):
    content = [[{"text": text, "speaker": 1, "label": "Mad"} for text in d] for d in dialogues]
    path = written(tmp_path_factory.getbasetemp() / "any.json", json.dumps(content))
    assert rows(read_dialogxl(path)) == [
        (str(number), turn, "1", text, "mad")
        for number, dialogue in enumerate(dialogues, 1)
        for turn, text in enumerate(dialogue)
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[[{"text": "a", "spea', "not whole JSON"),
        pytest.param("[" * 20_000, "not whole JSON", id="deep"),
        ("{}", "does not hold a list"),
        ("[[]]", "dialogue 1 is not a list of turns"),
        ('[["a"]]', "turn 1 is not an object"),
        ('[[{"speaker": "F"}]]', "turn 1 has no text"),
        ('[[{"text": "a"}]]', "turn 1 has no speaker"),
        ('[[{"text": "a", "speaker": "F", "label": 3}]]', "the label 3"),
        (r'[[{"text": "\ud83d", "speaker": "F"}]]', "half of a character"),
    ],
)
def test_dialogxl_refuses_damage(tmp_path, content, message):
    with pytest.raises(EmotraceError, match=message):
        read_dialogxl(written(tmp_path / "train", content))


@pytest.mark.parametrize(
    ("write", "read"), [(standins.write_meld, read_meld), (standins.write_dialogxl, read_dialogxl)]
)
@given(start=st.integers(0, 1000), noise=st.binary(max_size=4))
def test_noise_gives_turns_or_one_line(tmp_path_factory, write, read, start, noise):
    path = write(tmp_path_factory.getbasetemp() / "noise")["dev"]
    whole = path.read_bytes()
    try:
        assert read(written(path, whole[:start] + noise + whole[start + 1 :])).turns.num_rows == 16
    except EmotraceError as error:
        assert str(path) in str(error) and "\n" not in str(error)
