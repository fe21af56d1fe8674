from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.tables.files import csv_text, saved, texts_of

from emotrace.common.errors import EmotraceError
from emotrace.tables.timestamps import parse_moment


def order_of(folder, stamps, **columns):
    rows = [["chat", "timestamp", "text"], *(["1", s, k] for k, s in enumerate(stamps))]
    return [int(text) for text in texts_of(saved(folder, csv_text(rows)), **columns)]


@pytest.mark.parametrize(
    "rising",
    [
        ["2", "9.0", "10"],
        ["999", "1,000", "1,001"],
        ["turn 2", "turn 9", "Turn 10"],
        ["dia3_utt2", "dia3_utt9", "dia3_utt10"],
        ["1700000000000000001", "1700000000000000002", "1700000000000000003"],
        ["2024-03-01T12:00:00+05:30", "2024-03-01T08:00:00.5Z", "2024-03-01 04:00:00 -0500"],
        ["1/2/2024 12:05 AM", "1/2/2024 9:00 am", "1/2/2024 1:00 PM"],
        ["28/02/2024 10:00", "01/03/2024 10:00", "02/03/2024 09:00"],
        ["1/28/24", "2/3/24", "3/2/24"],
        ["02.01.2024", "01.02.2024", "03.02.2024"],
        ["2024/01/02", "2024/02/01", "2024/10/01"],
        ["Dec 9, 2023, 9:00 PM", "10 January 2024 8:00", "Thu, 01 Feb 2024 07:00:00"],
        ["2024-11-03 01:50 EDT", "2024-11-03 01:10 EST", "Sun Nov 03 2024 09:00 GMT+0200 (EET)"],
        ["9:00:45.5 1/28/24", "9:00:45.5 2/3/24", "9:00:45.5 3/2/24"],
        ["9:05", "10:00", "10:00:01"],
    ],
)
def test_turns_are_sorted(tmp_path, rising):
    assert order_of(tmp_path, [rising[1], rising[2], rising[0]]) == [2, 0, 1]


def test_ties_keep_the_direction_of_the_file(tmp_path):
    assert order_of(tmp_path, ["9:00", "9:00", "9:01"]) == [0, 1, 2]
    assert order_of(tmp_path, ["9:01", "9:00", "9:00"]) == [2, 1, 0]


@pytest.mark.parametrize(
    ("stamps", "message"),
    [
        (["01/02/2024", "02/01/2024"], "line 3.*day or the month"),
        (["1", "", "3"], "line 3.*not a turn number"),
        (["2024-01-01", "soon"], "line 3.*'soon'"),
        (["2024-01-01 10:00Z", "2024-01-01 10:30"], "line 3.*no zone"),
        (["23:59", "00:01"], "line 3.*midnight"),
    ],
)
def test_a_doubtful_order_is_refused_with_a_way_out(tmp_path, stamps, message):
    with pytest.raises(EmotraceError, match=f'{message}.*--order ""'):
        order_of(tmp_path, stamps)
    assert order_of(tmp_path, stamps, order="") == list(range(len(stamps)))


def test_opaque_ids_are_no_order(tmp_path):
    assert order_of(tmp_path, ["f3a9", "b77c"]) == [0, 1]
    with pytest.raises(EmotraceError, match="neither turn numbers nor timestamps"):
        order_of(tmp_path, ["f3a9", "b77c"], order="timestamp")


def test_turn_numbers_that_restart_need_a_dialogue_column(tmp_path):
    with pytest.raises(EmotraceError, match=r"line 4.*--dialogue"):
        texts_of(saved(tmp_path, "ref,turn,text\na,1,w\na,2,x\nb,1,y\nb,2,z\n"))


@given(
    moment=st.datetimes(datetime(1980, 1, 1), datetime(2050, 1, 1)),
    quarters=st.integers(-48, 56),
    style=st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S%z", "%d/%m/%Y %I:%M:%S %p %z", "%a %b %d %H:%M:%S %z %Y"]
    ),
)
def test_moments_equal_the_standard_library(moment, quarters, style):
    moment = moment.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=15 * quarters)))
    epoch = parse_moment("1970-01-01 00:00Z", True).seconds
    seconds = parse_moment(moment.strftime(style), True).seconds - epoch
    assert datetime.fromtimestamp(seconds, UTC) == moment
