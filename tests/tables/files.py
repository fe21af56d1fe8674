"""One small helpdesk export, and ways to save it."""

import csv
import io

import openpyxl

from emotrace.tables.reader import read_chats

HEADER = ["id", "conversation_id", "turn", "author", "message", "emotion"]
ROWS = [
    ["1", "007", "10", "Zoë", 'You said "today"; it’s not here,\nstill', "anger"],
    ["2", "7", "1", "Agent", "NA", "none"],
    ["3", "007", "9", "Agent", "1e5", ""],
    ["4", "7", "2", "Zoë", "", "0"],
]
TURNS = [
    ("007", 0, "Agent", "1e5", None),
    ("007", 1, "Zoë", ROWS[0][4], "anger"),
    ("7", 0, "Agent", "NA", "none"),
    ("7", 1, "Zoë", "", "0"),
]


def csv_text(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def saved(folder, text, name="chats.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def saved_workbook(folder, **sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(folder / "chats.xlsx")
    return folder / "chats.xlsx"


def turns_of(path, encoding=None, **columns):
    return [tuple(turn.values()) for turn in read_chats(path, columns, encoding).turns.to_pylist()]


def texts_of(path, **columns):
    return [turn[3] for turn in turns_of(path, **columns)]
