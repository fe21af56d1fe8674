import csv
import io
import json

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emotrace.labelling import output
from emotrace.labelling.output import write_table


def test_csv_holds_no_live_formula(tmp_path):
    live = ["=1+1", "+A1", "-1+A1", "@SUM(A1)", " =1", "\t=1", "\n-1"]
    harmless = ["-3", "-0.5", "a=b", "é"]
    write_table(pa.table({"=header": live + harmless}), tmp_path / "out.csv")
    text = (tmp_path / "out.csv").read_bytes().decode()
    assert text.startswith("\ufeff")
    cells = [row[0] for row in csv.reader(io.StringIO(text[1:]))]
    assert cells == ["'=header", *("'" + cell for cell in live), *harmless]


def test_no_formula_appears_where_a_spreadsheet_splits_at_semicolons():
    texts, file = ["a;=1+1", "a\n-cmd|x", "a; @SUM(A1)", "ok ;-)\n- one (two)"], io.StringIO()
    output.write_csv(pa.table({"text": texts}), file)
    cells = [row[0] for row in csv.reader(io.StringIO(file.getvalue()))]
    assert cells[1:] == ["a;'=1+1", "a\n'-cmd|x", "a;' @SUM(A1)", texts[-1]]


@given(st.lists(st.text(), min_size=1))
def test_json_lines_keep_any_text_on_one_line(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    texts = [text + "\u2028" for text in texts]
    write_table(pa.table({"text": texts}), path)
    assert [json.loads(line)["text"] for line in path.read_text("utf-8").splitlines()] == texts


def test_typed_columns_become_valid_json(tmp_path):
    table = pa.table({"score": [float("nan")], "at": pa.array([1], pa.timestamp("ns"))})
    write_table(table, tmp_path / "out.jsonl")
    row = json.loads((tmp_path / "out.jsonl").read_text())
    assert row == {"score": None, "at": "1970-01-01 00:00:00.000000001"}


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(table, file):
        file.write("half")
        raise OSError("No space left on device")

    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(output, "write_csv", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        write_table(pa.table({"text": ["a"]}), tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
