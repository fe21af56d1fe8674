"""Every stage of the `paper` preset on stand-ins, and every variant on the sample."""

import csv
import re

import pytest
from tests.conftest import REPOSITORY
from tests.corpora import standins
from tests.pipeline.project import QUICK, Project
from tests.tiny_encoders import write_tiny_encoder

from emotrace.common.files import sha256_of
from emotrace.params import load_params

pytestmark = pytest.mark.slow

CORPORA = {"iemocap", "meld", "dailydialog", "emocontext"}
INVENTED_LEXICON = {"lovely": "joy", "miss": "sadness", "furious": "anger", "rotten": "anger"}


def pinned(path):
    return {"url": str(path), "sha256": sha256_of(path)}


def write_wikitext(path):
    train, dev = (
        " = Title = \n" + (REPOSITORY / f"inputs/sample-text/{name}.txt").read_text("utf-8")
        for name in ("train", "dev")
    )
    texts = {"train": train + " a well @-@ known <unk> \n", "valid": dev, "test": dev}
    members = {f"wikitext-103/wiki.{name}.tokens": text for name, text in texts.items()}
    return standins.write_zip(path, {"wikitext-103/": "", **members})


def write_lexicon(folder):
    lines = [
        f"{word}\t{category}\t{int(category == emotion)}\n"
        for word, emotion in INVENTED_LEXICON.items()
        for category in ("anger", "fear", "joy", "sadness")
    ]
    (folder / "NRC-Emotion-Lexicon-Wordlevel-v0.92.txt").write_text("".join(lines))


def stand_ins(folder):
    """Params that swap the preset's downloads for small files in the same layouts."""
    knowledge = REPOSITORY / "inputs/sample-knowledge"
    write_tiny_encoder("xlnet", folder / "xlnet", " ".join(standins.LINES + standins.THINGS))
    corpora = {"meld": standins.write_meld, "dailydialog": standins.write_dailydialog}
    return {
        "encoder": str(folder / "xlnet"),
        "conceptnet": pinned(knowledge / "conceptnet.csv"),
        "senticnet": pinned(knowledge / "senticnet.txt"),
        "lm.files.archive": pinned(write_wikitext(folder / "wikitext-103-v1.zip")),
        **{
            f"corpus.{name}.source.files.{split}": pinned(path)
            for name, write in corpora.items()
            for split, path in write(folder / name).items()
        },
    }


def reproduce(home):
    home.mkdir()
    Project(home).run("emotrace init paper")
    project = Project(home / "paper")
    standins.write_iemocap(project.path / "inputs/iemocap")
    standins.write_emocontext(project.path / "inputs/emocontext")
    write_lexicon(project.path / "inputs/emolex")
    assert "Left out" not in project.run("emotrace preset paper")
    brief = {
        key.replace(".sample.", f".{corpus}."): value
        for key, value in QUICK.items()
        for corpus in CORPORA
        if not key.endswith(".rate")
    }
    project.set_params(stand_ins(home) | brief | {"seeds": [1]})
    project.run("dvc repro && git add -A && git commit -qm Reproduce")


@pytest.fixture
def paper(built_once, tmp_path):
    return Project(built_once("paper", reproduce) / "paper").copy(tmp_path / "paper")


def test_every_stage_of_the_paper_preset(paper):
    assert load_params(paper.path / "params.yaml").kinet.train.turns_per_step == 1
    assert paper.metrics("kinet").keys() == paper.metrics("lstm").keys() == CORPORA
    assert "lexicon_others_joy" in paper.metrics("lstm")["emocontext"]["A"]["test"]
    page = " ".join((paper.path / "report/index.html").read_text(encoding="utf-8").split())
    for published in ("66.98", "63.24", "57.30", "75.82", "73.38†", "39.73 / 35.02"):
        assert published in page
    assert paper.stages_run() == set()


def test_the_documented_commands_give_the_tables_and_share_their_work(paper, tmp_path):
    write_tiny_encoder("bert", tmp_path / "bert-base-uncased")
    page = (REPOSITORY / "docs/papers.md").read_text(encoding="utf-8")
    commands = re.search(r"```sh\n(.*?)```", page, re.S)[1].replace("google-bert", str(tmp_path))
    ran = paper.stages_run(commands.replace("[iemocap,meld,dailydialog]", "[iemocap]"))
    assert len([stage for stage in ran if stage.startswith("train_kinet")]) == 7
    assert not [stage for stage in ran if re.search("finetune_lm@emocontext|-full-|-A-", stage)]
    assert "59.93" in (paper.path / "report/index.html").read_text(encoding="utf-8")

    ablations, encoders = re.findall(r"`(emotrace compare \w.*?)`", page)
    paper.run(f"{ablations} && {encoders} --split test -o table2.csv")
    assert "no\\_self\\_matching" in (paper.path / "table5.tex").read_text(encoding="utf-8")
    with (paper.path / "table2.csv").open(encoding="utf-8-sig", newline="") as file:
        variants = [row["variant"] for row in csv.DictReader(file)]
    assert variants == ["full", "plain_encoder", "plain_encoder"]


def test_every_variant_on_the_sample(project):
    kinet = list(load_params(project.path / "params.yaml").kinet.variant)
    variants = {"kinet": kinet, "lstm": list("ABCDEF")}
    project.set_params({f"{model}.variants": names for model, names in variants.items()})
    project.run("dvc repro")
    for model, names in variants.items():
        assert project.metrics(model)["sample"].keys() == set(names)
        files = [f"data/predictions/{model}/sample/{name}/seed1/dev.parquet" for name in names]
        assert len(set(project.hashes(*files).values())) == len(names)
    compared = project.run("emotrace compare")
    assert len(kinet) == 8 and all(name in compared for name in kinet)
