"""What every stage script shares. Import it before emotrace."""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

# A queued experiment runs in a copy of the project, and must import that copy's library.
SOURCE_ROOT = Path(__file__).resolve().parent.parent / "pipeline"
sys.path.insert(0, str(SOURCE_ROOT))

try:
    import typer

    from emotrace.common.errors import one_line_errors
    from emotrace.common.files import read_json, sha256_of, whole_folder
    from emotrace.common.garbage import collect_garbage_rarely
    from emotrace.params import Params, load_params
except ModuleNotFoundError as error:
    sys.exit(f"error: {sys.executable} has no {error.name}: activate emotrace's environment")

collect_garbage_rarely()

# The real workspace, also from inside a queued experiment's copy.
WORKSPACE = Path(os.environ.get("DVC_ROOT", "."))
# Downloads and checkpoints live here, because DVC deletes a stage's outputs before it runs.
SCRATCH = WORKSPACE / ".emotrace"


def run(main: Callable[..., None]) -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(main)
    with one_line_errors():
        app()


def read_params() -> Params:
    """All of params.yaml, checked: whichever stage runs first refuses a bad key anywhere."""
    return load_params(Path("params.yaml"))


def keep_out(package: str) -> None:
    """Make `package` look absent, as torch to spaCy, which would be slow to import it unused."""
    sys.modules.setdefault(package, None)  # type: ignore[arg-type]


def skipped(model: str, *outputs: Path) -> bool:
    """Whether `model` has no variants. If so, leave a placeholder in each output folder."""
    if read_json(Path(f"data/plan/{model}.json"))["wanted"]:
        return False
    for output in outputs:
        with whole_folder(output) as draft:
            (draft / "skipped").write_text(f"{model}.variants is empty\n")
    return True


def watch(files: Sequence[Path], dependency: Path) -> None:
    """Make DVC notice changes to `files`, by linking each from inside a folder that it tracks.

    DVC follows links to files but not to folders, and dvc.yaml cannot name an optional path.
    """
    links = dependency / ".watched"
    shutil.rmtree(links, ignore_errors=True)
    for number, file in enumerate(files):
        links.mkdir(exist_ok=True)
        target = file.absolute()
        if target.is_relative_to(Path.cwd()):  # A copy of the project must watch its own files.
            target = Path(os.path.relpath(target, links))
        (links / f"{number}-{file.name}").symlink_to(target)


def fingerprint(settings: Any, *inputs: Path) -> str:
    """A hash of the settings (JSON values or params blocks) and of the input files and folders."""
    files = [
        file
        for path in inputs
        for file in ([path] if path.is_file() else sorted(path.rglob("*")))
        if file.is_file() and "__pycache__" not in file.parts
    ]
    described = json.dumps([settings, list(map(sha256_of, files))], default=vars, sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()


def training_code(model: str) -> list[Path]:
    """The source that decides a model's weights, for `fingerprint`."""
    parts = ("common", "training", "scoring/metrics.py", model)
    return [Path(sys.argv[0]), *(SOURCE_ROOT / "emotrace" / part for part in parts)]


def checkpoint_file(output: Path, inputs_fingerprint: str) -> Path:
    """Where training for `output` keeps its progress. Other params or data give another file."""
    return SCRATCH / "checkpoints" / "-".join(output.parts) / f"{inputs_fingerprint}.safetensors"
