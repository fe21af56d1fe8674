"""Finding a pretrained encoder's files, in a folder or on the hub."""

from collections.abc import Mapping
from pathlib import Path

from emotrace.common.errors import EmotraceError
from emotrace.common.files import sha256_of

WEIGHTS = "model.safetensors"
# No *.bin and no *.py: those would be unpickled or run.
MODEL_FILES = (
    "config.json",
    "model*.safetensors",
    "model.safetensors.index.json",
    "tokenizer*.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "spiece.model",
)


def local_folder(encoder: str, workspace: Path) -> Path | None:
    """The folder that `encoder` names, or None for a hub name."""
    folder = workspace / Path(encoder).expanduser()
    if folder.is_dir():
        return folder.resolve()
    if encoder.startswith((".", "/", "~")):
        raise EmotraceError(f"encoder: there is no folder {encoder}")
    return None


def download(encoder: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(encoder, allow_patterns=list(MODEL_FILES)))
    except (OSError, ValueError) as error:
        raise EmotraceError(
            f"encoder: cannot fetch {encoder} from the Hugging Face hub "
            f"({str(error).strip().splitlines()[0]}). Check the name, or set encoder to a folder"
        ) from error


def check_pin(encoder: str, folder: Path, pins: Mapping[str, str]) -> None:
    if encoder in pins and (found := sha256_of(folder / WEIGHTS)) != pins[encoder]:
        raise EmotraceError(
            f"encoder: {WEIGHTS} of {encoder} has SHA-256 {found}, not the one in encoder_sha256. "
            "If the model was updated on purpose, put the new value there"
        )


def model_files(folder: Path) -> list[Path]:
    return sorted({file for pattern in MODEL_FILES for file in folder.glob(pattern)})
