import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.kinet.world import EDGES, PHRASES, STOP_WORDS, turns_table, world
from tests.tiny_encoders import WORDS

from emotrace.features.english import split_words
from emotrace.features.kinet.joins import find_spans, find_subgraphs

ARCHITECTURES = ["bert", "roberta", "xlnet"]
FRAGMENTS = st.sampled_from(
    [*WORDS, " ", " ", "lost my keys today", "Getting  married", "'s", "😀"]
)
TEXTS = st.lists(st.lists(FRAGMENTS | st.text(max_size=3), max_size=8).map(" ".join), min_size=1)


def segment(architecture, texts):
    return world(architecture).segmenter(turns_table([[("A", text) for text in texts]]))


def test_words_are_spacys():
    text = "I can't—really, I CAN'T!  It's $5.50 (gonna pay?) :) e.g. well-done…\nhttp://a.b/c 😀😀"
    expected = [word.text for word in spacy.blank("en")(text) if not word.is_space]
    assert [text[start:end] for start, end in split_words(text)] == expected


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_graph_equals_plain_python(architecture):
    links = [link for a, b, w in EDGES if a != b for link in ((a, b, w), (b, a, w))]
    for phrase, _, _, moods, semantics in PHRASES:
        links += [(phrase, mood, 2.0) for mood in moods] + [(phrase, s, 1.0) for s in semantics]
    expected = {}
    for word, concept, weight in links:
        if concept in WORDS and "_" not in word and not {word, concept} & STOP_WORDS:
            expected[word, concept] = max(weight, expected.get((word, concept), 0))
    tiny = world(architecture)
    rows = tiny.graph.to_pylist()
    assert [((r["word"], r["concept"]), r["weight"]) for r in rows] == sorted(expected.items())
    assert all(tiny.tokenizer.decode([r["piece"]]).strip() == r["concept"] for r in rows)


@settings(max_examples=20)
@given(texts=TEXTS)
def test_spans_and_subgraphs_equal_plain_python(texts):
    tiny, words = world("bert"), segment("bert", texts).words
    rows, intensities = words.to_pylist(), {phrase[0]: phrase[1] for phrase in PHRASES}
    expected = []
    for number, first in enumerate(rows):
        for last in range(number, min(number + 4, len(rows))):
            phrase = "_".join(row["word"] for row in rows[number : last + 1])
            if rows[last]["row"] == first["row"] and phrase in intensities:
                pieces = first["first_piece"], rows[last]["end_piece"]
                expected.append((first["row"], phrase, *pieces, intensities[phrase]))
    spans = find_spans(words, tiny.phrases)
    found = spans.select(["row", "phrase", "first_piece", "end_piece", "intensity"]).to_pylist()
    assert [tuple(span.values()) for span in found] == expected
    present = [row for row in tiny.graph.to_pylist() if row["word"] in words["word"].to_pylist()]
    assert find_subgraphs(words, tiny.graph).to_pylist() == present


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@given(texts=TEXTS)
def test_words_and_pieces_align_in_any_text(architecture, texts):
    tiny, segmented = world(architecture), segment(architecture, texts)
    turns = segmented.turns.to_pylist()
    assert all(len(turn["pieces"]) == len(turn["words"]) <= 30 for turn in turns)
    for word in segmented.words.to_pylist():
        text, turn = texts[word["row"]], turns[word["row"]]
        assert text[word["start"] : word["end"]].lower() == word["word"]
        indent = len(text) - len(text.lstrip())
        offsets = tiny.tokenizer.encode(text.strip(), add_special_tokens=False).offsets
        overlapping = [
            number + 1
            for number, (start, end) in enumerate(offsets[: tiny.segmenter.room])
            if start + indent < word["end"] and end + indent > word["start"]
        ]
        assert set(overlapping) <= set(range(word["first_piece"], word["end_piece"]))
        assert 1 <= word["first_piece"] < word["end_piece"] <= len(turn["pieces"])
        assert set(turn["words"][word["first_piece"] : word["end_piece"]]) <= {word["word"], None}


def test_pieces_share_their_whole_word_and_fragments_match_nothing():
    [words] = segment("bert", ["Puppy gonna love"]).turns["words"].to_pylist()
    assert words == [None, *["puppy"] * 5, None, "love", None]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_typed_markers_stay_text_and_outer_spaces_change_nothing(architecture):
    texts = ["[CLS] <s> </s>", " sad dog\n", "sad dog"]
    typed, padded, clean = segment(architecture, texts).turns["pieces"].to_pylist()
    assert np.sum(np.array(typed) == world(architecture).shape["start_piece"]) == 1
    assert padded == clean
