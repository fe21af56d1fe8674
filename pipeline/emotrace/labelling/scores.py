"""A model's scores on a labelled file, beside those of always giving the commonest label."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emotrace.common.errors import EmotraceError
from emotrace.corpora.table import label_counts
from emotrace.labelling.display import print_table, printable
from emotrace.labelling.predictions import Answers
from emotrace.params import Metric
from emotrace.scoring.metrics import class_scores, confusion_matrix, metric_name, score
from emotrace.tables.columns import listing
from emotrace.tables.reader import Chats


def turns_to_score(chats: Chats, labels: Sequence[str]) -> pa.Table:
    """The dialogues that have a label, all of whose labels the model must know."""
    counts = label_counts(chats)
    if unknown := sorted({label for count in counts.values() for label in count} - set(labels)):
        turn = chats.turns["label"].index(unknown[0]).as_py()
        raise EmotraceError(
            f"{chats.where(turn)}: the model does not know the label(s) {listing(unknown)}: "
            f"change them to one of {listing(labels, 30)}, or leave them blank"
        )
    return chats.turns.filter(pc.is_in(chats.turns["dialogue"], pa.array(counts.keys())))


def show_scores(turns: pa.Table, answers: Answers, metric: Metric) -> None:
    labels = list(answers.labels)
    numbers = pc.index_in(turns["label"], pa.array(labels))
    gold = numbers.drop_null().to_numpy()
    probabilities = answers.probabilities[numbers.is_valid().to_numpy()]
    # The majority class is given the file's own shares of the labels as its probabilities.
    shares = np.bincount(gold, minlength=len(labels)) / len(gold)
    model, majority = (
        score(gold, guesses, labels, metric)
        for guesses in (probabilities, np.broadcast_to(shares, probabilities.shape))
    )
    titles = {
        "f1": metric_name(metric),
        "accuracy": "accuracy",
        "loss": "log loss",
        "calibration_error": "calibration error",
    }
    print(f"{len(gold):,} labelled turns in {len(turns['dialogue'].unique()):,} dialogue(s)\n")
    print_table(
        ["score", "model", printable(f"majority class ({labels[shares.argmax()]})")],
        [
            [printable(title), f"{model[key]:.2f}", f"{majority[key]:.2f}"]
            for key, title in titles.items()
        ],
        numbers=2,
    )
    print()
    confusion = confusion_matrix(gold, probabilities.argmax(-1), len(labels))
    support, rates = confusion.sum(1), class_scores(confusion).values()
    print_table(
        ["label", "precision", "recall", "F1", "turns"],
        [
            [printable(label), *(f"{rate[k]:.2f}" for rate in rates), f"{support[k]:,}"]
            for k, label in enumerate(labels)
        ],
        numbers=4,
    )
