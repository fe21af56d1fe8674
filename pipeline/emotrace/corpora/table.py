"""A user's labelled file as a corpus: its own split if it has one, else a stratified one."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from emotrace.common.errors import EmotraceError
from emotrace.common.progress import say
from emotrace.common.turns import SPLITS
from emotrace.tables.columns import header_key, listing
from emotrace.tables.reader import Chats, read_chats

SEED = 1
SHARES = {"train": 0.8, "dev": 0.1, "test": 0.1}
SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing"], "test"),
}
MAX_LABELS = 200
MISSING_VALUES = {"na", "n/a", "#n/a", "nan", "null", "\\n", "-"}  # as other programs write them
NEW_SPLIT = 'or have the dialogues split afresh with --split ""'

LabelCounts = dict[str, Counter[str]]  # of each labelled dialogue


def read_labelled_file(
    path: Path, columns: Mapping[str, str], encoding: str | None
) -> tuple[dict[str, pa.Table], dict[str, str]]:
    """The turns of each split, and the `columns` that read the file the same way again."""
    chats = read_chats(path, columns, encoding)
    counts = label_counts(chats)
    labels = {label for count in counts.values() for label in count}
    if not 2 <= len(labels) <= MAX_LABELS:
        raise EmotraceError(
            f"{path}: {chats.columns['label']!r} holds {len(labels):,} distinct label(s) "
            f"({listing(sorted(labels), 5)}), and a model learns 2 to {MAX_LABELS}: "
            "mend the labels, or name another column with --label"
        )
    if missing_marks := sorted(labels & MISSING_VALUES):
        say(f"note: {path}: {listing(missing_marks)} will be learnt: only a blank label is context")
    stated = _stated_splits(chats, counts) if "split" in chats.columns else {}
    split_of = {name: split for name, split in stated.items() if name in counts}
    # What the file does not give is taken from its training dialogues.
    missing = [split for split in SPLITS[1:] if split not in split_of.values()]
    pool = {name: count for name, count in counts.items() if split_of.get(name, "train") == "train"}
    if missing:
        if split_of:
            say(f"note: {path}: {' and '.join(missing)} will be taken from the train dialogues")
        split_of |= stratified_split(pool, ["train", *missing])
    for split in SPLITS:
        if split not in split_of.values():
            raise EmotraceError(
                f"{path}: its {len(counts):,} labelled dialogue(s) leave none for {split}, as "
                "train needs every label: label more dialogues, or check --dialogue and --split"
            )
    turns = chats.turns.sort_by([("dialogue", "ascending"), ("turn", "ascending")])
    # Unlabelled dialogues feed the language model, unless the file holds them out.
    split_of = stated | split_of
    splits = pa.array([split_of.get(name, "train") for name in turns["dialogue"].to_pylist()])
    switched_off = {role: "" for role, header in columns.items() if not header}
    tables = {split: turns.filter(pc.equal(splits, split)) for split in SPLITS}
    return tables, chats.columns | switched_off


def label_counts(chats: Chats) -> LabelCounts:
    """How often each label occurs in each dialogue that has any. A file with none is refused."""
    labelled = chats.turns.filter(chats.turns["label"].is_valid())
    if not len(labelled):
        raise EmotraceError(
            f"{chats.sheet.path} has no labels in its columns {listing(chats.rows.column_names)}: "
            "name the column that holds them with --label"
        )
    counts: LabelCounts = defaultdict(Counter)
    for dialogue, label in zip(
        *labelled.select(["dialogue", "label"]).to_pydict().values(), strict=True
    ):
        counts[dialogue][label] += 1
    return dict(counts)


def stratified_split(counts: LabelCounts, splits: list[str]) -> dict[str, str]:
    """Deal out dialogues so that each split gets about its share of every label.

    Dialogues with the rarest labels go first, each to the split that most lacks its labels.
    One that has a label which train still lacks goes to train.
    """
    totals: Counter[str] = Counter()
    for count in counts.values():
        totals.update(count)
    shares = {split: SHARES[split] for split in splits}
    shares["train"] += 1 - sum(shares.values())
    held = {split: Counter[str]() for split in splits}
    dealt: Counter[str] = Counter()

    def lack(split: str, count: Counter[str]) -> float:
        """How far the split is behind its share of these labels, rare ones weighing most."""
        return sum(
            n * (shares[split] * (dealt[label] + 1) - held[split][label]) / totals[label]
            for label, n in count.items()
        )

    def rarest_first(name: str) -> tuple[int, bytes]:
        rarity = min(totals[label] for label in counts[name])
        return rarity, hashlib.sha256(f"{SEED}:{name}".encode()).digest()

    split_of = {}
    for name in sorted(counts, key=rarest_first):
        count = counts[name]
        is_new = any(label not in held["train"] for label in count)
        split = "train" if is_new else max(splits, key=lambda split: lack(split, count))
        split_of[name] = split
        held[split].update(count)
        dealt.update(count)
    for split in splits[1:]:
        if not held[split] and (spare := _spare_dialogue(split_of, counts, held["train"])):
            split_of[spare] = split
            held["train"] -= counts[spare]
    return split_of


def _spare_dialogue(
    split_of: dict[str, str], counts: LabelCounts, train: Counter[str]
) -> str | None:
    """A training dialogue whose labels all occur in others, to fill a small file's split."""
    for name in reversed(split_of):
        if split_of[name] == "train" and all(train[label] > n for label, n in counts[name].items()):
            return name
    return None


def _stated_splits(chats: Chats, counts: LabelCounts) -> dict[str, str]:
    """The split of each dialogue that names one in any of its rows, as labelled ones must."""
    header = chats.columns["split"]
    cells = chats.sheet.texts(header)
    stated: dict[str, str] = {}
    for name, row in zip(chats.turns["dialogue"].to_pylist(), chats.row_of_turn, strict=True):
        if not cells[row].strip():
            continue
        split = SPLIT_NAMES.get(header_key(cells[row]))
        if split is None:
            raise EmotraceError(
                f"{chats.sheet.where(row)}: {header!r} is {cells[row][:40]!r}: "
                f"write train, dev or test, {NEW_SPLIT}"
            )
        if stated.setdefault(name, split) != split:
            raise EmotraceError(
                f"{chats.sheet.where(row)}: dialogue {name[:40]!r} is in both {stated[name]} and "
                f"{split}: give each dialogue its own id and one split, {NEW_SPLIT}"
            )
    if unplaced := counts.keys() - stated.keys():
        turn = chats.turns["dialogue"].index(min(unplaced)).as_py()
        raise EmotraceError(
            f"{chats.where(turn)}: this dialogue has labels but no {header!r}: "
            f"write train, dev or test, {NEW_SPLIT}"
        )
    return stated
