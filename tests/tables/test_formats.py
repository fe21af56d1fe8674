import json
from datetime import datetime, time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tests.tables.files import HEADER, ROWS, TURNS, saved, saved_workbook, texts_of, turns_of

from emotrace.common.errors import EmotraceError
from emotrace.tables.reader import read_chats

RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FIRST = [{"role": "user", "content": "a"}, {"role": "bot", "content": "b"}]
SECOND = [{"role": "user", "content": "c"}]


def saved_json(folder, value):
    return saved(folder, json.dumps(value, indent=1), "chats.json")


def test_a_workbook_is_read_from_the_sheet_with_turns(tmp_path, capsys):
    chats = [[], [None, "Chats"], *([None, *row] for row in [HEADER, *ROWS])]
    path = saved_workbook(tmp_path, Notes=[["Comment"], ["by the team"]], Chats=chats)
    assert turns_of(path) == TURNS
    assert "not 'Notes'" in capsys.readouterr().err


def test_typed_cells_are_read_as_they_were_typed(tmp_path):
    rows = [
        ["ticket", "date", "time", "text", "label"],
        [7.0, datetime(2024, 1, 2), time(0, 5), "=D", 0],
        [7, datetime(2024, 1, 1), time(23, 50), 42, 1.0],
    ]
    assert turns_of(saved_workbook(tmp_path, Chats=rows)) == [
        ("7", 0, "", "42", "1"),
        ("7", 1, "", "=D", "0"),
    ]


def test_two_sheets_of_turns_are_refused(tmp_path):
    with pytest.raises(EmotraceError, match="'May', 'June'"):
        read_chats(saved_workbook(tmp_path, May=[HEADER, *ROWS], June=[HEADER, *ROWS]))


def test_parquet_keeps_its_types(tmp_path):
    rows = pa.table(
        {
            "chat_id": [7.0, 7.0],
            "sent_at": pa.array([10**18 + 10**9 + 1, 10**18 + 1], pa.timestamp("ns", "UTC")),
            "text": pa.array([None, "a"]).dictionary_encode(),
            "label": [float("nan"), 0.0],
        }
    )
    pq.write_table(rows, tmp_path / "chats")
    assert turns_of(tmp_path / "chats") == [("7", 0, "", "a", "0"), ("7", 1, "", "", None)]
    assert read_chats(tmp_path / "chats").rows["sent_at"] == rows["sent_at"]


def test_parquet_may_hold_dialogues(tmp_path):
    pq.write_table(pa.table({"messages": [FIRST, SECOND]}), tmp_path / "chats")
    assert [turn[:2] for turn in turns_of(tmp_path / "chats")] == [("1", 0), ("1", 1), ("2", 0)]


@pytest.mark.parametrize("value", [RECORDS, {"count": 4, "data": RECORDS}, {"messages": RECORDS}])
def test_json_rows(tmp_path, value):
    assert turns_of(saved_json(tmp_path, value)) == TURNS


@pytest.mark.parametrize(
    ("value", "ids"),
    [
        ([{"messages": FIRST}, {"messages": SECOND}], "112"),
        ([{"id": "x", "messages": FIRST}, {"id": "y", "messages": SECOND}], "xxy"),
        ([{"id": "x", "messages": FIRST}, {"id": "x", "messages": SECOND}], "112"),
        ({"tickets": [{"id": 5, "comments": FIRST}, {"id": 6, "comments": SECOND}]}, "556"),
        ([{"value": FIRST}, {"value": SECOND}], "112"),
        ([{"role": ["user", "bot"], "text": ["a", "b"]}, {"role": ["user"], "text": ["c"]}], "112"),
        ({"x": FIRST, "y": SECOND}, "xxy"),
        ([{"label": "sad", "text": "?", "messages": m} for m in (FIRST, SECOND)], "112"),
        ([[["user", "a"], ["bot", "b"]], [["user", "c"]]], "112"),
    ],
)
def test_json_dialogues(tmp_path, value, ids):
    assert turns_of(saved_json(tmp_path, value)) == [
        (ids[0], 0, "user", "a", None),
        (ids[1], 1, "bot", "b", None),
        (ids[2], 0, "user", "c", None),
    ]


def test_json_as_pandas_writes_it(tmp_path):
    columns = {name: {str(k): row[name] for k, row in enumerate(RECORDS)} for name in HEADER}
    assert turns_of(saved_json(tmp_path, columns)) == TURNS


def test_content_in_parts_and_nested_fields(tmp_path):
    parts = [{"type": "text", "text": "look"}, {"type": "image_url", "image_url": {}}, "here"]
    messages = [
        {"author": {"name": "Ann"}, "content": parts},
        {"author": {"name": "Bot"}, "content": None, "tool_calls": [{"id": 1}]},
        {"author": {"name": "Ann"}, "content": "cut \ud83d"},
    ]
    turns = turns_of(saved_json(tmp_path, {"messages": messages}))
    assert [turn[2:4] for turn in turns] == [
        ("Ann", "look\nhere"),
        ("Bot", ""),
        ("Ann", "cut \ufffd"),
    ]


def test_json_numbers_keep_their_spelling(tmp_path):
    text = '{"chat": 1.1, "text": 1e5, "n": 1}\n\n{"chat": 1.10, "text": NaN, "n": 2}\n'
    path = saved(tmp_path, text, "chats.jsonl")
    assert turns_of(path) == [("1.1", 0, "", "1e5", None), ("1.10", 0, "", "", None)]
    assert read_chats(path).rows["n"].to_pylist() == [1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"text": "a"}\n{"text": "b', "line 2"),
        ("[" * 100_000, "nested too deeply"),
        ('[{"text": "a"}, 5]', "5 where a turn should be"),
        ("[]", "holds no turns"),
    ],
    ids=["cut", "deep", "stray", "empty"],
)
def test_bad_json(tmp_path, text, message):
    with pytest.raises(EmotraceError, match=message):
        read_chats(saved(tmp_path, text, "chats.json"))


def test_a_transcript(tmp_path, capsys):
    text = (
        "Support log\n\n"
        "[10:02] Ann Lee: see: this, message, please\nhttps://example.com/a\n"
        "we met at 10:30 :)\n    Note: indented\n\nand a second paragraph\n"
        "Bob (10:03):\n\n\n"
        "## Second\nBOB:hi\nBob: bye\n"
    )
    first = "see: this, message, please\nhttps://example.com/a\nwe met at 10:30 :)\nNote: indented"
    assert turns_of(saved(tmp_path, text, "chats.txt")) == [
        ("1", 0, "Ann Lee", first + "\nand a second paragraph", None),
        ("1", 1, "Bob", "", None),
        ("2", 0, "Bob", "hi", None),
        ("2", 1, "Bob", "bye", None),
    ]
    said = capsys.readouterr().err
    assert "2 line(s) were read as titles" in said and "first is line 4" in said


def test_a_double_spaced_transcript_is_one_dialogue(tmp_path):
    path = saved(tmp_path, "A: a\n\nB: b\n", "chats.txt")
    assert [turn[:2] for turn in turns_of(path)] == [("1", 0), ("1", 1)]


def test_prose_is_not_a_transcript(tmp_path):
    with pytest.raises(EmotraceError, match="Name: text"):
        texts_of(saved(tmp_path, "Once upon a time\nthere was no colon\n", "story.txt"))
