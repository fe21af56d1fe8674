"""A tiny encoder, a little knowledge and a few dialogues, all model-written."""

import random
import tempfile
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from tests.tiny_encoders import WORDS, write_tiny_encoder
from tokenizers import Tokenizer

from emotrace.common.files import read_json
from emotrace.common.turns import TURNS
from emotrace.features.kinet.joins import find_spans
from emotrace.features.kinet.pieces import Segmenter
from emotrace.features.kinet.split import write_features
from emotrace.kinet.fit import Run, make_task
from emotrace.kinet.inputs import Graph, Phrases, Turns
from emotrace.kinet.storage import Sources
from emotrace.knowledge.graph import build_graph
from emotrace.params import CorpusKINet, KINetTraining, KINetVariant, Metric
from emotrace.pretrained.convert import convert

LABELS = ["anger", "joy", "sadness"]
STOP_WORDS = {"i", "am", "so", "the", "we", "you", "is", "a", "about"}
EDGES = [
    ("dog", "pet", 3.0),
    ("dog", "love", 1.5),
    ("job", "work", 4.0),
    ("sweet", "cake", 2.0),
    ("cake", "party", 1.0),
    ("cake", "the", 5.0),
    ("rain", "wet", 2.5),
    ("rain", "rain", 2.5),
    ("happy", "joy", 1.0),
    ("sad", "sadness", 6.0),
    ("puppy", "dog", 2.0),
    ("hot_dog", "cake", 1.0),
]
PHRASES = [
    ("getting_married", 0.8, True, ["joy"], ["wedding", "love"]),
    ("happy", 0.9, True, ["joy", "eagerness"], ["great", "cheerful"]),
    ("lost", -0.5, False, ["sadness", "fear"], ["found", "keys"]),
    ("lost_my_keys_today", -0.7, False, ["anger"], ["bad"]),
    ("new_job", 0.4, True, ["joy", "fear"], ["work"]),
    ("puppy", 0.6, True, ["joy"], ["pet"]),
    ("sad", -0.9, False, ["sadness"], ["bad"]),
]
_folder = tempfile.TemporaryDirectory()


def turns_table(dialogues):
    """From lists of (speaker, text) or (speaker, text, label)."""
    rows = [
        dict(zip(TURNS.names, (str(number), turn, *parts), strict=False))
        for number, dialogue in enumerate(dialogues)
        for turn, parts in enumerate(dialogue)
    ]
    return pa.Table.from_pylist(rows, TURNS)


def random_dialogues(count, seed, longest=9):
    """Each label follows from a cue word. Some turns are unlabelled, and a few are empty."""
    rng = random.Random(seed)
    cues = {"anger": "hate", "joy": "happy", "sadness": "sad", None: ""}
    fillers = [word for word in WORDS if word not in cues.values()] + ["puppy", "new job", "Zq!"]

    def turn(label):
        words = [*rng.choices(fillers, k=rng.randrange(6)), cues[label]]
        return rng.choice("ABC"), " ".join(rng.sample(words, len(words))), label

    return [
        [turn(rng.choice(LABELS))] + [turn(rng.choice(list(cues))) for _ in range(length - 1)]
        for length in rng.choices(range(1, longest + 1), k=count)
    ]


class World:
    def __init__(self, architecture):
        self.folder = folder = Path(_folder.name, architecture)
        self.reference = write_tiny_encoder(architecture, folder / "original")
        self.sources = Sources(
            *(folder / n for n in ("train", "dev", "encoder", "graph", "sentic"))
        )
        convert(architecture, folder / "original", self.sources.encoder)
        self.tokenizer_file = self.sources.encoder / "tokenizer.json"
        self.shape = read_json(self.sources.encoder / "config.json")
        self.segmenter = Segmenter(self.tokenizer_file, self.shape, 30)

        pq.write_table(_table(EDGES, "start end weight"), folder / "edges")
        self.phrases = _table(PHRASES, "phrase intensity positive moods semantics")
        pq.write_table(self.phrases, self.sources.phrases)
        self.tokenizer = Tokenizer.from_file(str(self.tokenizer_file))
        self.graph = build_graph(folder / "edges", self.sources.phrases, self.tokenizer, STOP_WORDS)
        pq.write_table(self.graph, self.sources.graph)
        self.dialogues = {"train": random_dialogues(21, seed=1), "dev": random_dialogues(8, seed=2)}
        for split, dialogues in self.dialogues.items():
            table = turns_table(dialogues)
            write_features(table, self.segmenter, self.graph, self.phrases, folder / split)

    def turns(self, dialogues):
        segmented = self.segmenter(turns_table(dialogues))
        moods = sorted({mood for phrase in PHRASES for mood in phrase[3]})
        phrases = Phrases.from_table(find_spans(segmented.words, self.phrases), moods)
        return Turns.from_table(segmented.turns, Graph(self.graph), phrases, LABELS)

    def task(self, **changes):
        return make_task(settings(**changes), self.sources)

    def model(self, **changes):
        return self.task(**changes).model.eval()


world = cache(World)


def settings(**changes):
    """A Run. A keyword changes the field of that name, wherever it is."""

    def block(kind, **values):
        return kind(**{name: changes.get(name, value) for name, value in values.items()})

    heads = {"local": 1, "global": 1, "speaker": 1, "listener": 1}
    corpus = {"rate": 0.003, "epochs": 2, "batch": 4, "dropout": 0.0, "max_pieces": 30}
    rates = {"head_rate": 0.01, "turn_bias_rate": 0.02, "schedule": "linear", "warmup": 0.1}
    limits = {"weight_decay": 0.0, "clip": 5.0, "encoder_dropout": 0.0, "freeze_embeddings": False}
    beyond = {"class_offsets": False}
    return block(
        Run,
        corpus_name="tiny",
        variant_name="full",
        seed=1,
        epsilon=0.3,
        precision="fp32",
        terms="model-written",
        metric=Metric(average="weighted", without=[]),
        corpus=block(CorpusKINet, **corpus, window=2, memory=13, heads=heads),
        variant=block(
            KINetVariant, context=True, knowledge=True, self_matching=True, spip="intensity"
        ),
        training=block(KINetTraining, hidden=10, turns_per_step=40, **rates, **limits, **beyond),
    )


def _table(rows, names):
    return pa.table(dict(zip(names.split(), zip(*rows, strict=True), strict=True)))
