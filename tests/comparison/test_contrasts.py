import csv
import io

import pytest
from tests.scoring.invented import evaluate, invent_runs

from emotrace.common.errors import EmotraceError
from emotrace.comparison import formats
from emotrace.comparison.bootstrap import holm
from emotrace.comparison.contrasts import contrast
from emotrace.comparison.systems import read_systems


@pytest.fixture
def systems(tmp_path):
    def invent(revision, skills, **options):
        invent_runs(tmp_path, "kinet", skills, splits=["dev"], **options)
        evaluate(tmp_path, "kinet")
        folder = tmp_path / "data/evaluation/kinet"
        return read_systems(revision, "kinet", lambda name: (folder / name).read_bytes())

    return invent


def pairs(rows):
    return [
        (row.system.revision, row.system.variant, row.baseline.variant)
        for row in rows
        if row.baseline
    ]


def test_variants_are_set_against_the_published_one_with_holms_correction(systems):
    rows = contrast(systems("a", {"no_spip": 2, "full": 2, "weak": 0}), "a", None)
    assert rows[0].system.variant == "full"
    assert pairs(rows) == [("a", "no_spip", "full"), ("a", "weak", "full")]
    assert [row.significant for row in rows] == [False, False, True]
    assert [row.p_holm for row in rows[1:]] == holm([row.difference.p for row in rows[1:]])


def test_another_revision_meets_its_own_variant_unless_one_is_named(systems):
    both = systems("a", {"full": 1, "no_spip": 1}) + systems("b", {"no_spip": 1, "new": 1})
    assert pairs(contrast(both, "a", None)) == [("b", "no_spip", "no_spip"), ("b", "new", "full")]
    assert [pair[2] for pair in pairs(contrast(both, "a", "no_spip"))] == ["no_spip"] * 3


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"dialogues": 39}, "different turns or labels"),
        ({"labels": ["anger", "joy", "calm"]}, "different turns or labels"),
        ({"metric": {"average": "macro", "without": []}}, "different metrics"),
    ],
)
def test_runs_of_another_task_are_refused(systems, change, fault):
    with pytest.raises(EmotraceError, match=f"a and b scored sample .* {fault}"):
        contrast(systems("a", {"full": 1}) + systems("b", {"full": 1}, **change), "a", None)


def test_notes_say_when_one_seed_or_one_run_is_too_few(systems):
    several = systems("a", {"full": 1, "no_spip": 1})
    assert formats.ONE_SEED not in formats.as_text(contrast(several, "a", None))
    mixed = contrast(several + systems("b", {"full": 1}, seeds=[9]), "a", None)
    assert formats.ONE_SEED in formats.as_text(mixed)
    assert formats.ALONE in formats.as_text(contrast(several[:1], "a", None))


def test_names_stay_text_in_every_format(systems):
    metric = {"average": "micro", "without": ["50%_<b>\x1b"]}
    both = [
        system
        for revision in ("@~1", "a|b&c")
        for system in systems(revision, {"no_spip": 1}, metric=metric)
    ]
    rows = contrast(both, "@~1", None)
    assert "\x1b" not in formats.as_text(rows)
    assert r"| a\|b\&c no\_spip " in formats.as_markdown(rows)
    assert r"50%\_\<b\>" in formats.as_markdown(rows)
    assert r"@\textasciitilde{}1 no\_spip" in formats.as_latex(rows)
    assert r"50\%\_\textless{}b" in formats.as_latex(rows)
    first, second = csv.DictReader(io.StringIO(formats.as_csv(rows)))
    assert (first["revision"], first["difference"], second["difference"]) == ("'@~1", "", "0.0")
