import io
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emotrace.common.errors import EmotraceError
from emotrace.common.files import read_json
from emotrace.common.turns import SPLITS, TURNS
from emotrace.features.english import word_splitter
from emotrace.features.lstm import running_text
from emotrace.features.lstm.turns import write_features
from emotrace.features.lstm.vocabulary import RESERVED, choose_vocabulary
from emotrace.features.lstm.words import tokenise
from emotrace.params import Vocabulary

LIMITS = Vocabulary(size=100, min_count=1)
TRICKY = [
    "a",
    "aaaa",
    "NO",
    "WHY",
    "İ",
    "ß",
    "😀",
    "&amp;",
    "&#0;",
    "&#1;",
    "&nbsp;",
    "/",
    "'",
    ".",
]
texts = st.text() | st.lists(st.sampled_from([*TRICKY, " ", " ", "\n", "no no "])).map("".join)


def words(text):
    return [token.text for token in tokenise(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fish &amp; chips &lt;3", "fish & chips <3"),
        ("Sooooo good!!!! Hmmm", "s tk_rep 5 o good tk_rep 4 ! hmmm"),
        ("no, no, no, no, stop stop stop", "tk_wrep 4 no , stop stop stop"),
        ("ha ha ha haha", "ha ha ha haha"),
        ("I DON’T care, OK", "i t_up do n't care , ok"),
        ("(WHY)", "( t_up why )"),
        ("and/or #tag 😀😢", "and / or # tag 😀 😢"),
        (" \n", ""),
    ],
)
def test_ulmfits_rules(text, expected):
    assert words(text) == expected.split()


def test_plain_text_is_split_as_spacy_splits_it():
    text = "Well, I can't (won't!) pay $4.50 to Mr. O'Neil's well-known firm... gonna cry :-("
    assert words(text) == [word.text for word in word_splitter()(text.lower())]


@given(texts)
def test_tokens_are_in_order_and_cover_the_text(text):
    tokens = list(tokenise(text))
    assert [token.start for token in tokens] == sorted(token.start for token in tokens)
    assert all(token.text and 0 <= token.start < token.end <= len(text) for token in tokens)
    covered = {place for token in tokens for place in range(token.start, token.end)}
    if "&" not in text:
        assert covered >= {place for place, char in enumerate(text) if not char.isspace()}


def test_offsets_survive_entities_and_lowering():
    text = "İİ &quot;Hi&quot; BOB"
    found = [text[start:end] for _, start, end in tokenise(text)]
    assert found == ["İİ", "&quot;", "Hi", "&quot;", "BOB", "BOB"]


@pytest.mark.parametrize("unit", ["x", "ab", "?!", "no ", "&amp;", "A1 b2 "])
def test_a_huge_turn_is_tokenised_to_its_end(unit):
    text = (unit * (100_000 // len(unit))).strip()
    assert list(tokenise(text))[-1].end == len(text)


def test_the_vocabulary_keeps_the_commonest_words():
    counts = {"rare": 1, "1": 50, **{f"w{n}": 2 + n // 2 for n in range(8)}}
    assert choose_vocabulary(counts, Vocabulary(size=16, min_count=2)) == [
        *RESERVED,
        *["w6", "w7", "w4", "w5", "w2", "w3", "w0"],
    ]
    assert "rare" not in choose_vocabulary(counts, Vocabulary(size=99, min_count=2))


def test_a_corpus_takes_its_vocabulary_from_train_alone(tmp_path):
    for split in SPLITS:
        rows = [{"dialogue": "d", "turn": 0, "speaker": "a", "text": f"In {split}", "label": "x"}]
        pq.write_table(pa.Table.from_pylist(rows, TURNS), tmp_path / f"{split}.parquet")
    write_features(tmp_path, tmp_path, LIMITS)
    assert read_json(tmp_path / "train/vocabulary.json") == [*RESERVED, "in", "train"]
    assert pq.read_table(tmp_path / "test/turns.parquet")["words"].to_pylist() == [["in", "test"]]


def tokenised(folder, train, dev=b"the end\n"):
    running_text.write_token_arrays(io.BytesIO(train), io.BytesIO(dev), folder, LIMITS)
    vocabulary = read_json(folder / "vocabulary.json")
    ids = (np.fromfile(folder / f"{split}.ids", "<i4") for split in ("train", "dev"))
    return vocabulary, *([vocabulary[number] for number in split] for split in ids)


def test_wikitexts_escapes_are_undone(tmp_path):
    text = "\ufeff \r\n The <unk> @-@ like 1 @,@ 500 @.@ 5 \r\n \r\n <unk> <unk> <unk> <unk> USA"
    _, train, dev = tokenised(tmp_path, text.encode())
    first = ["the", "_unk_", "-like", "1,500.5", "\n"]
    assert train == [*first, *["_unk_"] * 4, "t_up", "usa", "\n"]
    assert dev == ["the", "_unk_", "\n"]


def test_parallel_blocks_give_what_a_plain_loop_gives(tmp_path, monkeypatch):
    monkeypatch.setattr(running_text, "BLOCK_CHARACTERS", 200)
    monkeypatch.setattr(running_text, "IDS_AT_ONCE", 50)
    monkeypatch.setattr(running_text, "MAX_PROCESSES", 1)
    lines = [f"Line {n % 9} isn't SOOOO long, no no no no w{n % 7}." for n in range(60)]
    expected = [word for line in lines for word in [*words(line), "\n"]]
    vocabulary, train, _ = tokenised(tmp_path, "\n".join(lines).encode())
    assert train == expected
    assert vocabulary == choose_vocabulary(Counter(expected), LIMITS)


@pytest.mark.parametrize(("text", "fault"), [(b" \n", "has no words"), (b"a \xff", "not UTF-8")])
def test_a_bad_text_is_refused(tmp_path, text, fault):
    with pytest.raises(EmotraceError, match=f"train text.*{fault}.*lm.files"):
        tokenised(tmp_path, text)
