"""Registering a user's labelled file as a corpus."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emotrace.common.errors import EmotraceError
from emotrace.common.files import whole_file
from emotrace.corpora.audit import audit, check_splits, repeated_dialogues
from emotrace.corpora.licensed import supplied_entries
from emotrace.corpora.split import Split
from emotrace.corpora.table import read_labelled_file
from emotrace.params import NAME_PATTERN, Params
from emotrace.project.git import keep_out_of_git, repository_of
from emotrace.project.params_file import Values, read_values, write_values
from emotrace.project.preset import is_bundled, own_corpus_block, preset_values
from emotrace.project.versions import check_project_params
from emotrace.tables.columns import listing

# Folders of inputs/ that hold no corpus, besides sample-*.
OTHER_INPUTS = ("encoder", "emolex")
# `dvc exp run -S` rewrites params.yaml through OmegaConf, which takes "${" and "???" for
# instructions. An escape would last for only one run.
INTERPOLATION = re.compile(r"\$(?=\{)|\A\?\?\?\Z")


@dataclass(frozen=True)
class Added:
    params: Params
    columns: Mapping[str, str]  # Each role's header.
    audit: dict[str, Any]
    notes: list[str]


def add_own_corpus(
    project: Path,
    name: str,
    file: Path,
    columns: Mapping[str, str],
    encoding: str | None,
    average: str | None,
    without: Sequence[str],
) -> Added:
    """Check everything first, then link `file` into inputs/ and select it in params.yaml."""
    values = read_values(project / "params.yaml")
    check_project_params(values, project)
    _check_name(name, values)
    if not file.is_file():
        raise EmotraceError(f"{file} is not a file: name the labelled file itself")
    # Not resolved: a link that the user points at each new export should still be followed.
    source = file.parent.resolve() / file.name
    folder = project.resolve() / "inputs" / name
    old_links = _links_to_replace(folder, source)
    repository = repository_of(project)

    tables, headers = read_labelled_file(file, columns, encoding)
    stored = _storable_headers(headers, file, encoding)
    splits = {split: Split(turns, str(file)) for split, turns in tables.items()}
    check_splits(splits)
    findings = audit(splits, repeated_dialogues(tables["train"], tables["test"]))

    # A name that is added again keeps its training settings, and its metric unless one is given.
    fresh = own_corpus_block(values["corpus"].get("meld") or preset_values()["corpus"]["meld"])
    block = values["corpus"].setdefault(name, fresh)
    block["source"] = fresh["source"] | {"columns": stored, "encoding": encoding}
    if average or without:
        block["metric"] = {"average": average or block["metric"]["average"], "without": without}
    labels = list(findings["train"]["classes"])
    block["metric"]["without"] = _known_labels(block["metric"]["without"], labels, file)
    values["corpora"] = list(dict.fromkeys([*values["corpora"], name]))
    if "sample" in values["corpora"]:
        values["corpora"].remove("sample")
    check_project_params(values, project)

    entry = source if source.parent == folder else _link(source, folder, project.resolve())
    for link in set(old_links) - {entry}:
        link.unlink()
    notes = list(_keep_private({entry, source, source.resolve()}, repository))
    params = write_values(project / "params.yaml", values)
    return Added(params, headers, findings, [*notes, *_toy_data_warning(params)])


def _check_name(name: str, values: Values) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise EmotraceError(
            f"{name!r} cannot name a corpus: use a letter, then letters, digits, - or _"
        )
    # Without regard to case, since the names become folders.
    folded = name.lower()
    if folded in (*preset_values()["corpus"], *OTHER_INPUTS) or folded.startswith("sample-"):
        raise EmotraceError(f"{name} is one of emotrace's own names: choose another")
    for other in values["corpus"]:
        if other != name and other.lower() == folded:
            raise EmotraceError(
                f"there is a corpus {other}: use that name to update it, or another"
            )


def _links_to_replace(folder: Path, source: Path) -> list[Path]:
    if folder.is_symlink() or folder.is_file():
        raise EmotraceError(f"{folder} is not a plain folder: move it away, or choose another name")
    others = [entry for entry in supplied_entries(folder) if entry != source]
    for entry in others:
        if not entry.is_symlink():
            raise EmotraceError(
                f"{entry} is in the way, as a corpus has one file: "
                "move it away, or choose another name"
            )
    return others


def _known_labels(wanted: Sequence[str], labels: Sequence[str], file: Path) -> list[str]:
    spellings = {label.casefold(): label for label in labels}
    found = set()
    for label in wanted:
        if label.strip().casefold() not in spellings:
            raise EmotraceError(
                f"{file} has no label {label!r} to leave out of the score: "
                f"give --without one of {listing(labels)}, or --metric alone to score them all"
            )
        found.add(spellings[label.strip().casefold()])
    if unsafe := sorted(filter(INTERPOLATION.search, found)):
        raise EmotraceError(f"DVC cannot keep {unsafe[0]!r} in params.yaml: rename it in {file}")
    if len(found) == len(labels):
        raise EmotraceError(f"--without names every label of {file}: leave one to be scored")
    return sorted(found)


def _storable_headers(headers: dict[str, str], file: Path, encoding: str | None) -> dict[str, str]:
    """The headers, with a space added where DVC would misread one. The reader ignores spaces."""
    stored = {role: INTERPOLATION.sub(r"\g<0> ", header) for role, header in headers.items()}
    if stored != headers:
        with suppress(EmotraceError):
            if read_labelled_file(file, stored, encoding)[1] == headers:
                return stored
        unsafe = next(filter(INTERPOLATION.search, headers.values()))
        raise EmotraceError(f"DVC cannot keep {unsafe!r} in params.yaml: rename it in {file}")
    return stored


def _link(source: Path, folder: Path, project: Path) -> Path:
    # A fixed name, because the corpus stage passes over some, such as those that start with a dot.
    link = folder / f"turns{source.suffix}"
    # Relative within the project, so that the project can move.
    target = os.path.relpath(source, folder.resolve()) if source.is_relative_to(project) else source
    with whole_file(link) as draft:
        draft.symlink_to(target)
    return link


def _keep_private(files: set[Path], repository: Path | None) -> Iterator[str]:
    for file in sorted({file.parent.resolve() / file.name for file in files}):
        if repository and file.is_relative_to(repository) and not keep_out_of_git(file, repository):
            yield (
                f"warning: git tracks {file}, or a rule in .gitignore lets it in. "
                "`git rm --cached` stops the tracking; earlier commits keep their copy."
            )


def _toy_data_warning(params: Params) -> Iterator[str]:
    toys = []
    if params.kinet.variants and any(
        is_bundled(f.url) for f in (params.conceptnet, params.senticnet)
    ):
        toys.append("knowledge")
    if params.lstm.variants and any(is_bundled(file.url) for file in params.lm.files.values()):
        toys.append("language-model text")
    if toys:
        yield (
            f"This project is still on the sample's toy {' and '.join(toys)}. "
            "`emotrace preset laptop` switches to the real sources, and keeps your corpus."
        )
