"""Time and memory of each data stage, at its usual size and at ten times that."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.conceptnet import generate_dump
from benchmarks.harness import cost_of
from benchmarks.inputs import write_meld, write_senticnet, write_wikitext

WIKITEXT_103_COPIES = 50


def show_stages(project: Path, size: str, *stages: str) -> None:
    for stage in stages:
        name, _, argument = stage.partition("@")
        cost = cost_of(f"python stages/{name}.py {argument}", project)
        print(f"{name}, {size}: {cost}", flush=True)


def corpus_stages(project: Path) -> None:
    for turns in (10_000, 100_000):
        write_meld(project.parent / "chats.csv", turns)
        cost_of("emotrace add-corpus chats ../chats.csv", project)
        stages = "corpus@chats", "kinet_features@chats", "lstm_features@chats"
        show_stages(project, f"{turns:,} turns", *stages)


def source_stages(project: Path) -> None:
    downloads = project / "data/downloads"
    for copies in (1, 10, WIKITEXT_103_COPIES):
        write_wikitext(downloads / "lm/train", copies)
        show_stages(project, f"{copies} x WikiText-2", "lm_tokens")
    for phrases in (200_000, 1_999_000):  # Just under the stage's limit.
        write_senticnet(downloads / "senticnet/file", phrases)
        show_stages(project, f"{phrases:,} phrases", "senticnet")
    shutil.copy("data/senticnet/phrases.parquet", project / "data/senticnet")
    for rows in (3_400_000, 34_000_000):
        generate_dump(downloads / "conceptnet/file", rows)
        show_stages(project, f"{rows:,} rows", "conceptnet", "graph")


def main() -> None:
    with TemporaryDirectory() as folder:
        project = Path(folder, "project")
        cost_of(f"emotrace init {project}")
        # Its own plan wants both models, so no stage is timed as it skips its work.
        cost_of("python stages/plan.py", project)
        for part in ("encoder", "graph", "senticnet", "downloads/lm"):
            shutil.copytree(Path("data", part), project / "data" / part)
        for source in ("conceptnet", "senticnet"):
            (project / "data/downloads" / source).mkdir()
        corpus_stages(project)
        source_stages(project)


if __name__ == "__main__":
    main()
