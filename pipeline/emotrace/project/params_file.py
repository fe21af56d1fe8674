"""Giving params.yaml new values while its comments and layout stay."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedMap, CommentedSeq, YAMLError
from ruamel.yaml.error import CommentMark
from ruamel.yaml.tokens import CommentToken

from emotrace.common.errors import EmotraceError
from emotrace.common.files import whole_file
from emotrace.params import Params
from emotrace.project.versions import check_project_params

Values = dict[str, Any]


def read_values(path: Path) -> Values:
    """A YAML file's values, unchecked. Numbers remember how they were spelt."""
    values: Values = _without_layout(_read_document(path))
    return values


def write_values(path: Path, values: Values) -> Params:
    """Make the file hold `values`, or raise and leave it as it is if they are not valid params."""
    document = _read_document(path)
    _update_block(document, values)
    text = io.StringIO()
    _round_trip().dump(document, text)
    params = check_project_params(YAML(typ="safe").load(text.getvalue()), path.parent)
    with whole_file(path.resolve()) as draft:
        draft.write_text(text.getvalue(), encoding="utf-8")
    return params


def _round_trip() -> YAML:
    yaml = YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.preserve_quotes = True
    yaml.width = 4096  # Long URLs stay on their key's line.
    return yaml


def _read_document(path: Path) -> CommentedMap:
    if not path.is_file():
        raise EmotraceError(
            f"there is no {path}: run this in a project's folder, or make one with `emotrace init`"
        )
    way_out = f"mend it, or restore it with `git restore {path.name}`"
    try:
        document = _round_trip().load(path)
    except YAMLError as error:
        reason = " ".join(str(error).split())
        raise EmotraceError(f"{path} is not valid YAML ({reason}): {way_out}") from None
    if not isinstance(document, CommentedMap | None):
        raise EmotraceError(f"{path} does not hold keys and values: {way_out}")
    return document or CommentedMap()


def _without_layout(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_layout(value) for key, value in node.items()}
    return list(map(_without_layout, node)) if isinstance(node, list) else node


def _as_node(value: Any) -> Any:
    if isinstance(value, dict):
        return CommentedMap((key, _as_node(item)) for key, item in value.items())
    return CommentedSeq(value) if isinstance(value, list) else value


def _same(old: Any, new: Any) -> bool:
    """Equal, and of one kind: 1, 1.0 and true differ to the checker."""
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new, strict=True))
    kinds = (bool, float)
    return bool(old == new) and all(isinstance(old, k) == isinstance(new, k) for k in kinds)


def _is_aliased(node: Any) -> bool:
    return isinstance(node, CommentedMap) and bool(node.merge or node.anchor.value)


def _update_block(block: CommentedMap, values: Values) -> None:
    for key in [key for key in block if key not in values]:
        del block[key]
    position = 0
    for key, value in values.items():
        if key not in block:
            block.insert(position, key, _as_node(value))
        elif _is_aliased(block[key]):
            _replace(block, key, value)  # Editing it would edit its other uses too.
        elif isinstance(value, dict) and value and isinstance(block[key], dict) and block[key]:
            same_keys = block[key].keys() == value.keys()
            lines_below = "" if same_keys else _cut_lines_below(block, key)
            _update_block(block[key], value)
            _add_lines_below(block, key, lines_below)
        elif not _same(block[key], value):
            _replace(block, key, value)
        position = list(block).index(key) + 1


def _replace(block: CommentedMap, key: str, value: Any) -> None:
    lines_below = _cut_lines_below(block, key)
    remark = _comment(block, key).strip()
    block.ca.items.pop(key, None)
    block[key] = None  # Or a new string would inherit the old one's quotes.
    block[key] = _as_node(value)
    _set_comment(block, key, remark)
    _add_lines_below(block, key, lines_below)


# ruamel keeps the blank lines and comments between two keys with the last scalar above them, as
# the rest of that scalar's end-of-line comment. They have to move when that scalar goes.


def _cut_lines_below(block: Any, key: Any) -> str:
    block, key = _last_scalar(block, key)
    remark, _, lines_below = _comment(block, key).partition("\n")
    if lines_below:
        _set_comment(block, key, remark)
    return lines_below


def _add_lines_below(block: Any, key: Any, lines: str) -> None:
    if lines:
        block, key = _last_scalar(block, key)
        remark, _, lines_there = _comment(block, key).partition("\n")
        _set_comment(block, key, remark, lines_there + lines)


def _last_scalar(block: Any, key: Any) -> tuple[Any, Any]:
    collection = (CommentedMap, CommentedSeq)
    while isinstance(inner := block[key], collection) and inner and not inner.fa.flow_style():
        block, key = inner, list(inner)[-1] if isinstance(inner, dict) else len(inner) - 1
    return block, key


def _comment_slot(block: Any, key: Any) -> tuple[list[Any], int]:
    return block.ca.items.setdefault(key, [None] * 4), 2 if isinstance(block, dict) else 0


def _comment(block: Any, key: Any) -> str:
    slots, index = _comment_slot(block, key)
    return str(slots[index].value) if slots[index] else ""


def _set_comment(block: Any, key: Any, remark: str, lines_below: str = "") -> None:
    # From column 0 ruamel puts one space after the value, however long it is. This adds another.
    text = (f" {remark.strip()}" if remark else "") + "\n" + lines_below
    slots, index = _comment_slot(block, key)
    slots[index] = CommentToken(text, CommentMark(0)) if remark or lines_below else None
