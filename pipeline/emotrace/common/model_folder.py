"""The manifest that makes a folder a model: its format version, labels and checksums."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from emotrace.common.errors import EmotraceError
from emotrace.common.files import read_json, sha256_of, write_json

FORMAT_VERSION = 1
MANIFEST = "model.json"
CARD = "README.md"
CURVE = "curve.json"


class Manifest(BaseModel):
    format: int = FORMAT_VERSION
    kind: Literal["kinet", "lstm"]
    labels: list[str]
    metric: dict[str, Any]  # the corpus's `metric` block
    temperature: float  # divides the log-probabilities; fitted on dev
    config: dict[str, Any]  # whatever rebuilds this kind of model
    files: dict[str, str] = {}  # name to SHA-256


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Seal the files already in `folder`. The card stays free to edit."""
    files = {path.name: sha256_of(path) for path in sorted(folder.iterdir()) if path.name != CARD}
    fields = manifest.model_copy(update={"files": files}).model_dump(mode="json")
    write_json(folder / MANIFEST, fields | {"sha256": _checksum(fields)})


def _checksum(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def read_manifest(folder: Path) -> Manifest:
    """Read a model's manifest, refusing a newer format and any missing or altered file."""
    path = folder / MANIFEST
    if not path.is_file():
        raise EmotraceError(
            f"{folder} is not a model folder: it has no {MANIFEST}. "
            "Models are in models/<kinet or lstm>/<corpus>/<variant>/seed<k>"
        )
    try:
        fields = read_json(path)
        newer = fields["format"] > FORMAT_VERSION
        intact = fields.pop("sha256", None) == _checksum(fields)
    except ValueError, KeyError, TypeError:
        newer = intact = False
    if newer:
        raise EmotraceError(
            f"{folder} has format {fields['format']}, newer than the {FORMAT_VERSION} "
            "that this emotrace reads: upgrade emotrace"
        )
    if not intact:
        raise EmotraceError(f"{path} is edited or damaged: copy the model folder again")
    manifest = Manifest.model_validate(fields)
    for name, sha256 in manifest.files.items():
        file = folder / Path(name).name
        if not file.is_file() or sha256_of(file) != sha256:
            raise EmotraceError(f"{file} is missing or damaged: copy the model folder again")
    return manifest
