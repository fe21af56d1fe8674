"""Corpora that are never downloaded: users ask for them, and put them in their inputs folder."""

from pathlib import Path

from emotrace.common.errors import EmotraceError

LICENSED = {
    "iemocap": "https://sail.usc.edu/iemocap/",
    "emocontext": "the organisers of SemEval-2019 Task 3 (Microsoft)",
}
# Labelled turns in train, dev and test. No checksum guards these corpora, so their sizes do.
COMPLETE_SIZES = {"iemocap": (4778, 980, 1622), "emocontext": (30160, 2755, 5509)}


def supplied_entries(folder: Path) -> list[Path]:
    """What the user put in `folder`, sorted, without notes and what other programs leave there."""
    if not folder.is_dir():
        return []
    return sorted(
        entry
        for entry in folder.iterdir()
        # "~$" starts the lock file of a workbook that is open in Excel.
        if not entry.name.startswith((".", "~$"))
        and entry.name.lower() not in ("readme.md", "__macosx", "thumbs.db", "desktop.ini")
    )


def is_supplied(folder: Path) -> bool:
    """Whether `folder` holds anything of the user's. A broken link counts: reading it says why."""
    return bool(supplied_entries(folder))


def require_supplied(corpus: str, folder: Path) -> None:
    if not is_supplied(folder):
        raise EmotraceError(
            f"{corpus} is licensed, so it is not downloaded: ask for it from {LICENSED[corpus]} "
            f"and put or link its files in {folder}/, or take it out of `corpora` in params.yaml"
        )
