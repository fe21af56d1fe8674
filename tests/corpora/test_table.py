import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.tables.files import csv_text, saved

from emotrace.common.errors import EmotraceError
from emotrace.common.turns import SPLITS, TURNS
from emotrace.corpora.table import read_labelled_file, stratified_split


def read(folder, rows, header=("chat", "turn", "text", "label", "split"), **columns):
    path = saved(folder, csv_text([header[: len(rows[0])], *rows]))
    return read_labelled_file(path, columns, None)


def ids(table):
    return set(table["dialogue"].to_pylist())


def two_label_rows(splits):
    return [
        [chat, turn, "hi", label, split]
        for chat, split in enumerate(splits)
        for turn, label in enumerate(["calm", "cross"])
    ]


def test_the_split_is_stratified_and_ignores_the_order_of_rows(tmp_path):
    generator = random.Random(0)
    rows = [
        [chat, turn, "hi", generator.choices(["calm", "cross", "sad"], [80, 17, 3])[0]]
        for chat in range(500)
        for turn in range(generator.randint(1, 12))
    ]
    rows.append(["unlabelled", 0, "hi", ""])
    tables, _ = read(tmp_path, rows)
    totals = Counter(row[3] for row in rows if row[3])
    for split, share in zip(SPLITS, [0.8, 0.1, 0.1], strict=True):
        counts = Counter(tables[split]["label"].to_pylist())
        assert tables[split].schema == TURNS
        assert len(ids(tables[split])) / 500 == pytest.approx(share, abs=0.025)
        assert all(counts[k] / totals[k] == pytest.approx(share, abs=0.025) for k in totals)
    assert sum(len(ids(table)) for table in tables.values()) == 501
    assert sum(map(len, tables.values())) == len(rows) and "unlabelled" in ids(tables["train"])
    generator.shuffle(rows)
    assert read(tmp_path, rows)[0] == tables


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1), min_size=5, max_size=30))
def test_train_has_every_label_and_no_split_is_empty(dialogues):
    counts = {str(k): Counter(labels) for k, labels in enumerate(dialogues)}
    split_of = stratified_split(counts, list(SPLITS))
    assert split_of.keys() == counts.keys() and set(split_of.values()) == set(SPLITS)
    in_train = {label for k in counts if split_of[k] == "train" for label in counts[k]}
    assert in_train == {label for labels in dialogues for label in labels}


def test_a_split_column_is_kept(tmp_path):
    rows = [*two_label_rows(["Train", " val", "TEST", "validation"]), ["x", 0, "hi", "", ""]]
    tables, _ = read(tmp_path, rows)
    assert [ids(tables[split]) for split in SPLITS] == [{"0", "x"}, {"1", "3"}, {"2"}]


def test_a_missing_dev_split_comes_out_of_train(tmp_path):
    tables, _ = read(tmp_path, two_label_rows(["test"] * 2 + ["train"] * 20))
    assert ids(tables["test"]) == {"0", "1"} and len(ids(tables["dev"])) == 2


def test_the_returned_columns_read_the_file_the_same_way(tmp_path):
    rows = two_label_rows(["first"] * 5)
    tables, columns = read(tmp_path, rows, split="")
    assert columns["split"] == "" and read(tmp_path, rows, **columns) == (tables, columns)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 0, "hi", ""]], "no labels.*--label"),
        ([[k, 0, "hi", "calm"] for k in range(9)], "1 distinct label"),
        ([[k, 0, "hi", k] for k in range(201)], "201 distinct label"),
        (two_label_rows(["", ""]), "leave none for"),
        (two_label_rows(["train", "holdout"]), "line 4.*'holdout'"),
        (two_label_rows(["train", "dev", "test", ""]), "line 8.*labels but no"),
        ([[1, 0, "a", "calm", "train"], [1, 1, "b", "sad", "test"]], "line 3.*both train and test"),
    ],
)
def test_refusals(tmp_path, rows, message):
    with pytest.raises(EmotraceError, match=message):
        read(tmp_path, rows)


def test_a_label_that_may_mean_no_label_is_pointed_out(tmp_path, capsys):
    tables, _ = read(tmp_path, [*two_label_rows(SPLITS), [0, 2, "hi", "NA", "train"]])
    assert "na" in tables["train"]["label"].to_pylist()
    assert "'na' will be learnt" in capsys.readouterr().err
