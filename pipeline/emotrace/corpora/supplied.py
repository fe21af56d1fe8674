"""Finding the files that a user put or linked in a corpus's inputs folder."""

import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from emotrace.common.errors import EmotraceError
from emotrace.corpora.licensed import supplied_entries

# A split's word in a file name: train.txt, dev_data.json, emocontext-test.tsv, devset.txt.
_SPLIT_WORDS = {"train": "train|training", "dev": "dev|val|valid|validation", "test": "test"}
_UNLABELLED = re.compile(r"(without|no)[\W_]*label|unlabel")
_IEMOCAP_TEXT = list(product(("", "*/"), ("transcriptions", "EmoEvaluation")))


def only_file(folder: Path) -> Path:
    """The one data file of a corpus in the `table` format."""
    entries = _readable_entries(folder)
    if not entries:
        raise EmotraceError(f"{folder}/ holds no data file: put or link the labelled file there")
    if len(entries) > 1 or entries[0].is_dir():
        raise EmotraceError(
            f"{folder}/ must hold one data file, but holds {_names(entries, folder)}: "
            "keep one file there, with a `split` column if it has its own splits"
        )
    return entries[0]


def entries_within(folder: Path) -> list[Path]:
    """What lies in `folder` or one folder down, where unpacking an archive leaves it."""
    top = _readable_entries(folder)
    return top + [entry for parent in top for entry in _readable_entries(parent)]


def split_file(folder: Path, split: str, suffixes: Sequence[str]) -> Path:
    """The one labelled file within `folder` that is named after the split."""
    word = re.compile(rf"(?<![a-z])({_SPLIT_WORDS[split]})(set|data)?(with_?labels)?(?![a-z])")
    entries = entries_within(folder)
    matches = [
        entry
        for entry in entries
        if entry.is_file()
        and entry.suffix.lower() in suffixes
        and word.search(entry.name.lower())
        and not _UNLABELLED.search(entry.name.lower())
    ]
    if not matches:
        raise EmotraceError(
            f"{folder}/ has no labelled {split} file among {_names(entries, folder)}: "
            f"put or link it there, unpacked, as {split}{suffixes[0]}"
        )
    if len(matches) > 1:
        raise EmotraceError(
            f"{folder}/ has several {split} files, {_names(matches, folder)}: keep one of them"
        )
    return matches[0]


def files_behind_links(folder: Path) -> list[Path]:
    """The files that a reader may open and that lie in a linked folder, or further behind one."""
    patterns = ["*/*", *(f"{top}Session?/dialog/{part}/*" for top, part in _IEMOCAP_TEXT)]
    return sorted(
        file
        for pattern in patterns
        for file in folder.glob(pattern)
        if file.suffix.lower() in (".txt", ".tsv", ".csv", ".json")
        and file.is_file()
        and any((folder / parent).is_symlink() for parent in file.relative_to(folder).parents[:-1])
    )


def _readable_entries(folder: Path) -> list[Path]:
    entries = supplied_entries(folder)
    for entry in entries:
        if not entry.exists():
            raise EmotraceError(
                f"{entry} is a link to {entry.readlink()}, which is not there: "
                "put that back, or link to where it is now, by its full path"
            )
    return entries


def _names(entries: Sequence[Path], folder: Path, most: int = 6) -> str:
    names = [f"{entry.relative_to(folder)}{'/' * entry.is_dir()}" for entry in entries[:most]]
    rest = f" and {len(entries) - most} more" if len(entries) > most else ""
    return ", ".join(map(repr, names)) + rest
