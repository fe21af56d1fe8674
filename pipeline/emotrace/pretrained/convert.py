"""A transformers checkpoint, renamed to the one layer layout of `kinet.encoder`."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from emotrace.common.errors import EmotraceError
from emotrace.common.files import read_json, write_json
from emotrace.pretrained.fetch import SHARD_INDEX, WEIGHT_FILES, WEIGHTS

Weights = dict[str, Tensor]
ARCHITECTURES = ("bert", "roberta", "xlnet")
UNUSED = ("pooler", "lm_loss")  # heads that a checkpoint may lack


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
        config = read_json(folder / "config.json")
        _refuse_unsupported(name, config)
        _refuse_other_weights(name, folder, config)
        # XLNet's embedding is tied to its head, and safetensors keeps only one of the two names.
        loader = AutoModelForCausalLM if config["model_type"] == "xlnet" else AutoModel
        model, loading = loader.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # Refused below, by name.
        )
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except EmotraceError:
        raise
    except Exception as error:  # Damaged files raise anything, from KeyError to a bare Exception.
        raise EmotraceError(
            f"encoder: {name} needs a sound config.json, model.safetensors and tokenizer.json: "
            f"{error}"
        ) from error
    # transformers fills in what is missing: random weights, or a tokenizer with no words.
    if missing := sorted(key for key in loading["missing_keys"] if not key.startswith(UNUSED)):
        raise EmotraceError(f"encoder: the weights of {name} lack {missing[0]}")
    if misfits := sorted(key for key, *_ in loading["mismatched_keys"]):
        raise EmotraceError(f"encoder: {misfits[0]} of {name} does not fit its config.json")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise EmotraceError(f"encoder: {name} has no tokenizer files")
    if len(tokenizer) > model.config.vocab_size:
        raise EmotraceError(
            f"encoder: the tokenizer of {name} has {len(tokenizer):,} pieces, but its weights "
            f"have {model.config.vocab_size:,}: use the tokenizer that the model was trained with"
        )
    return model.base_model, tokenizer


def _refuse_other_weights(name: str, folder: Path, config: dict[str, Any]) -> None:
    """Despite `use_safetensors`, transformers unpickles a file that the config or index names."""
    if (other := config.get("transformers_weights")) not in (None, WEIGHTS, SHARD_INDEX):
        raise EmotraceError(
            f"encoder: {name} keeps its weights in {other}; only {WEIGHTS} or its shards are read"
        )
    if not (folder / WEIGHTS).is_file() and (folder / SHARD_INDEX).is_file():
        for shard in read_json(folder / SHARD_INDEX)["weight_map"].values():
            if not fnmatchcase(shard, WEIGHT_FILES):
                raise EmotraceError(
                    f"encoder: {name} has the shard {shard}; only {WEIGHT_FILES} files are read"
                )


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
