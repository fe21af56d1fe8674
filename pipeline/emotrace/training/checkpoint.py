"""Everything that training needs to carry on exactly where it stopped, in one safetensors file."""

import json
import os
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn


@dataclass
class Position:
    epoch: int = 0  # counted over all phases
    batch: int = 0  # batches of this epoch already trained on
    step: int = 0  # optimiser steps since the start
    loss_sum: float = 0.0  # over this epoch's steps so far
    curve: list[dict[str, float]] = field(default_factory=list)


@dataclass
class Checkpoint:
    position: Position
    weights: dict[str, Tensor]
    best_weights: dict[str, Tensor]
    optimiser: dict[str, Tensor]

    def save(self, path: Path) -> None:
        tensors = {
            f"{part}/{name}": tensor
            for part in ("weights", "best_weights", "optimiser")
            for name, tensor in getattr(self, part).items()
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        # A folder holds the draft, because safetensors makes a temporary file of its own.
        with TemporaryDirectory(f".{os.getpid()}", f".{path.name}.", path.parent) as folder:
            draft = Path(folder, path.name)
            save_weights(tensors, draft, {"position": json.dumps(asdict(self.position))})
            draft.replace(path)

    @classmethod
    def load(cls, path: Path) -> Checkpoint | None:
        """The checkpoint at `path`, or None if it is absent or unreadable."""
        parts: dict[str, dict[str, Tensor]] = {"weights": {}, "best_weights": {}, "optimiser": {}}
        try:
            with safe_open(path, "pt") as file:
                position = Position(**json.loads(file.metadata()["position"]))
                for key in file.keys():  # noqa: SIM118 - not a dict
                    part, name = key.split("/", 1)
                    parts[part][name] = file.get_tensor(key).clone()
        except FileNotFoundError, SafetensorError:
            return None
        return cls(position, **parts)


def save_weights(
    tensors: dict[str, Tensor], path: Path, metadata: dict[str, str] | None = None
) -> None:
    try:
        save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, path, metadata)
    except SafetensorError as error:  # How the library reports a full disk.
        raise OSError(f"cannot write {path}: {error}") from error
    path.chmod(path.parent.stat().st_mode & 0o666)


def clear_checkpoint(path: Path) -> None:
    """Remove a finished run's checkpoint, with any draft that a kill left beside it."""
    path.unlink(missing_ok=True)
    for drafts in path.parent.glob(f".{path.name}.*"):
        # A parallel experiment may be saving the same run.
        if not psutil.pid_exists(int(drafts.suffix[1:])):
            shutil.rmtree(drafts, ignore_errors=True)


def copy_weights(model: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.clone() for name, tensor in model.state_dict().items()}
