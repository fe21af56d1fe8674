"""What the two papers report on their test splits, and where a run's setup differs from theirs."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

from emotrace.params import Params
from emotrace.scoring.metrics import metric_name

AUTHORS = {"kinet": "Xie et al. (2021)", "lstm": "Ragheb et al. (2019)"}
TITLES = {
    "kinet": "Knowledge-Interactive Network with Sentiment Polarity Intensity-Aware Multi-Task "
    "Learning for Emotion Recognition in Conversations",
    "lstm": "Attention-based Modeling for Emotion Detection and Classification in Textual "
    "Conversations",
}
METRICS = {
    "kinet": {
        "iemocap": "weighted F1",
        "meld": "weighted F1",
        "dailydialog": "micro F1 without neutral",
    },
    "lstm": {"emocontext": "micro F1 without others"},
}
# Table 1 of each paper: dialogues in train, dev and test.
DIALOGUES = {
    "iemocap": (100, 20, 31),
    "meld": (1038, 114, 280),
    "dailydialog": (11118, 1000, 1000),
    "emocontext": (30160, 2755, 5509),
}

# Xie et al., Tables 2 to 5: F1 on the corpora of METRICS, in that order.
KINET_F1 = {
    "full": (66.98, 63.24, 57.30),
    "plain_encoder": (64.72, 62.12, 55.07),  # the row "+XLNet"
    "plain_bert": (59.93, 60.60, 54.33),  # the row "+BERT"
    "spip_polarity": (67.20, 62.93, 57.24),
    "spip_moods": (66.63, 62.87, 57.0),
    "no_knowledge": (66.58, 62.72, 56.52),
    "no_self_matching": (64.89, 62.38, 55.35),
    "no_spip": (66.39, 62.89, 57.07),
    "encoder_only": (65.88, 62.42, 54.82),
}
# Xie et al., Table 2: F1 by class.
IEMOCAP_LABELS = ("happy", "sad", "neutral", "angry", "excited", "frustrated")
IEMOCAP_F1 = {
    "full": (49.45, 73.38, 65.63, 65.13, 71.15, 68.38),
    "plain_encoder": (47.63, 72.47, 63.88, 64.0, 69.40, 62.02),
    "plain_bert": (39.10, 65.24, 57.35, 57.81, 60.17, 57.61),
}

# Ragheb et al., Table 2: micro F1, then precision, recall and F1 by class.
LSTM_F1 = {"A": 75.82, "B": 74.39, "C": 74.88, "D": 74.9, "E": 75.12, "F": 75.0}
EMOCONTEXT_LABELS = ("happy", "sad", "angry")
EMOCONTEXT_CLASSES = {
    "A": ((72.56, 70.77, 71.66), (82.91, 77.6, 80.17), (72.29, 80.54, 76.19)),
    "B": ((73.41, 65.14, 69.03), (74.01, 82.0, 77.8), (70.49, 82.55, 76.04)),
    "C": ((72.79, 69.72, 71.22), (77.65, 79.2, 78.42), (69.41, 82.21, 75.27)),
    "D": ((72.14, 71.13, 71.63), (81.28, 76.4, 78.76), (69.65, 80.87, 74.84)),
    "E": ((72.04, 70.77, 71.4), (82.05, 76.8, 79.34), (70.26, 80.87, 75.2)),
    "F": ((73.36, 66.9, 69.98), (83.77, 76.4, 79.92), (73.8, 77.52, 75.61)),
}
# Ragheb et al., Table 3: the match of attended words with EmoLex, in percent.
LEXICON_EMOTIONS = ("joy", "sadness", "anger")
LEXICON_MATCH = {
    "dev": ((42.57, 4.95, 4.05), (21.66, 40.58, 23.04), (21.07, 26.05, 39.73)),
    "test": ((39.27, 7.97, 7.36), (20.59, 32.25, 26.04), (22.02, 22.97, 35.02)),
}

CONCEPTNET_SHA256 = "accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e"
SENTICNET_SHA256 = "aa0ce9970fc4a8ca1f9dc0f703ed8fb3e9e337705e80f7968a8e7fc96071ce1a"
WIKITEXT_103_SHA256 = "242ba0f20b329cfdf1ccc61e9e9e5b59becf189db7f7a81cd2a0e2fc31539590"


def published_f1(model: str, corpus: str, variant: str, encoder: str) -> float | None:
    if corpus not in METRICS[model]:
        return None
    if model == "lstm":
        return LSTM_F1[variant]
    scores = KINET_F1.get(_kinet_row(variant, encoder))
    return scores[list(METRICS[model]).index(corpus)] if scores else None


def published_classes(
    model: str, corpus: str, variant: str, encoder: str
) -> dict[str, tuple[float, ...]]:
    """By label: F1 for KI-Net; precision, recall and F1 for the LSTM."""
    if (model, corpus) == ("lstm", "emocontext"):
        return dict(zip(EMOCONTEXT_LABELS, EMOCONTEXT_CLASSES[variant], strict=True))
    scores = IEMOCAP_F1.get(_kinet_row(variant, encoder))
    if (model, corpus) == ("kinet", "iemocap") and scores:
        return {label: (f1,) for label, f1 in zip(IEMOCAP_LABELS, scores, strict=True)}
    return {}


def published_match(corpus: str, split: str, label: str, emotion: str) -> float | None:
    if corpus != "emocontext" or label not in EMOCONTEXT_LABELS:
        return None
    return LEXICON_MATCH[split][EMOCONTEXT_LABELS.index(label)][LEXICON_EMOTIONS.index(emotion)]


def departures(model: str, corpus: str, params: Params, dialogues: Sequence[int]) -> Iterator[str]:
    """The differences in data, encoder, size and metric that keep scores from comparing."""
    if corpus not in METRICS[model]:
        return
    if tuple(dialogues) != DIALOGUES[corpus]:
        yield f"not the paper's {' / '.join(f'{size:,}' for size in DIALOGUES[corpus])} dialogues"
    if metric_name(params.corpus[corpus].metric) != METRICS[model][corpus]:
        yield f"not scored by {METRICS[model][corpus]}"
    if model == "kinet":
        bert_row = params.kinet.variants == ["plain_encoder"]
        published = ("xlnet-base", "bert-base") if bert_row else "xlnet-base"
        if not _encoder_name(params.encoder).startswith(published):
            yield f"{PurePath(params.encoder).name}, not XLNet-base"
        if params.conceptnet.sha256 != CONCEPTNET_SHA256:
            yield "not the full ConceptNet dump"
        if params.senticnet.sha256 != SENTICNET_SHA256:
            yield "not the pinned SenticNet 6"
        if params.kinet.train.turns_per_step != 1:
            yield "not one optimiser step per turn position"
        return
    if all(file.sha256 != WIKITEXT_103_SHA256 for file in params.lm.files.values()):
        yield "not pretrained on the WikiText-103 archive"
    shape = params.lm.shape
    if (shape.embedding, shape.hidden, shape.layers) != (400, 1150, 3):
        yield f"{shape.layers} layers of {shape.embedding}/{shape.hidden}, not 3 of 400/1150"


def _encoder_name(encoder: str) -> str:
    return PurePath(encoder).name.lower()


def _kinet_row(variant: str, encoder: str) -> str:
    is_bert = _encoder_name(encoder).startswith("bert-")
    return "plain_bert" if variant == "plain_encoder" and is_bert else variant
