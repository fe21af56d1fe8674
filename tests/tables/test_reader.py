import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.tables.files import HEADER, ROWS, TURNS, csv_text, saved, texts_of, turns_of

from emotrace.common.errors import EmotraceError
from emotrace.tables import sheet
from emotrace.tables.reader import read_chats
from emotrace.tables.text import read_text

PLAIN = csv_text([HEADER, *ROWS])


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_separator_and_encoding_change_nothing(tmp_path, separator, encoding):
    text = csv_text([HEADER, *ROWS], delimiter=separator)
    assert turns_of(saved(tmp_path, text, "no-suffix", encoding)) == TURNS


@pytest.mark.parametrize(
    "text",
    [
        "Messages\nExported:,yesterday\n\n" + PLAIN,
        "sep=,\n" + PLAIN,
        PLAIN.replace("\r\n", "\r\n,,,,,\r\n  \r\n"),
        PLAIN.replace("\r\n", "\r"),
        PLAIN.replace("\r\n", ",\r\n"),
        csv_text([HEADER, *([*row, ""] for row in ROWS)]),
        csv_text([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
        csv_text([["ID", " Ticket ID", "TURN ", "Sender", "Utterance (raw)", "Label"], *ROWS]),
        csv_text([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace('","', '", "'),
        PLAIN.replace("anger", " ANGER\xa0").replace("9,Agent", "9,agent "),
    ],
)
def test_the_ways_people_save_a_table(tmp_path, text):
    assert turns_of(saved(tmp_path, text)) == TURNS


def test_rows_stay_as_given_and_turns_point_at_them(tmp_path):
    chats = read_chats(saved(tmp_path, PLAIN))
    assert chats.rows.to_pylist() == [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    assert chats.row_of_turn.tolist() == [2, 0, 1, 3]
    assert list(chats.columns.values()) == [
        "conversation_id",
        "author",
        "message",
        "emotion",
        "turn",
    ]


def test_what_is_assumed_is_said(tmp_path, capsys):
    path = saved(tmp_path, "Export\nid,text\n1,a\n2,b\n")
    assert turns_of(path) == [("1", 0, "", "a", None), ("1", 1, "", "b", None)]
    said = capsys.readouterr().err
    assert all(part in said for part in ["header is line 2", "one dialogue", "no speaker column"])


def test_a_bare_id_names_dialogues_only_if_it_repeats(tmp_path):
    path = saved(tmp_path, "id,text\n1.1,a\n1.10,b\n1.1,c\n")
    assert [turn[:2] for turn in turns_of(path)] == [("1.1", 0), ("1.1", 1), ("1.10", 0)]


def test_named_columns_win_and_an_empty_name_switches_a_role_off(tmp_path):
    path = saved(tmp_path, "Title\nRef;Wer;text;Inhalt;label;emotion\n1;A;x;hi;a;b\n")
    named = {"dialogue": "ref", "speaker": "wer", "text": "inhalt", "label": ""}
    assert turns_of(path, **named) == [("1", 0, "A", "hi", None)]
    with pytest.raises(EmotraceError, match=r"no column 'Who'.*--speaker.*'Wer'"):
        turns_of(path, speaker="Who")


def test_a_row_that_says_message_is_not_the_header(tmp_path):
    rows = "note,bot,chat,Hi\nmessage,user,chat,Hello\nmessage,bot,chat,Yes\n"
    assert texts_of(saved(tmp_path, "type,author,via,body\n" + rows)) == ["Hi", "Hello", "Yes"]
    with pytest.raises(EmotraceError, match=r"no column of text.*'payload'"):
        read_chats(saved(tmp_path, "type,author,via,payload\n" + rows))


def test_meld_layout(tmp_path):
    text = (
        "Sr No.,Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,Utterance_ID,StartTime\n"
        '1,b,A,joy,positive,0,1,"00:01:00,1"\n2,a,B,anger,negative,0,0,"00:02:00,1"\n'
    )
    assert turns_of(saved(tmp_path, text)) == [
        ("0", 0, "B", "a", "anger"),
        ("0", 1, "A", "b", "joy"),
    ]


@pytest.mark.parametrize("texts", [['"Great" service', "ok"], ['"Hello', "hm", 'bye"']])
def test_a_tsv_without_quoting_keeps_its_quotes(tmp_path, texts):
    text = "speaker\ttext\n" + "".join(f"A\t{text}\n" for text in texts)
    assert texts_of(saved(tmp_path, text, "chats.tsv")) == texts


def test_a_huge_cell(tmp_path):
    assert texts_of(saved(tmp_path, "speaker,text\nA," + "x" * 2_000_000)) == ["x" * 2_000_000]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("speaker,text\n", "holds no turns"),
        ("a,b\n1,2\n", "among 'a', 'b'.*--text"),
        ("text,message\na,b\n", "'text', 'message'.*--text"),
        ("text,text\na,b\n", r"'text', 'text \(2\)'.*--text"),
        ('speaker,text,label\nA,"a\nb",\nB,well, no,\n', "line 4 has 4 cell"),
        ("speaker,text,label\nA,a,\nB,b\n", "line 3 has 2 cell"),
        ('speaker,text\nA,"oh\nB,no\n', "line 2: a quote"),
        ("dialogue,text\n1,a\n,b\n", "line 3: 'dialogue' is blank"),
        ("%PDF-1.4", "is a PDF"),
        ("PAR1 cut short", "damaged Parquet"),
        ("PK\x03\x04 cut short", "damaged or is not an Excel"),
    ],
)
def test_refusals_name_the_file_and_the_place(tmp_path, text, message):
    with pytest.raises(EmotraceError, match=f"chats.csv.*{message}"):
        read_chats(saved(tmp_path, text))


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(EmotraceError, match="more than 1,000 columns"):
        read_chats(saved(tmp_path, "text" + ",x" * 1000 + "\na" + ",x" * 1000))
    monkeypatch.setattr(sheet, "MAX_BYTES", 10)
    with pytest.raises(EmotraceError, match="over the limit of 10"):
        read_chats(saved(tmp_path, PLAIN))


def test_other_encodings_are_named(tmp_path):
    path = saved(tmp_path, "text\nпривет\n", encoding="cp1251")
    assert turns_of(path, "cp1251")[0][3] == "привет"
    for encoding in ("utf-8", "klingon"):
        with pytest.raises(EmotraceError, match=encoding):
            turns_of(path, encoding)


@given(text=st.text(), encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_unicode_is_decoded(tmp_path_factory, text, encoding):
    text = "ok" + text
    assert read_text(saved(tmp_path_factory.getbasetemp(), text, encoding=encoding)) == text


def test_noisy_utf8_is_not_taken_for_windows_1252(tmp_path):
    text = "text\n¯\\_(ツ)_/¯ ♥♥♥ ☺☺ ±±§§ ‽‽\n"
    assert read_text(saved(tmp_path, text)) == text


@given(
    rows=st.lists(
        st.tuples(st.sampled_from(["1", "01", "b"]), st.integers(0, 99), st.text()),
        min_size=1,
        unique_by=lambda row: row[:2],
    ),
    form=st.sampled_from([",", ";", "\t", "jsonl", "parquet"]),
)
def test_any_unicode_survives_every_format(tmp_path_factory, rows, form):
    path = tmp_path_factory.getbasetemp() / "any"
    header = ["dialogue", "turn", "text"]
    rows = [(*row[:2], row[2].replace("\r", "")) for row in rows]
    records = [dict(zip(header, row, strict=True)) for row in rows]
    if form == "parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    elif form == "jsonl":
        saved(path.parent, "\n".join(json.dumps(r, ensure_ascii=False) for r in records), "any")
    else:
        saved(path.parent, csv_text([header, *rows], delimiter=form), "any")
    ids = [row[0] for row in rows]
    expected = sorted(rows, key=lambda row: (ids.index(row[0]), row[1]))
    assert [(turn[0], turn[3]) for turn in turns_of(path)] == [(d, t) for d, _, t in expected]


PIECES = ["text", "turn", "time", "id", "messages", "A: ", "1", "9:30", "1/2/24", "\\ud83d", "\0"]
PIECES += [*',;\t\n\r"[]{}: ', '{"text":', '{"messages":[', "null", "turn,text\n"]


@given(pieces=st.lists(st.sampled_from(PIECES)), name=st.sampled_from(["a.csv", "a.json", "a.txt"]))
def test_nonsense_is_read_or_refused_in_one_line(tmp_path_factory, pieces, name):
    try:
        chats = read_chats(saved(tmp_path_factory.getbasetemp(), "".join(pieces), name))
    except EmotraceError as error:
        assert name in str(error) and "\n" not in str(error)
    else:
        assert sorted(chats.row_of_turn) == list(range(len(chats.rows)))
