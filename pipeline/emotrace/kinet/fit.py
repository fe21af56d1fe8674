"""Training one KI-Net and writing its model folder."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import torch
from safetensors.torch import load_file

from emotrace.common.files import read_json, whole_folder, write_json
from emotrace.common.model_folder import CURVE, Manifest, write_manifest
from emotrace.kinet.config import Context, KINetConfig
from emotrace.kinet.model import KINet
from emotrace.kinet.storage import WEIGHTS, Sources, read_split, save_model
from emotrace.kinet.task import KINetTask, parameter_groups
from emotrace.params import CorpusKINet, KINetTraining, KINetVariant, Metric
from emotrace.scoring.metrics import score
from emotrace.training import schedules
from emotrace.training.calibration import fit_temperature
from emotrace.training.card import write_card
from emotrace.training.devices import best_device, writes_outputs
from emotrace.training.loop import Phase, Recipe, train
from emotrace.training.offsets import fit_offsets


@dataclass(frozen=True)
class Run:
    corpus_name: str
    variant_name: str
    seed: int
    epsilon: float
    precision: str
    terms: str
    metric: Metric
    corpus: CorpusKINet
    variant: KINetVariant
    training: KINetTraining


def fit(run: Run, sources: Sources, folder: Path, checkpoint: Path | None = None) -> None:
    task = make_task(run, sources)
    curve = train(task, make_recipe(run, task.model), checkpoint)
    if writes_outputs():
        task.model.to(best_device())
        if run.training.class_offsets:
            _add_class_offsets(task)
        with whole_folder(folder) as draft:
            save_model(task.model, sources, draft)
            write_json(draft / CURVE, {"model": curve})
            _calibrate_and_seal(run, task, draft)


def make_task(run: Run, sources: Sources) -> KINetTask:
    column = pq.read_table(sources.train / "turns.parquet", columns=["label"])["label"]
    labels = sorted(column.drop_null().unique().to_pylist())
    model = _pretrained_model(run, sources, len(labels))
    return KINetTask(
        model=model,
        train=read_split(sources.train, labels, model.config.moods),
        dev=read_split(sources.dev, labels, model.config.moods),
        labels=labels,
        metric=run.metric,
        epsilon=run.epsilon,
        batch_size=run.corpus.batch,
        turns_per_step=run.training.turns_per_step,
    )


def make_recipe(run: Run, model: KINet) -> Recipe:
    training = run.training
    linear = training.schedule == "linear"
    schedule = schedules.triangular(training.warmup) if linear else schedules.constant
    groups = parameter_groups(model, run.corpus.rate, training)
    return Recipe(
        name=f"KI-Net {run.corpus_name}/{run.variant_name}/seed{run.seed}",
        phases=[Phase(run.corpus.epochs, groups, schedule)],
        seed=run.seed,
        clip=training.clip,
        weight_decay=training.weight_decay,
        precision=run.precision,
        memory_param=f"corpus.{run.corpus_name}.kinet.batch or kinet.train.turns_per_step",
    )


def _pretrained_model(run: Run, sources: Sources, classes: int) -> KINet:
    nodes = sorted(pq.read_table(sources.graph, columns=["piece"])["piece"].unique().to_pylist())
    moods = pc.list_flatten(pq.read_table(sources.phrases, columns=["moods"])["moods"])
    config = KINetConfig(
        encoder=read_json(sources.encoder / "config.json"),
        context=Context(
            window=run.corpus.window,
            memory=run.corpus.memory if run.variant.context else 0,
            heads=dict(run.corpus.heads.items()),
        ),
        max_pieces=run.corpus.max_pieces,
        classes=classes,
        hidden=run.training.hidden,
        dropout=run.corpus.dropout,
        encoder_dropout=run.training.encoder_dropout,
        concepts=len(nodes) if run.variant.knowledge else 0,
        self_matching=run.variant.self_matching,
        spip=run.variant.spip,
        moods=sorted(moods.unique().to_pylist()),
    )
    torch.manual_seed(run.seed)
    model = KINet(config)
    model.encoder.load_pretrained(load_file(sources.encoder / WEIGHTS))
    if model.concepts is not None:
        model.concepts.nodes.copy_(torch.tensor(nodes))
    return model


def _add_class_offsets(task: KINetTask) -> None:
    """They go into the classifier's bias, so prediction needs no step of its own."""
    logits, gold = task.dev_logits()
    temperature = fit_temperature(logits, gold)
    offsets = fit_offsets((logits / temperature).numpy(), gold.numpy(), task.labels, task.metric)
    bias = task.model.classify.bias.data
    bias += bias.new_tensor(offsets * temperature)


def _calibrate_and_seal(run: Run, task: KINetTask, folder: Path) -> None:
    config = task.model.config
    logits, gold = task.dev_logits()
    manifest = Manifest(
        kind="kinet",
        labels=task.labels,
        metric=run.metric.model_dump(),
        temperature=fit_temperature(logits, gold),
        config=config.model_dump(),
    )
    probabilities = (logits / manifest.temperature).softmax(-1).numpy()
    write_card(
        folder,
        title=f"KI-Net ({run.variant_name}) on {run.corpus_name}, seed {run.seed}",
        manifest=manifest,
        data=f"Fine-tuned from {config.encoder.name} on the {run.corpus_name} corpus: "
        f"{(task.train.label >= 0).sum():,} labelled turns in {len(task.starts):,} dialogues.",
        dev_scores=score(gold.numpy(), probabilities, task.labels, run.metric),
        terms={
            "Corpus": run.terms,
            "Encoder": f"see the card of {config.encoder.name}",
            "ConceptNet (Speer et al., 2017), in graph.parquet": "CC BY-SA 4.0",
            "SenticNet (Cambria et al., 2020), in both Parquet files": "its package is MIT, but "
            "others describe the data as non-commercial",
        },
        limits=[
            f"A turn is read up to {config.max_pieces} pieces, and attends to the newest "
            f"{config.context.memory} pieces before it."
        ],
    )
    write_manifest(folder, manifest)
