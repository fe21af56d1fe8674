"""Reading evaluations from the workspace, git revisions and experiments, through DVC."""

from collections.abc import Sequence

from dvc.api import DVCFileSystem
from dvc.exceptions import DvcException, NotDvcRepoError
from dvc.scm import RevError
from dvc_data.index.index import DataIndexDirError

from emotrace.common.errors import EmotraceError
from emotrace.comparison.contrasts import Contrast, contrast
from emotrace.comparison.systems import MODELS, System, read_systems

WORKSPACE = "workspace"


def compare_revisions(
    revisions: Sequence[str],
    baseline: str | None = None,
    model: str | None = None,
    corpus: str | None = None,
    split: str | None = None,
) -> list[Contrast]:
    """Compare revisions of the current project. `baseline` is one of them, or a variant."""
    revisions = list(dict.fromkeys(revisions)) or [WORKSPACE]
    first, variant = (baseline, None) if baseline in revisions else (revisions[0], baseline)
    systems = [
        system
        for revision in revisions
        for system in _select(revision, _read_revision(revision, model), corpus, split)
    ]
    variants = dict.fromkeys(system.variant for system in systems if system.revision == first)
    if variant is not None and variant not in variants:
        raise EmotraceError(
            f"--baseline {variant} is neither a listed revision nor a variant scored in {first}: "
            f"choose from {', '.join([*revisions, *variants])}"
        )
    return contrast(systems, str(first), variant)


def _select(
    revision: str, systems: list[System], corpus: str | None, split: str | None
) -> list[System]:
    if not systems:
        raise EmotraceError(f"{revision} has no runs to compare: its `variants` list is empty")
    for field, wanted in (("corpus", corpus), ("split", split)):
        found = dict.fromkeys(getattr(system, field) for system in systems)
        if wanted is not None and wanted not in found:
            raise EmotraceError(
                f"{revision} has no scores for --{field} {wanted}: choose from {', '.join(found)}"
            )
        systems = [system for system in systems if wanted in (None, getattr(system, field))]
    return systems


def _read_revision(revision: str, only_model: str | None) -> list[System]:
    files = DVCFileSystem(rev=None if revision == WORKSPACE else revision)

    def read_model(model: str) -> list[System]:
        folder = f"/data/evaluation/{model}"
        return read_systems(revision, model, lambda name: files.read_bytes(f"{folder}/{name}"))

    try:
        return [one for model in MODELS if only_model in (None, model) for one in read_model(model)]
    except NotDvcRepoError:
        raise EmotraceError("this folder is not in a project: go to one first") from None
    except RevError:
        raise EmotraceError(
            f"{revision} is not `workspace`, a git revision or one finished experiment: "
            "see `dvc exp show`, and start queued ones with `dvc exp run --run-all`"
        ) from None
    except FileNotFoundError, DataIndexDirError:
        where = "is missing" if revision == WORKSPACE else "is not in DVC's cache"
        raise EmotraceError(
            f"{revision}: data/evaluation {where}; make it with `dvc repro` at that revision, "
            "or fetch it with `dvc pull` or `dvc exp pull`"
        ) from None
    except DvcException as error:
        raise EmotraceError(f"{revision}: DVC cannot read it: {error}") from None
    finally:
        files.close()
