"""Making a new DVC project out of the pipeline's own files."""

import shutil
from pathlib import Path
from subprocess import CalledProcessError

from emotrace.common.errors import EmotraceError
from emotrace.project.git import repository_of, start_repository
from emotrace.project.params_file import write_values
from emotrace.project.preset import preset_values
from emotrace.project.template import PACKED_FOLDER, template_files

LIBRARY = Path(__file__).resolve().parent.parent
README = """\
# An emotrace project

Emotion recognition in conversation, as a DVC pipeline. With emotrace's environment active:

```sh
dvc repro                            # run every stage; at first, on the bundled sample
emotrace preset laptop               # switch to real data and knowledge
emotrace add-corpus chats FILE       # train on your own labelled conversations
dvc exp run -S epsilon=0.5           # try another setting
emotrace compare                     # show the scores
```

`params.yaml` holds every setting and `dvc.yaml` the stages, which run the code in `stages/` and
`pipeline/`. Models appear in `models/` and scores in `metrics/`.
Git ignores your own files in `inputs/`.
"""


def create_project(folder: Path) -> list[str]:
    """Fill `folder`, which is empty or absent, or leave it as it was. Returns notes to show."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise EmotraceError(f"{folder} is not an empty folder: name one that is new or empty")
    folder = folder.resolve()
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return _fill(folder)
    except BaseException:
        # The folder itself stays if it was there: it may be the shell's working folder.
        for path in created[-1:] or list(folder.iterdir()):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            elif path.exists():
                path.unlink()
        raise


def _fill(folder: Path) -> list[str]:
    notes = []
    if outer := repository_of(folder):
        notes.append(f"It has its own git repository; the one around it, {outer}, is untouched.")
    _copy_files(folder)
    # A checkout's params.yaml may be on another preset, or name its owner's corpora.
    write_values(folder / "params.yaml", preset_values())
    (folder / "README.md").write_text(README, encoding="utf-8")
    if unset := start_repository(folder):
        notes.append(
            f"Git had no {' or '.join(unset)}, which experiments need, so this project has a "
            f"stand-in. Set yours there with `git config {unset[0]} ...`."
        )
    return notes


def _copy_files(folder: Path) -> None:
    packed = LIBRARY / PACKED_FOLDER
    root = packed if packed.is_dir() else LIBRARY.parent.parent
    try:
        sources = {name: root / name for name in template_files(root)}
    except CalledProcessError:
        raise EmotraceError(f"git cannot list the files of {root}: see its message above") from None
    if "dvc.yaml" not in sources:
        raise EmotraceError(f"{root} lacks the pipeline's files: install emotrace again")
    for file in LIBRARY.rglob("*"):
        name = file.relative_to(LIBRARY)
        left_out = (part in (PACKED_FOLDER, "__pycache__") or part[0] == "." for part in name.parts)
        if file.is_file() and not any(left_out):
            sources[f"pipeline/emotrace/{name}"] = file
    for target, source in sources.items():
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        # Not the mode: an installation may be read-only.
        shutil.copyfile(source, folder / target)
