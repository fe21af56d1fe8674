"""JSON and JSON Lines: a record per turn, or dialogues that hold their messages."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from emotrace.common.errors import EmotraceError
from emotrace.tables.columns import RANKS, header_key, listing, roles_among
from emotrace.tables.sheet import Sheet, cell_text, check_width, distinct_headers, text_column

LISTS_OF_TURNS = frozenset(
    ["messages", "turns", "utterances", "conversation", "conversations", "dialogue", "dialog"]
)
NOT_SPACE = re.compile(r"\S")

Record = dict[str, Any]


def read_json_records(path: Path, text: str, named: Mapping[str, str]) -> Sheet:
    """Read one JSON value, or several one after another."""
    decoder = json.JSONDecoder(
        parse_float=_exact_float, parse_constant=lambda _: None, strict=False
    )
    values, end = [], 0
    try:
        while start := NOT_SPACE.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
        return sheet_of_records(path, values[0] if len(values) == 1 else values, named)
    except EmotraceError:
        raise
    except json.JSONDecodeError as error:
        raise EmotraceError(
            f"{path}, line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}): "
            "mend it, or export the file again"
        ) from None
    except RecursionError, ValueError:
        raise EmotraceError(
            f"{path} holds JSON that is nested too deeply, or a number of thousands of digits: "
            "export plain rows"
        ) from None


def sheet_of_records(path: Path, value: Any, named: Mapping[str, str]) -> Sheet:
    """A row per turn, each with the fields of the dialogue that holds it."""
    walk = _Walk(path, named)
    walk.visit(value if isinstance(value, list) else [value], {})
    groups = walk.groups
    turns = [turn for _, group in groups for turn in group]
    own = _columns(path, turns)
    inherited = {}
    for name, values in _columns(path, [fields for fields, _ in groups]).items():
        clashes = name in own or header_key(name) == "id"
        inherited[f"dialogue_{name}" if clashes else name] = values
    dialogue = None
    if "dialogue" not in roles_among(own, named) and (len(groups) > 1 or inherited):
        dialogue = _identifier(inherited)
        if dialogue is None:
            dialogue = "dialogue_number"
            inherited[dialogue] = list(range(1, len(groups) + 1))
    group_of_turn = pa.array([k for k, (_, group) in enumerate(groups) for _ in group], pa.int64())
    columns = [_typed(values).take(group_of_turn) for values in inherited.values()]
    columns += [_typed(values) for values in own.values()]
    names = distinct_headers([*inherited, *own])
    notes = [f"{walk.empty:,} dialogue(s) hold no turns"] if walk.empty else []
    if walk.unread:
        notes.append(f"the list(s) {listing(sorted(walk.unread))} were not read as turns")
    return Sheet(
        path,
        pa.table(columns, names=names),
        range(1, len(turns) + 1),
        "turn",
        notes,
        dialogue and names[list(inherited).index(dialogue)],
        frozenset(names[: len(inherited)]),
    )


@dataclass
class _Walk:
    """Collects each list of turns, with the fields of the records around it."""

    path: Path
    named: Mapping[str, str]
    groups: list[tuple[Record, list[Record]]] = field(default_factory=list)
    empty: int = 0
    unread: set[str] = field(default_factory=set)

    def visit(self, items: list[Any], outer: Record) -> None:
        turns = []
        self.empty += not items
        for item in items:
            if isinstance(item, list) and [type(part) for part in item] == [str, str]:
                turns.append({"speaker": item[0], "text": item[1]})
            elif isinstance(item, list):
                self.visit(item, outer)
            elif not isinstance(item, dict):
                raise EmotraceError(
                    f"{self.path} has {item!r:.40} where a turn should be: "
                    'write each turn as {"speaker": ..., "text": ...}'
                )
            elif keys := self._lists_of_turns(item := self._unzipped(item)):
                rest = {key: value for key, value in item.items() if key not in keys}
                # Other lists of records, such as an export's users, are too big for each row.
                tables = {key for key in rest if _is_table(rest[key])}
                self.unread |= tables
                fields = dict(self._flat({key: rest[key] for key in rest if key not in tables}))
                for key in keys:
                    own_id = {"dialogue": key} if len(keys) > 1 else {}
                    inner = [item[key]] if isinstance(item[key], dict) else item[key] or []
                    self.visit(inner, outer | fields | own_id)
            else:
                turns.append(dict(self._flat(item)))
        if turns:
            self.groups.append((outer, turns))

    def _unzipped(self, record: Record) -> Record:
        """Make turns of parallel fields: {"speaker": [...], "text": [...]}, or pandas' columns."""
        fields = {key: value for key, value in record.items() if isinstance(value, list | dict)}
        if not fields:
            return record
        if all(key.isdigit() and _is_turn(value) for key, value in record.items()):
            return {"turns": list(record.values())}  # pandas' rows under their index
        lists = {
            key: list(value.values()) if isinstance(value, dict) else value
            for key, value in fields.items()
            if isinstance(value, list) or all(map(str.isdigit, value))
        }
        for key, texts in lists.items():
            is_dialogue = header_key(key) in LISTS_OF_TURNS
            is_text = "text" in roles_among([key], self.named)
            if (is_dialogue or is_text) and any(isinstance(text, str) for text in texts):
                parallel = {name: each for name, each in lists.items() if len(each) == len(texts)}
                others = roles_among(parallel.keys() - {key}, self.named)
                if is_dialogue or others or len(parallel) == len(record):
                    names = ["text" if is_dialogue and name == key else name for name in parallel]
                    rows = zip(*parallel.values(), strict=True)
                    rest = {name: value for name, value in record.items() if name not in parallel}
                    return rest | {"turns": [dict(zip(names, row, strict=True)) for row in rows]}
        return record

    def _lists_of_turns(self, record: Record) -> list[str]:
        """The keys under which a record holds turns or dialogues; none if it is itself a turn."""
        lists = [key for key, value in record.items() if isinstance(value, list)]
        if usual := [key for key in lists if header_key(key) in LISTS_OF_TURNS]:
            return usual[:1]
        own = [key for key in record if key not in lists or not any(map(_is_turn, record[key]))]
        if "text" in roles_among(own, self.named):
            return []
        nested = [key for key in lists if any(isinstance(x, dict | list) for x in record[key])]
        if len(lists) == len(record):  # Dialogues under their ids, or an export's tables.
            others = [key for key in nested if _is_table(record[key])]
            others = [key for key in others if not self._holds(record[key], "text")]
            return lists if others == nested else [key for key in lists if key not in others]
        if len(nested) > 1:
            nested = [key for key in nested if self._holds(record[key], "speaker", "text")]
        if nested:  # A wrapper such as {"count": 2, "data": [...]}.
            return nested if len(nested) == 1 else []
        objects = [key for key, value in record.items() if isinstance(value, dict)]
        objects = [key for key in objects if self._holds(record[key], "text")]
        if objects:
            return objects if all(self._lists_of_turns(record[key]) for key in objects) else []
        null = [key for key in record if record[key] is None and header_key(key) in LISTS_OF_TURNS]
        return [] if "speaker" in roles_among(record, self.named) else null[:1]

    def _holds(self, value: Any, *roles: str) -> bool:
        """Whether some record within `value` has a field for each role."""
        if isinstance(value, dict):
            if roles_among(value, self.named).issuperset(roles):
                return True
            value = list(value.values())
        return isinstance(value, list) and any(self._holds(item, *roles) for item in value)

    def _flat(self, record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
        """Fields such as `author.name`, with a text that comes in parts put together."""
        for key, value in record.items():
            if not isinstance(value, dict | list):
                yield prefix + key, value
            elif "text" in roles_among([prefix + key], self.named) and not _is_turn(value):
                yield prefix + key, joined_parts(value)
            elif isinstance(value, dict):
                yield from self._flat(value, f"{prefix}{key}.")
            else:
                yield prefix + key, value


def joined_parts(content: Any) -> str:
    """The text of a message whose content is a list of parts, some of them perhaps images."""
    if isinstance(content, dict):
        keys = ("text", "parts", "content", "value", "body")
        return next((joined_parts(content[key]) for key in keys if content.get(key)), "")
    if isinstance(content, list):
        return "\n".join(filter(None, map(joined_parts, content)))
    return cell_text(content)


def _is_turn(value: Any) -> bool:
    """Whether a value under a name such as `message` is a whole turn, speaker and all."""
    return isinstance(value, dict) and {"speaker", "text"} <= roles_among(value, {})


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _columns(path: Path, records: list[Record]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for record in records for name in record)
    check_width(path, len(names))
    return {name: [record.get(name) for record in records] for name in names}


def _identifier(columns: dict[str, list[Any]]) -> str | None:
    """The best field that gives each dialogue an id of its own."""
    ranks = RANKS["dialogue"]
    usual = [name for name in columns if header_key(name) in ranks]
    for name in sorted(usual, key=lambda name: ranks[header_key(name)]):
        if len({cell_text(value).strip() for value in columns[name]} - {""}) == len(columns[name]):
            return name
    return None


def _exact_float(literal: str) -> float | str:
    """A number, unless that would change its spelling: the ids 1.1 and 1.10 differ."""
    number = float(literal)
    return number if repr(number) == literal else literal


def _typed(values: list[Any]) -> pa.Array:
    """A column of numbers or of booleans if all its values are, and otherwise of text."""
    types = set(map(type, values)) - {type(None)}
    if types == {bool} or (
        types and types <= {int, float} and all(abs(value or 0) < 2**53 for value in values)
    ):
        return pa.array(values)
    return text_column([value if value is None else cell_text(value) for value in values])
