"""Files shaped as helpdesks, spreadsheets and chat tools export them."""

import json

import openpyxl
import pytest
from tests.tables.files import csv_text, saved, texts_of, turns_of

from emotrace.common.errors import EmotraceError
from emotrace.tables.reader import read_chats

SAID = [("Ann", "hi"), ("Bob", "yo")]
MESSAGES = [{"author": speaker, "body": text} for speaker, text in SAID]
EARLY, LATE = "2024-03-14 09:05", "2024-03-14 09:07"


def dialogues_of(path):
    dialogues = {}
    for dialogue, _, speaker, text, _ in turns_of(path):
        dialogues.setdefault(dialogue, []).append((speaker, text))
    return list(dialogues.values())


@pytest.mark.parametrize(
    ("speaker", "order"),
    [
        ("Updater name", "Update - Timestamp"),
        ("Sent By", "Created Date"),
        ("from.user.displayName", "createdDateTime"),
        ("direction", "timestamp_ms"),
    ],
)
def test_helpdesk_headers(tmp_path, speaker, order):
    rows = [
        ["Ticket #", speaker, order, "Comment"],
        [1, "Bob", LATE, "yo"],
        [1, "Ann", EARLY, "hi"],
    ]
    assert dialogues_of(saved(tmp_path, csv_text(rows))) == [SAID]


@pytest.mark.parametrize(
    ("header", "cells"), [("created_at", [EARLY, EARLY]), ("utterance_id", ["f3a9", "b77c"])]
)
def test_a_column_that_gives_no_order_yields_to_one_that_does(tmp_path, header, cells):
    rows = [["chat", header, "time", "text"], [1, cells[0], LATE, "b"], [1, cells[1], EARLY, "a"]]
    path = saved(tmp_path, csv_text(rows))
    assert texts_of(path) == ["a", "b"]
    assert read_chats(path).columns["order"] == "time"
    assert texts_of(path, order="") == ["b", "a"]


def test_times_that_a_spreadsheet_cut_to_minutes_are_no_order(tmp_path, capsys):
    assert texts_of(saved(tmp_path, "time,text\n59:10.5,a\n00:05.1,b\n")) == ["a", "b"]
    assert "'time' holds neither" in capsys.readouterr().err


def test_a_zone_named_after_a_place(tmp_path):
    text = f"time,text\n{LATE} Europe/London,b\n{EARLY} Europe/London,a\n"
    assert texts_of(saved(tmp_path, text)) == ["a", "b"]


def test_the_plain_body_and_twin_columns_need_no_option(tmp_path):
    assert texts_of(saved(tmp_path, "body,body_text\n<p>hi</p>,hi\n")) == ["hi"]
    assert texts_of(saved(tmp_path, "text,content\nhi,hi\n")) == ["hi"]


def test_rounded_ids_and_blank_speakers_are_pointed_out(tmp_path, capsys):
    read_chats(saved(tmp_path, "chat,author,text\n1e5,Ann,a\n1.23457E+17,,b\n"))
    said = capsys.readouterr().err
    assert "'1.23457E+17' at line 3" in said and "1 turn(s) have no 'author'" in said


def test_an_id_keeps_the_zeros_of_its_number_format(tmp_path):
    sheet = openpyxl.Workbook().active
    sheet.append(["ticket", "text"])
    sheet.append([7, 42])
    sheet["A2"].number_format = "000"
    sheet.parent.save(tmp_path / "chats.xlsx")
    assert turns_of(tmp_path / "chats.xlsx") == [("007", 0, "", "42", None)]


@pytest.mark.parametrize(
    "value",
    [
        [{"id": n, "fields": [{"value": "x"}], "comments": MESSAGES} for n in (1, 2)],
        [{"comments": MESSAGES, "users": [{"name": "Ann"}]}] * 2,
        {"data": {"conversations": [{"messages": MESSAGES}] * 2}, "page": {"next": None}},
        {name: {"subject": "late", "messages": MESSAGES} for name in "ab"},
        [{"messages": MESSAGES}, {"id": 2, "messages": None}, {"messages": MESSAGES}],
        {str(n): {"chat": n // 2} | MESSAGES[n % 2] for n in range(4)},
    ],
    ids=["custom fields", "users", "wrapped twice", "under ids", "null", "pandas index"],
)
def test_json_exports(tmp_path, value):
    assert dialogues_of(saved(tmp_path, json.dumps(value), "chats.json")) == [SAID, SAID]


def test_other_lists_of_records_are_named_and_not_copied_to_each_row(tmp_path, capsys):
    value = {"users": [{"name": "Ann"}], "tags": ["late"], "messages": MESSAGES}
    columns = read_chats(saved(tmp_path, json.dumps(value), "chats.json")).rows.column_names
    assert "tags" in columns and "users" not in columns
    assert "'users' were not read" in capsys.readouterr().err


def test_a_first_message_outside_the_list_is_not_passed_over(tmp_path):
    value = {"source": MESSAGES[0], "parts": {"type": "list", "parts": MESSAGES[1:]}}
    with pytest.raises(EmotraceError, match="no column of text"):
        read_chats(saved(tmp_path, json.dumps(value), "chats.json"))


@pytest.mark.parametrize(
    "line",
    [
        "\u200e[14/03/2024, 09:05:11] {}: {}",
        "3/14/24, 9:05\u202fa.m. - {}: {}",
        "[2024-03-14T09:05:01.123Z] {}: {}",
        "[Mar 14, 2024 9:06 AM] {}: {}",
        "{} (Thu, 14 March 09:05): {}",
        "( 1m 12s ) {}: {}",
        "09:05:01 From {} to Everyone:\n\t{}",
        "**{}:** {}",
        "**{}**: {}",
    ],
)
def test_chat_tools_lines(tmp_path, line):
    text = "\n".join(line.format(*turn) for turn in SAID)
    assert dialogues_of(saved(tmp_path, text, "chats.txt")) == [SAID]


@pytest.mark.parametrize(
    "text",
    [
        "Ticket: 1\nDate: 14 March\n\nAnn: hi\nBob: yo\n\nTicket: 2\nSubject: x\nAnn: hi\nBob: yo",
        "Ann: hi\n\nBob: yo\n\n---\n\nAnn: hi\n\nBob: yo",
        "Ann: hi\n\nBob: yo\n\n\n\nAnn: hi\n\nBob: yo",
    ],
    ids=["details", "rule", "wider gap"],
)
def test_what_parts_dialogues(tmp_path, text):
    assert dialogues_of(saved(tmp_path, text, "chats.txt")) == [SAID, SAID]


def test_one_missing_empty_line_does_not_make_every_turn_a_dialogue(tmp_path):
    text = "Ann: hi\nBob: yo" + "\n\nAnn: hi\n\nBob: yo" * 2
    assert dialogues_of(saved(tmp_path, text, "chats.txt")) == [SAID * 3]


def test_among_timed_turns_a_colon_alone_starts_none(tmp_path):
    text = "[9:05] Ann: hi\nOrder number: 12\n[9:06] Bob: yo\n"
    assert texts_of(saved(tmp_path, text, "chats.txt")) == ["hi\nOrder number: 12", "yo"]


@pytest.mark.parametrize("start", ["WEBVTT\n", "<html>\n", "<?xml?>\n", "{\\rtf1\n"])
def test_markup_is_not_taken_for_a_transcript(tmp_path, start):
    with pytest.raises(EmotraceError, match=r"subtitles|HTML or XML|rich text"):
        read_chats(saved(tmp_path, start + "Ann: hi\n", "chats.xls"))
