"""A transformers checkpoint, renamed to the one layer layout of `kinet.encoder`."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import save
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from emotrace.common.errors import EmotraceError
from emotrace.common.files import read_json, write_json

Weights = dict[str, Tensor]
ARCHITECTURES = ("bert", "roberta", "xlnet")


def convert(name: str, folder: Path, output: Path) -> None:
    """Write config.json, weights.safetensors and tokenizer.json to `output`."""
    model, tokenizer = _load(name, folder)
    is_xlnet = model.config.model_type == "xlnet"
    weights = _xlnet_weights(model) if is_xlnet else _bert_weights(model)
    config = {
        "name": Path(name).name if Path(name).is_absolute() else name,
        "vocabulary": len(weights["words.weight"]),
        "width": model.config.hidden_size,
        "inner_width": len(weights["layers.0.expand.weight"]),
        "layers": model.config.num_hidden_layers,
        "heads": model.config.num_attention_heads,
        "norm_epsilon": model.config.layer_norm_eps,
        "positions": None if is_xlnet else len(weights["positions.weight"]),
        "start_piece": tokenizer.cls_token_id,
        # DialogXL has no separator. BERT's kin never saw a text without one.
        "end_piece": None if is_xlnet else tokenizer.sep_token_id,
    }
    write_json(output / "config.json", config)
    tensors = {key: tensor.detach().contiguous() for key, tensor in weights.items()}
    (output / "weights.safetensors").write_bytes(save(tensors))
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    (output / "tokenizer.json").write_text(backend.to_str(), encoding="utf-8")


def _load(name: str, folder: Path) -> tuple[Any, Any]:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        _refuse_unsupported(name, read_json(folder / "config.json"))
        model, loading = AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except EmotraceError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        raise EmotraceError(
            f"encoder: {name} needs config.json, model.safetensors and a tokenizer: {error}"
        ) from error
    # transformers fills in what is missing: random weights, or a tokenizer with no words.
    if missing := sorted(key for key in loading["missing_keys"] if not key.startswith("pooler")):
        raise EmotraceError(f"encoder: the weights of {name} lack {missing[0]}")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise EmotraceError(f"encoder: {name} has no tokenizer files")
    return model, tokenizer


def _refuse_unsupported(name: str, config: dict[str, Any]) -> None:
    if config.get("model_type") not in ARCHITECTURES:
        raise EmotraceError(
            f"encoder: {name} is a {config.get('model_type')} model; "
            f"the supported architectures are {', '.join(ARCHITECTURES)}"
        )
    expected = {
        "hidden_act": "gelu",
        "ff_activation": "gelu",
        "position_embedding_type": "absolute",
        "is_decoder": False,
        "attn_type": "bi",
        "bi_data": False,
        "clamp_len": -1,
    }
    for key, value in expected.items():
        if config.get(key, value) != value:
            raise EmotraceError(f"encoder: {name} has {key} {config[key]}; only {value} works")


def _named(prefix: str, **modules: nn.Module) -> Weights:
    return {
        f"{prefix}{name}.{key}": tensor
        for name, module in modules.items()
        for key, tensor in module.state_dict().items()
    }


def _bert_weights(model: Any) -> Weights:
    embeddings = model.embeddings
    weights = _named("", words=embeddings.word_embeddings, norm=embeddings.LayerNorm)
    first = model.config.pad_token_id + 1 if model.config.model_type == "roberta" else 0
    # Every piece has segment 0, so that vector can live in the positions.
    weights["positions.weight"] = (
        embeddings.position_embeddings.weight[first:] + embeddings.token_type_embeddings.weight[0]
    )
    for number, layer in enumerate(model.encoder.layer):
        prefix, attention = f"layers.{number}.", layer.attention.self
        projections = attention.query, attention.key, attention.value
        weights[prefix + "project.weight"] = torch.cat([part.weight for part in projections])
        # A query's attention sums to 1, so the key bias cancels and the value bias can come later.
        # Kept, the key bias would drift: Adam scales its rounding noise up to full steps.
        merge, heads = layer.attention.output.dense, model.config.num_attention_heads
        weights[prefix + "query_bias"] = attention.query.bias.view(heads, -1)
        weights[prefix + "merge.weight"] = merge.weight
        weights[prefix + "merge.bias"] = (merge.weight * attention.value.bias).sum(1) + merge.bias
        weights |= _named(
            prefix,
            attention_norm=layer.attention.output.LayerNorm,
            expand=layer.intermediate.dense,
            contract=layer.output.dense,
            output_norm=layer.output.LayerNorm,
        )
    return weights


def _xlnet_weights(model: Any) -> Weights:
    weights = _named("", words=model.word_embedding)
    for number, layer in enumerate(model.layer):
        prefix, attention = f"layers.{number}.", layer.rel_attn
        projections = attention.q, attention.k, attention.v
        weights[prefix + "project.weight"] = torch.cat([part.flatten(1).T for part in projections])
        weights[prefix + "merge.weight"] = attention.o.flatten(1)
        weights[prefix + "relative.project.weight"] = attention.r.flatten(1).T
        weights[prefix + "query_bias"] = attention.r_w_bias
        weights[prefix + "relative.query_bias"] = attention.r_r_bias
        weights |= _named(
            prefix,
            attention_norm=attention.layer_norm,
            expand=layer.ff.layer_1,
            contract=layer.ff.layer_2,
            output_norm=layer.ff.layer_norm,
        )
    return weights
