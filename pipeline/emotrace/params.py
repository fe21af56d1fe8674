"""The shape of params.yaml.

This file can only refuse a value: it supplies no default and computes nothing. That is why no
stage lists it as a dependency, and why a new setting for one model never retrains the other.
"""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from emotrace.common.errors import EmotraceError


def _without_repeats[T](values: list[T]) -> list[T]:
    if len(set(values)) < len(values):
        raise ValueError("lists an entry twice")
    return values


type Distinct[T] = Annotated[list[T], AfterValidator(_without_repeats)]
# Names become folders, shell words and parts of DVC's dotted keys.
NAME_PATTERN = r"^[A-Za-z][A-Za-z0-9_-]*$"
Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Count = Annotated[int, Field(ge=0)]
Size = Annotated[int, Field(gt=0)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]


class Block(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class RemoteFile(Block):
    url: Annotated[str, Field(min_length=1)]
    sha256: Sha256


class Compute(Block):
    precision: Literal["auto", "fp32", "bf16"]
    processes: Size
    hosts: Size


class CorpusSource(Block):
    format: Literal["table", "meld", "dailydialog", "dialogxl", "iemocap", "emocontext"]
    files: dict[Name, RemoteFile]
    columns: dict[Literal["dialogue", "speaker", "text", "label", "order", "split"], str]
    encoding: str | None


class Metric(Block):
    average: Literal["weighted", "macro", "micro"]
    without: Distinct[str]


class CorpusKINet(Block):
    rate: Positive
    epochs: Size
    batch: Size
    dropout: Share
    window: Count
    memory: Count
    max_pieces: Annotated[int, Field(ge=3, le=512)]
    heads: Annotated[
        dict[Literal["local", "global", "speaker", "listener"], Count], Field(min_length=4)
    ]

    @model_validator(mode="after")
    def _has_a_head(self) -> Self:
        if not any(self.heads.values()):
            raise ValueError("heads are all 0")
        return self


class Fit(Block):
    rate: Positive
    epochs: Size
    batch: Annotated[int, Field(ge=2)]


class Corpus(Block):
    source: CorpusSource
    terms: str
    metric: Metric
    kinet: CorpusKINet
    lm: Fit
    lstm: Fit


class KINetVariant(Block):
    context: bool
    knowledge: bool
    self_matching: bool
    spip: Literal["intensity", "polarity", "moods", "none"]


class KINetTraining(Block):
    hidden: Size
    turns_per_step: Size
    head_rate: Positive | None
    turn_bias_rate: Positive | None
    schedule: Literal["linear", "constant"]
    warmup: Share
    weight_decay: Weight
    clip: Positive
    encoder_dropout: Share
    freeze_embeddings: bool
    class_offsets: bool


class KINet(Block):
    variants: Distinct[Name]
    train: KINetTraining
    variant: dict[Name, KINetVariant]


class LSTMDropout(Block):
    input: Share
    weight: Share
    embedding: Share
    hidden: Share
    output: Share


class LSTMRegularisation(Block):
    dropout: LSTMDropout
    ar: Weight
    tar: Weight
    clip: Positive
    weight_decay: Weight


class Vocabulary(Block):
    size: Annotated[int, Field(ge=16)]
    min_count: Size


class LMShape(Block):
    embedding: Size
    hidden: Size
    layers: Size


class LMTraining(Block):
    seed: Seed
    bptt: Annotated[int, Field(ge=2)]
    sampled_words: Count


class LMPretraining(Fit, LSTMRegularisation):
    pass


class LM(Block):
    files: Annotated[dict[Literal["train", "dev", "archive"], RemoteFile], Field(min_length=1)]
    terms: str
    vocabulary: Vocabulary
    shape: LMShape
    train: LMTraining
    pretrain: LMPretraining
    finetune: LSTMRegularisation


class LSTMTraining(LSTMRegularisation):
    hidden: Size
    head_dropout: Share
    pooling: Literal["mean", "sum"]
    sampling: Literal["dev", "literal", "none"]
    rate_decay: Positive
    max_turn_tokens: Size
    max_between_tokens: Size


class LSTM(Block):
    variants: Distinct[Literal["A", "B", "C", "D", "E", "F"]]
    train: LSTMTraining


class Report(Block):
    examples: Count
    quote_own_corpora: bool


class Params(Block):
    epsilon: Annotated[float, Field(ge=0, le=1)]
    corpora: Annotated[Distinct[Name], Field(min_length=1)]
    seeds: Annotated[Distinct[Seed], Field(min_length=1)]
    splits: Annotated[Distinct[Literal["dev", "test"]], Field(min_length=1)]
    encoder: Annotated[str, Field(min_length=1)]
    encoder_sha256: dict[str, Sha256]
    conceptnet: RemoteFile
    senticnet: RemoteFile
    compute: Compute
    kinet: KINet
    lm: LM
    lstm: LSTM
    report: Report
    corpus: dict[Name, Corpus]

    @model_validator(mode="after")
    def _listed_names_have_blocks(self) -> Self:
        for listed, names, parent, blocks in (
            ("corpora", self.corpora, "corpus", self.corpus),
            ("kinet.variants", self.kinet.variants, "kinet.variant", self.kinet.variant),
        ):
            for name in names:
                if name not in blocks:
                    raise ValueError(f"{listed} lists {name}, but there is no {parent}.{name}")
        return self


def check_params(values: Any, origin: str = "params.yaml") -> Params:
    try:
        return Params.model_validate(values)
    except ValidationError as error:
        raise EmotraceError(f"{origin}: " + "; ".join(map(_describe, error.errors()))) from None


def load_params(path: Path = Path("params.yaml")) -> Params:
    try:
        # YAML 1.2, as DVC reads it: 1e-4 is a number.
        values = YAML(typ="safe").load(path)
    except YAMLError as error:
        raise EmotraceError(f"{path} is not valid YAML: {error}") from None
    return check_params(values, str(path))


def _describe(fault: Any) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"unknown key {key}"
    if fault["type"] == "missing":
        return f"{key} is missing"
    reason = str(fault["msg"]).removeprefix("Value error, ")
    if isinstance(fault["input"], dict):
        return f"{key}: {reason}" if key else reason
    return f"{key} is {fault['input']!r}: {reason}"
