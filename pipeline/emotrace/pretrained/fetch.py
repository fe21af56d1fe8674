"""Finding a pretrained encoder's files, in a folder or on the hub."""

from collections.abc import Mapping
from pathlib import Path

lazy import huggingface_hub as hub

from emotrace.common.errors import EmotraceError
from emotrace.common.files import sha256_of
from emotrace.common.progress import say

WEIGHTS = "model.safetensors"
WEIGHT_FILES = "model*.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
CONVERSION_BOT = "SFconvertbot"  # the hub's own account
# No *.bin and no *.py: those would be unpickled or run.
MODEL_FILES = (
    "config.json",
    WEIGHT_FILES,
    SHARD_INDEX,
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
    """A snapshot of the hub's repository that holds the weights as safetensors."""
    patterns = list(MODEL_FILES)
    try:
        folder = Path(hub.snapshot_download(encoder, allow_patterns=patterns))
        if any(folder.glob(WEIGHT_FILES)):
            return folder
        if commit := _converted_commit(encoder, main=folder.name):
            say(f"encoder: {encoder} has no safetensors, so using the hub's conversion, {commit}")
            return Path(hub.snapshot_download(encoder, revision=commit, allow_patterns=patterns))
    except Exception as error:  # The hub's client lets its transports' own errors through.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise EmotraceError(
            f"encoder: cannot fetch {encoder} from the Hugging Face hub ({reason}). "
            "Check the name and the connection, or set encoder to a folder"
        ) from error
    raise EmotraceError(
        f"encoder: {encoder} has no {WEIGHTS}, and pickled weights are never read: "
        "save the model with transformers' save_pretrained, and set encoder to that folder"
    )


def _converted_commit(encoder: str, main: str) -> str | None:
    """Old repositories, XLNet's among them, have safetensors only in an unmerged pull request."""
    for request in hub.get_repo_discussions(
        encoder, discussion_type="pull_request", discussion_status="open"
    ):
        if request.author == CONVERSION_BOT:  # Anyone can open a pull request.
            head, parent, *_ = hub.list_repo_commits(encoder, revision=request.git_reference)
            if parent.commit_id == main:
                return head.commit_id
    return None


def check_pin(encoder: str, folder: Path, pins: Mapping[str, str]) -> None:
    if encoder in pins and (found := sha256_of(folder / WEIGHTS)) != pins[encoder]:
        raise EmotraceError(
            f"encoder: {WEIGHTS} of {encoder} has SHA-256 {found}, not the one in encoder_sha256. "
            "If the model was updated on purpose, put the new value there"
        )


def model_files(folder: Path) -> list[Path]:
    return sorted({file for pattern in MODEL_FILES for file in folder.glob(pattern)})
