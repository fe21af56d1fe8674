"""An invented project for the report: evaluations, data metrics and a stand-in Recognizer."""

import re

from ruamel.yaml import YAML
from tests.conftest import REPOSITORY
from tests.scoring.invented import LABELS, evaluate, invent_runs

from emotrace.common.files import write_json
from emotrace.common.turns import SPLITS
from emotrace.params import check_params
from emotrace.recognizer import Result


def params_with(**changes):
    """The committed params, with changes keyed like `kinet__variants`."""
    values = YAML(typ="safe").load(REPOSITORY / "params.yaml")
    for key, value in changes.items():
        *parents, name = key.split("__")
        block = values
        for parent in parents:
            block = block[parent]
        block[name] = value
    return check_params(values)


def invent_project(root, params, labels=LABELS, **options):
    metric = vars(params.corpus[params.corpora[0]].metric)
    for model, variants in (("kinet", params.kinet.variants), ("lstm", params.lstm.variants)):
        skills = {variant: 2 - 0.2 * place for place, variant in enumerate(variants)}
        lists = {"corpora": params.corpora, "seeds": params.seeds, "splits": params.splits}
        invent_runs(root, model, skills, labels=labels, metric=metric, **lists, **options)
        evaluate(root, model)
    sizes = {"dialogues": 40, "turns": 1600, "labelled": 120, "repaired": 3}
    audit = dict.fromkeys(SPLITS, sizes | {"classes": dict.fromkeys(labels, 40)})
    coverage = {
        "words_with_concepts": 71.25,
        "concepts_per_word": 12.5,
        "turns_with_phrase": 64.5,
        "phrases_per_turn": 1.5,
        "cut_turns": 0,
    }
    figures = {
        "audit": audit | {"test_dialogues_in_train": 0},
        "coverage": dict.fromkeys(SPLITS, coverage) if params.kinet.variants else {},
    }
    write_json(root / "metrics/data.json", dict.fromkeys(params.corpora, figures))


class StandInRecognizer:
    """Explains every word, in the shape that the folder's kind of model does."""

    def __init__(self, folder):
        self.is_kinet = folder.parents[2].name == "kinet"

    @classmethod
    def load(cls, folder, device):
        return cls(folder)

    def predict(self, dialogues, explain):
        return [[self.result(text) for _, text in turns] for turns in dialogues]

    def result(self, text):
        words = [
            {"text": word[0], "start": word.start(), "end": word.end()}
            for word in re.finditer(r"\S+", text)
        ]
        explanation = {"attended": [word | {"attention": len(word["text"])} for word in words]}
        if self.is_kinet:
            concepts = [{"concept": "secret<i>", "attention": 0.5}]
            explanation = {
                "words": [word | {"concepts": concepts} for word in words[:2]],
                "phrases": [word | {"polarity": -0.4, "senticnet": -0.7} for word in words[:1]],
            }
        return Result("joy", {"joy": 0.75}, explanation)
