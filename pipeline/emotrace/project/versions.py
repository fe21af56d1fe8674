"""Settings newer than a project. Its stages run its own copy of the library, which refuses them."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from emotrace.params import Params, check_params

Values = dict[str, Any]
DEFAULTS_FILE = "project/presets/sample.yaml"


def newer_settings(project: Path) -> Values:
    """The defaults of the `kinet.train` keys that the project's copy does not have."""
    own = project / "pipeline/emotrace" / DEFAULTS_FILE
    if not own.is_file():
        return {}
    installed = Path(__file__).parent.parent / DEFAULTS_FILE
    ours, theirs = (YAML(typ="safe").load(file)["kinet"]["train"] for file in (installed, own))
    return {key: value for key, value in ours.items() if key not in theirs}


def check_project_params(values: Values, project: Path) -> Params:
    """As `check_params`, but the keys that are newer than the project may be absent."""
    kinet = values.get("kinet")
    if isinstance(kinet, dict) and isinstance(kinet.get("train"), dict):
        values = values | {"kinet": kinet | {"train": newer_settings(project) | kinet["train"]}}
    return check_params(values)
