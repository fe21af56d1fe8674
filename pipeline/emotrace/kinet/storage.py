"""KI-Net's files: a split's features, and the model folder."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
import torch
from safetensors.torch import load_file

from emotrace.common.model_folder import Manifest
from emotrace.kinet.config import KINetConfig
from emotrace.kinet.dense import Dense
from emotrace.kinet.inputs import Graph, Phrases, Turns
from emotrace.kinet.model import KINet
from emotrace.training.checkpoint import save_weights
from emotrace.training.devices import reuse_freed_memory

WEIGHTS = "weights.safetensors"
TOKENIZER = "tokenizer.json"
GRAPH = "graph.parquet"
PHRASES = "phrases.parquet"


@dataclass(frozen=True)
class Sources:
    """What a KI-Net is trained from."""

    train: Path  # a split's features
    dev: Path
    encoder: Path
    graph: Path
    phrases: Path


def read_split(folder: Path, labels: Sequence[str], moods: Sequence[str]) -> Turns:
    return Turns.from_table(
        pq.read_table(folder / "turns.parquet"),
        Graph(pq.read_table(folder / "subgraphs.parquet")),
        Phrases.from_table(pq.read_table(folder / "spans.parquet"), moods),
        labels,
    )


def save_model(model: KINet, sources: Sources, folder: Path) -> None:
    """Write the weights, with all the knowledge: prediction meets words that training did not."""
    save_weights(model.state_dict(), folder / WEIGHTS)
    shutil.copyfile(sources.encoder / TOKENIZER, folder / TOKENIZER)
    shutil.copyfile(sources.graph, folder / GRAPH)
    phrases = pq.read_table(sources.phrases).drop_columns("semantics")
    pq.write_table(phrases, folder / PHRASES, compression="zstd")


def load_model(
    folder: Path, manifest: Manifest, device: torch.device, dtype: torch.dtype = torch.float32
) -> KINet:
    """For prediction only. `dtype` is that of the encoder's dense layers."""
    model = KINet(KINetConfig.model_validate(manifest.config))
    model.load_state_dict(load_file(folder / WEIGHTS))
    return for_prediction(model.to(device), dtype)


def for_prediction(model: KINet, dtype: torch.dtype = torch.float32) -> KINet:
    reuse_freed_memory()
    for module in model.requires_grad_(False).encoder.modules():
        if isinstance(module, Dense):
            module.pack(dtype)
    return model.eval()
