"""Presets: the defaults, a preset's differences, and what is the user's own."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emotrace.common.errors import EmotraceError
from emotrace.corpora.licensed import LICENSED, is_supplied
from emotrace.params import Params
from emotrace.project.params_file import Values, read_values, write_values
from emotrace.project.versions import newer_settings

PRESETS = Path(__file__).parent / "presets"
DEFAULTS = "sample"
TRAINING_BLOCKS = ("kinet", "lm", "lstm")
# Blocks whose keys vary, so that one replaces another whole.
OPEN_BLOCKS = ("files", "columns")
ABSENT = "(absent)"


@dataclass(frozen=True)
class Applied:
    params: Params
    changes: list[tuple[str, Any, Any]]  # The dotted key, its old value and its new one.
    notes: list[str]


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def preset_values(name: str = DEFAULTS) -> Values:
    values = read_values(PRESETS / f"{name}.yaml")
    if name == DEFAULTS:
        return values
    return _overlaid(preset_values(values.pop("based_on", DEFAULTS)), values)


def apply_preset(name: str, project: Path) -> Applied:
    if name not in preset_names():
        raise EmotraceError(f"there is no preset {name!r}: choose {', '.join(preset_names())}")
    path = project / "params.yaml"
    old, new = read_values(path), preset_values(name)
    for key, default in newer_settings(project).items():
        if new["kinet"]["train"].pop(key) != default:
            raise EmotraceError(
                f"the preset {name} sets kinet.train.{key}, which this project's pipeline lacks: "
                "copy dvc.yaml, stages/ and pipeline/ from a project made by `emotrace init`"
            )
    notes = [
        *_leave_out_licensed_corpora(new, project),
        *_keep_local_paths(old, new, project, keep_data=name != DEFAULTS),
        *_keep_own_corpora(old, new),
        *_keep_own_variants(old, new),
    ]
    new["encoder_sha256"] |= _extra(old, new, "encoder_sha256")
    return Applied(write_values(path, new), list(_changes(old, new)), notes)


def own_corpus_block(meld: Values) -> Values:
    """What a user's corpus starts from: a table scored by macro F1, and MELD's training."""
    return {
        "source": {"format": "table", "files": {}, "columns": {}, "encoding": None},
        "terms": "the user's own data",
        "metric": {"average": "macro", "without": []},
        **{part: deepcopy(meld[part]) for part in TRAINING_BLOCKS},
    }


def training_runs(params: Params) -> dict[str, int]:
    """How many training stages of each kind the params ask for, cached or not."""
    per_variant = len(params.corpora) * len(params.seeds)
    # In each direction, one is pretrained and then fine-tuned on each corpus.
    language_models = 2 * (1 + len(params.corpora)) if params.lstm.variants else 0
    return {
        "KI-Net": per_variant * len(params.kinet.variants),
        "language model": language_models,
        "LSTM classifier": per_variant * len(params.lstm.variants),
    }


def is_bundled(url: str) -> bool:
    return Path(url).as_posix().startswith(("inputs/sample-knowledge/", "inputs/sample-text/"))


def _leave_out_licensed_corpora(new: Values, project: Path) -> Iterator[str]:
    for name in LICENSED:
        if name in new["corpora"] and not is_supplied(project / "inputs" / name):
            new["corpora"].remove(name)
            yield (
                f"Left out {name}, which is licensed: ask for it from {LICENSED[name]}, "
                f"put it in inputs/{name}/ and apply this preset again."
            )


def _keep_local_paths(old: Values, new: Values, project: Path, keep_data: bool) -> Iterator[str]:
    encoder = old.get("encoder")
    if isinstance(encoder, str) and encoder and _is_folder_name(encoder, project):
        yield f"Kept your encoder folder {encoder}; the preset's encoder is {new['encoder']}."
        new["encoder"] = encoder

    holders: list[tuple[str, ...]] = [("corpus", name, "source", "files") for name in new["corpus"]]
    if keep_data:
        holders += [(), ("lm", "files")]  # ConceptNet and SenticNet are at the top level.
    for keys in holders:
        old_files, new_files = _block(old, *keys), _block(new, *keys)
        local = {key: file for key, file in old_files.items() if _is_local(file)}
        if not keys:
            local = {key: file for key, file in local.items() if key in new_files}
        elif local.keys() - new_files.keys():  # One archive and separate files do not mix.
            new_files.clear()
            new_files.update(old_files)
        for key, file in local.items():
            new_files[key] = {"url": file["url"], "sha256": file["sha256"]}
            yield f"Kept your local {'.'.join((*keys, key))}: {file['url']}."
        if local and keys == ("lm", "files"):
            terms = old["lm"].get("terms")
            if isinstance(terms, str) and terms != preset_values()["lm"]["terms"]:
                new["lm"]["terms"] = terms  # They describe the text that was kept.


def _is_folder_name(encoder: str, project: Path) -> bool:
    # A hub name is `name` or `owner/name`. A folder on a drive that is not mounted stays too.
    never_on_hub = encoder.startswith(("/", ".", "~", "inputs/")) or encoder.count("/") > 1
    return never_on_hub or (project / encoder).is_dir()


def _is_local(file: Any) -> bool:
    url = file.get("url") if isinstance(file, dict) and "sha256" in file else None
    if not isinstance(url, str) or not url:
        return False
    return not (url.lower().startswith(("http://", "https://", "pip:")) or is_bundled(url))


def _keep_own_corpora(old: Values, new: Values) -> Iterator[str]:
    selected = old["corpora"] if isinstance(old.get("corpora"), list) else []
    presets_meld = [preset_values(name)["corpus"]["meld"] for name in preset_names()]
    for name, block in _extra(old, new, "corpus").items():
        if not isinstance(block, dict):
            continue
        kept = _repaired(own_corpus_block(new["corpus"]["meld"]), block)
        edited = []
        for part in TRAINING_BLOCKS:
            # A setting is the user's if it is not what `add-corpus` or a preset copied from MELD.
            untouched = any(kept[part] == meld[part] for meld in presets_meld)
            old_meld = _block(old, "corpus", "meld", part)
            for key, value in new["corpus"]["meld"][part].items():
                if untouched or kept[part][key] in (value, old_meld.get(key)):
                    kept[part][key] = deepcopy(value)
                else:
                    edited.append(f"{part}.{key}")
        new["corpus"][name] = kept
        if name in selected:
            new["corpora"].append(name)
        but = f", except those you changed: {', '.join(edited)}" if edited else ""
        yield f"Kept your corpus {name}. It has this preset's training settings for MELD{but}."


def _keep_own_variants(old: Values, new: Values) -> Iterator[str]:
    blocks = new["kinet"]["variant"]
    for name, block in _extra(old, new, "kinet", "variant").items():
        if isinstance(block, dict):
            blocks[name] = _repaired(blocks["full"], block)
            yield f"Kept your variant {name}; list it in kinet.variants to train it."


def _block(values: Any, *keys: str) -> Values:
    """The block at `keys`, or an empty one where a damaged file has none."""
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values if isinstance(values, dict) else {}


def _extra(old: Values, new: Values, *keys: str) -> Values:
    return {
        key: value for key, value in _block(old, *keys).items() if key not in _block(new, *keys)
    }


def _overlaid(base: Values, changes: Values) -> Values:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and key not in OPEN_BLOCKS
        merged[key] = _overlaid(_block(base, key), value) if nested else value
    return merged


def _repaired(template: Values, block: Values) -> Values:
    """`block` with exactly the template's keys, and the template's values for those it lacks."""
    return {
        key: _repaired(value, _block(block, key))
        if isinstance(value, dict) and key not in OPEN_BLOCKS
        else block.get(key, value)
        for key, value in template.items()
    }


def _changes(old: Any, new: Any, *keys: str) -> Iterator[tuple[str, Any, Any]]:
    if old == new:
        return
    blocks = [side for side in (new, old) if isinstance(side, dict) and side]
    if blocks and all(isinstance(side, dict) or side == ABSENT for side in (old, new)):
        for key in dict.fromkeys(key for block in blocks for key in block):
            before, after = _block(old).get(key, ABSENT), _block(new).get(key, ABSENT)
            yield from _changes(before, after, *keys, str(key))
    else:
        yield ".".join(keys), old, new
