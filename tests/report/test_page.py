import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tests.report.project import StandInRecognizer, invent_project, params_with

from emotrace.common.files import read_json
from emotrace.comparison.formats import ONE_SEED
from emotrace.report import examples
from emotrace.report.page import render_report


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    monkeypatch.setattr(examples, "Recognizer", StandInRecognizer)


def page_of(root, params, **options):
    invent_project(root, params, **options)
    return render_report(root, params)


def words_of(page):
    return " ".join(re.sub(r"<rt>.*?</rt>|<[^>]*>", "", page).split())


def test_our_scores_stand_beside_the_papers_with_the_differences_marked(tmp_path):
    params = params_with(corpora=["meld"], seeds=[1, 2], kinet__variants=["no_spip", "full"])
    words = words_of(page_of(tmp_path, params))
    metrics = read_json(tmp_path / "metrics/kinet.json")["meld"]
    for variant, published in (("full", "63.24†"), ("no_spip", "62.89†")):
        test = metrics[variant]["test"]
        assert f"{test['f1']:.2f} ± {test['f1_sd']:.2f} {published}" in words
    for fact in ("not XLNet-base", "not the full ConceptNet", "Against full", "71.2%", "Xie"):
        assert fact in words
    assert "1,038 / 114 / 280 dialogues" in words and ONE_SEED not in words


def test_the_page_is_self_contained_and_the_same_in_any_folder(tmp_path):
    params = params_with(lstm__variants=["A", "B"])
    page = page_of(tmp_path / "one", params)
    assert page == page_of(tmp_path / "two", params)
    assert not re.search(r'<script|<link|src=|url\(|href="[^#]', page)
    assert ONE_SEED in words_of(page)


def test_labels_speakers_text_and_concepts_stay_text(tmp_path):
    params = params_with()
    invent_project(tmp_path, params, labels=['"><script>', "joy"])
    turn = {"dialogue": "d", "turn": 0, "speaker": "<img>", "text": "<u>x " * 900, "label": "joy"}
    pq.write_table(pa.Table.from_pylist([turn]), tmp_path / "data/corpora/sample/dev.parquet")
    page = render_report(tmp_path, params)
    assert not re.search("<(script|img|u|i)>", page)
    assert "&lt;img&gt;" in page
    assert words_of(page).count("&lt;u&gt;x " * 80 + "…") == 2


@pytest.mark.parametrize(
    ("changes", "quoted"),
    [
        ({"corpora": ["sample"]}, True),
        ({"corpora": ["meld"]}, True),
        ({"corpora": ["meld"], "corpus__meld__source__files__dev__url": "mine.csv"}, False),
        ({"corpora": ["iemocap"]}, False),
        ({"corpora": ["iemocap"], "report__quote_own_corpora": True}, True),
        ({"report__examples": 0}, False),
    ],
)
def test_a_users_own_text_is_quoted_only_when_asked(tmp_path, changes, quoted):
    assert ("private" in page_of(tmp_path, params_with(**changes))) == quoted


def test_the_lstms_class_and_lexicon_tables_have_the_papers_figures(tmp_path):
    params = params_with(corpora=["emocontext"], kinet__variants=[])
    extras = {f"lexicon_happy_{emotion}": 12.5 for emotion in ("joy", "sadness", "anger")}
    labels = ["angry", "happy", "others", "sad"]
    words = words_of(page_of(tmp_path, params, labels=labels, extras=extras))
    for fact in ("75.82†", "72.56 / 70.77 / 71.66†", "12.5 / 12.5 42.57 / 39.27", "WikiText-103"):
        assert fact in words
    assert "KI-Net on" not in words


def test_dev_alone_is_never_set_beside_a_published_test_score(tmp_path):
    params = params_with(corpora=["meld"], splits=["dev"], kinet__variants=["full", "no_spip"])
    words = words_of(page_of(tmp_path, params))
    assert "Against full, dev" in words
    assert "62.89" not in words


def test_with_both_models_off_the_audit_remains(tmp_path):
    assert "1,600" in page_of(tmp_path, params_with(kinet__variants=[], lstm__variants=[]))
