"""Checking that a corpus can be trained on, and describing it."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from emotrace.common.errors import EmotraceError
from emotrace.common.turns import SPLITS
from emotrace.corpora.licensed import COMPLETE_SIZES
from emotrace.corpora.split import Split


def check_splits(splits: Mapping[str, Split]) -> None:
    classes = {name: _class_counts(splits[name].turns) for name in SPLITS}
    for name in SPLITS:
        if not classes[name]:
            raise EmotraceError(
                f"{splits[name].origin}: the {name} split has no labelled turn: "
                "each of train, dev and test needs labelled dialogues"
            )
    if len(classes["train"]) < 2:
        raise EmotraceError(
            f"{splits['train'].origin}: every labelled turn in train is "
            f"{next(iter(classes['train']))!r}: add turns with a second label"
        )
    for name in SPLITS:
        if unseen := [label for label in classes[name] if label not in classes["train"]]:
            raise EmotraceError(
                f"{splits[name].origin}: the {name} split has the label {unseen[0]!r:.60}, but "
                "train does not: correct its spelling, or put a dialogue with that label in train"
            )


def repeated_dialogues(train: pa.Table, test: pa.Table) -> list[str]:
    """The ids of test dialogues that are also in train, ignoring case, spacing and punctuation."""
    seen = set(_wordings(train).values())
    return [dialogue for dialogue, wording in _wordings(test).items() if wording in seen]


def audit(splits: Mapping[str, Split], repeated: list[str]) -> dict[str, Any]:
    sizes = {name: _describe(splits[name]) for name in SPLITS}
    return {**sizes, "test_dialogues_in_train": len(repeated)}


def summary(findings: Mapping[str, Any], corpus_format: str) -> str:
    """The audit in a few lines, with a warning if a licensed corpus is not the complete one."""
    sizes = "{dialogues:,} dialogues, {turns:,} turns, {labelled:,} labelled, {repaired:,} repaired"
    lines = [f"{name}: {sizes.format(**findings[name])}" for name in SPLITS]
    lines.append(f"test dialogues also in train: {findings['test_dialogues_in_train']:,}")
    complete = COMPLETE_SIZES.get(corpus_format)
    if complete and complete != tuple(findings[name]["labelled"] for name in SPLITS):
        lines.append(
            f"warning: all of {corpus_format} has {' / '.join(f'{size:,}' for size in complete)} "
            "labelled turns, so scores on this copy cannot be compared with published ones"
        )
    return "\n".join(lines)


def _describe(split: Split) -> dict[str, Any]:
    classes = _class_counts(split.turns)
    return {
        "dialogues": len(split.turns["dialogue"].unique()),
        "turns": split.turns.num_rows,
        "labelled": sum(classes.values()),
        "repaired": split.repaired,
        "classes": classes,
    }


def _class_counts(turns: pa.Table) -> dict[str, int]:
    return dict(sorted(Counter(turns["label"].drop_null().to_pylist()).items()))


def _wordings(turns: pa.Table) -> dict[str, str]:
    """Each dialogue's text in one piece: some copies differ only in where a turn ends."""
    texts = [text.casefold() for text in turns["text"].to_pylist()]
    ignored = {ord(char): None for char in set().union(*texts) if _is_ignored(char)}
    wordings = defaultdict(list)
    for dialogue, text in zip(turns["dialogue"].to_pylist(), texts, strict=True):
        wordings[dialogue].append(text.translate(ignored))
    return {dialogue: "".join(wording) for dialogue, wording in wordings.items()}


def _is_ignored(char: str) -> bool:
    # Emoji stay: they are all that tells some chats apart.
    return char.isspace() or unicodedata.category(char).startswith("P")


def check_unscored_labels(name: str, without: list[str], train: Split) -> None:
    """A misspelt label in `metric.without` would silently be scored."""
    labels = set(train.turns["label"].drop_null().to_pylist())
    if not set(without) < labels:
        raise EmotraceError(
            f"params.yaml: corpus.{name}.metric.without is {without}: "
            f"it may hold some, but not all, of {sorted(labels)}"
        )
