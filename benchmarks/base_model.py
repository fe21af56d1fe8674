"""A base-size KI-Net on MELD, built from the project's data. Speed needs no trained weights."""

from pathlib import Path

import pyarrow.parquet as pq
import torch
from spacy.lang.en.stop_words import STOP_WORDS
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer, XLNetConfig, XLNetModel

from emotrace.common.files import read_json
from emotrace.common.model_folder import Manifest, write_manifest
from emotrace.features.kinet.pieces import Segmenter
from emotrace.features.kinet.split import write_features
from emotrace.kinet.fit import Run, make_task
from emotrace.kinet.storage import Sources, save_model
from emotrace.knowledge.graph import build_graph
from emotrace.params import load_params
from emotrace.pretrained.convert import convert
from emotrace.pretrained.fetch import download

PHRASES = Path("data/senticnet/phrases.parquet")


def meld(split):
    return pq.read_table(f"data/corpora/meld/{split}.parquet")


def as_dialogues(turns):
    dialogues = {}
    for row in turns.to_pylist():
        dialogues.setdefault(row["dialogue"], []).append((row["speaker"], row["text"]))
    return list(dialogues.values())


class BaseModel:
    """`architecture` is roberta, or xlnet: random weights behind RoBERTa's tokenizer."""

    def __init__(self, architecture, folder):
        self.folder, self.original = folder, download("roberta-base")
        if architecture == "xlnet":
            self.original = _random_xlnet(self.original, folder / "original")
        self.reference = AutoModel.from_pretrained(self.original)
        parts = (folder / name for name in ("train", "dev", "encoder", "graph.parquet"))
        self.sources = sources = Sources(*parts, PHRASES)
        convert(architecture, self.original, sources.encoder)
        tokenizer = sources.encoder / "tokenizer.json"
        edges = Path("data/conceptnet/edges.parquet")
        graph = build_graph(edges, PHRASES, Tokenizer.from_file(str(tokenizer)), STOP_WORDS)
        pq.write_table(graph, sources.graph)
        segmenter = Segmenter(tokenizer, read_json(sources.encoder / "config.json"), 300)
        for split in ("train", "dev"):
            write_features(meld(split), segmenter, graph, pq.read_table(PHRASES), folder / split)

    def run(self, precision="fp32"):
        params = load_params()
        corpus = params.corpus["meld"]
        return Run(
            corpus_name="meld",
            variant_name="full",
            seed=1,
            epsilon=params.epsilon,
            precision=precision,
            terms=corpus.terms,
            metric=corpus.metric,
            corpus=corpus.kinet.model_copy(update={"epochs": 1, "rate": 1e-5}),
            variant=params.kinet.variant["full"],
            training=params.kinet.train,
        )

    def task(self):
        return make_task(self.run(), self.sources)

    def model_folder(self):
        task, folder = self.task(), self.folder / "model"
        folder.mkdir()
        save_model(task.model, self.sources, folder)
        fields = {"metric": task.metric.model_dump(), "config": task.model.config.model_dump()}
        write_manifest(folder, Manifest(kind="kinet", labels=task.labels, temperature=1, **fields))
        return folder


def encoder_gflop(config, pieces):
    """The multiplications of the encoder's dense layers in one forward pass: the useful work."""
    shape = config.encoder
    return 2 * pieces * shape.layers * shape.width * (4 * shape.width + 2 * shape.inner_width) / 1e9


def _random_xlnet(roberta, folder):
    tokenizer = AutoTokenizer.from_pretrained(roberta)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"d_model": 768, "n_layer": 12, "n_head": 12, "d_inner": 3072}
    XLNetModel(XLNetConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(folder)
    return folder
