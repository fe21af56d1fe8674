import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.report.project import params_with

from emotrace.report import papers
from emotrace.report.charts import curve_chart
from emotrace.report.examples import mark_text


@given(st.text(max_size=20), st.lists(st.tuples(st.integers(0, 25), st.integers(1, 6))))
def test_marks_never_change_the_text(text, spans):
    marks = [
        {"start": start, "end": start + size, "polarity": None, "senticnet": 1, "attention": 0}
        for start, size in spans
    ]
    pieces = mark_text(text, {"phrases": marks, "attended": marks})
    assert "".join(piece.text for piece in pieces) == text


def test_the_longest_phrase_gives_the_polarity():
    phrases = [
        {"start": 4, "end": 8, "polarity": 0.9, "senticnet": 0.8},
        {"start": 0, "end": 8, "polarity": -0.5, "senticnet": -0.6},
    ]
    pieces = mark_text("not good!", {"phrases": phrases})
    marked = [(piece.text, piece.polarity) for piece in pieces]
    assert marked == [("not ", -0.5), ("good", -0.5), ("!", None)]


@given(st.lists(st.floats(0, 100).map(lambda value: round(value, 5)), min_size=1, max_size=60))
def test_curves_stay_inside_their_picture(values):
    rows = [
        {"epoch": epoch, "part": "model", "seed": 1, "dev_f1": value}
        for epoch, value in enumerate(values, 1)
    ]
    chart = curve_chart(rows, ["dev_f1"])
    assert all(48 <= x <= 328 and 10 <= y <= 152 for x, y in chart.lines[0].points)
    assert 3 <= len(chart.y_ticks) <= 8


@pytest.mark.parametrize("variant", "ABCDEF")
def test_the_published_class_scores_pool_to_the_published_micro_f1(variant):
    turns = np.array([284, 250, 298])  # Happy, sad and angry in EmoContext's test split.
    precision, recall, f1 = np.array(papers.EMOCONTEXT_CLASSES[variant]).T / 100
    np.testing.assert_allclose(2 / (1 / precision + 1 / recall), f1, atol=2e-4)
    hits = recall * turns
    pooled = 200 * hits.sum() / (turns + hits / precision).sum()
    assert pooled == pytest.approx(papers.LSTM_F1[variant], abs=0.02)


def test_the_plain_encoders_row_follows_the_encoder():
    assert papers.published_f1("kinet", "meld", "plain_encoder", "bert-base-uncased") == 60.60
    assert papers.published_f1("kinet", "meld", "plain_encoder", "roberta-base") == 62.12
    assert papers.published_f1("kinet", "meld", "my_variant", "roberta-base") is None


def test_the_papers_setup_has_no_departures():
    params = params_with(
        encoder="xlnet/xlnet-base-cased",
        conceptnet__sha256=papers.CONCEPTNET_SHA256,
        senticnet__sha256=papers.SENTICNET_SHA256,
        kinet__train__turns_per_step=1,
        lm__files={"archive": {"url": "wikitext.zip", "sha256": papers.WIKITEXT_103_SHA256}},
        lm__shape={"embedding": 400, "hidden": 1150, "layers": 3},
    )
    for model, corpora in papers.METRICS.items():
        for corpus in corpora:
            assert not list(papers.departures(model, corpus, params, papers.DIALOGUES[corpus]))
            assert len(list(papers.departures(model, corpus, params, [12, 4, 4]))) == 1


@pytest.mark.parametrize("variants", [["plain_encoder"], ["full", "plain_encoder"]])
def test_bert_is_a_departure_except_for_its_own_row(variants):
    params = params_with(encoder="google-bert/bert-base-uncased", kinet__variants=variants)
    found = papers.departures("kinet", "meld", params, papers.DIALOGUES["meld"])
    assert ("bert-base-uncased, not XLNet-base" in found) == ("full" in variants)
