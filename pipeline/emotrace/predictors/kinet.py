"""KI-Net on raw turns, with the concepts and phrases behind each prediction."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import torch

from emotrace.common.model_folder import Manifest
from emotrace.common.turns import Labelled
from emotrace.features.kinet.pieces import Segmenter
from emotrace.kinet.concepts import attend_to_concepts
from emotrace.kinet.inputs import NOTHING, Graph, Phrases, Turns
from emotrace.kinet.layout import Memory
from emotrace.kinet.model import Output
from emotrace.kinet.storage import GRAPH, PHRASES, TOKENIZER, load_model
from emotrace.training.devices import choose_device
lazy from emotrace.features.kinet.joins import find_spans

CONCEPTS_SHOWN = 3


class KINetPredictor:
    def __init__(
        self, folder: Path, manifest: Manifest, device: str | None, precision: str
    ) -> None:
        self.device, self.bf16 = choose_device(device), precision == "bf16"
        self.temperature = manifest.temperature
        dtype = torch.bfloat16 if self.bf16 else torch.float32
        self.model = load_model(folder, manifest, self.device, dtype)
        config = self.model.config
        self.segmenter = Segmenter(folder / TOKENIZER, vars(config.encoder), config.max_pieces)
        self.graph = Graph(pq.read_table(folder / GRAPH))
        self.phrases = pq.read_table(folder / PHRASES)

    def label(
        self, turns: pa.Table, state: Memory | None, explain: bool
    ) -> tuple[Labelled, Memory | None]:
        segmented = self.segmenter(turns)
        spans = phrases = None
        if explain:  # Phrases never change a prediction, so DuckDB is loaded only for this.
            spans = find_spans(segmented.words, self.phrases)
            phrases = Phrases.from_table(spans, self.model.config.moods)
        continued = int(state.dialogue[-1]) if state else 0
        inputs = Turns.from_table(
            segmented.turns, self.graph, phrases, continued_dialogue=continued
        )
        logits, concepts, polarities = [], [], []
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            for output in self.model.read(inputs, state):
                logits.append(output.logits)
                state = output.memory
                if explain:
                    first_row = sum(map(len, logits[:-1]))
                    concepts += self.top_concepts(output.turns, segmented.words, first_row)
                    polarities += self.polarities(output)
        probabilities = (torch.cat(logits) / self.temperature).softmax(-1).cpu().numpy()
        explanations = None
        if spans is not None:
            explanations = _explanations(turns["text"].to_pylist(), concepts, spans, polarities)
        return Labelled(probabilities, explanations, pc.sum(segmented.turns["cut"]).as_py()), state

    @cached_property
    def concept_names(self) -> dict[int, str]:
        names = self.graph.table.group_by("piece").aggregate([("concept", "min")]).to_pydict()
        return dict(zip(names["piece"], names["concept_min"], strict=True))

    def top_concepts(self, turns: Turns, words: pa.Table, first_row: int) -> list[dict[str, Any]]:
        """The words of these turns that have concepts. Attention is a mean over their pieces."""
        if self.model.concepts is None:
            return []
        attended = attend_to_concepts(turns, self.model.encoder.words.weight)
        attention = attended.attention.cpu().numpy()
        row = pc.field("row")
        found = []
        for word in words.filter((row >= first_row) & (row < first_row + len(turns))).to_pylist():
            origin = turns.start[word["row"] - first_row]
            pairs = attended.pair[origin + word["first_piece"] : origin + word["end_piece"]]
            if (pairs == NOTHING).all():
                continue
            shares = attention[pairs[pairs != NOTHING]].mean(0)
            best = sorted(shares.nonzero()[0], key=lambda column: -shares[column])[:CONCEPTS_SHOWN]
            word["concepts"] = [
                {
                    "concept": self.concept_names[attended.concepts[column]],
                    "attention": round(float(shares[column]), 4),
                }
                for column in best
            ]
            found.append(word)
        return found

    def polarities(self, output: Output) -> list[float | None]:
        if self.model.spip is not None and output.phrase_logits is not None:
            predicted = self.model.spip.polarity(output.phrase_logits)
            if predicted is not None:
                return [round(value, 4) for value in predicted.tolist()]
        return [None] * len(output.turns.phrases.row if output.turns.phrases else ())


def _explanations(
    texts: list[str], words: list[dict[str, Any]], spans: pa.Table, polarities: list[float | None]
) -> list[dict[str, Any]]:
    def place(item: dict[str, Any]) -> dict[str, Any]:
        start, end = item["start"], item["end"]
        return {"text": texts[item["row"]][start:end], "start": start, "end": end}

    explanations: list[dict[str, Any]] = [{"words": [], "phrases": []} for _ in texts]
    for word in words:
        explanations[word["row"]]["words"].append(place(word) | {"concepts": word["concepts"]})
    for span, polarity in zip(spans.to_pylist(), polarities, strict=True):
        scores = {"polarity": polarity, "senticnet": round(span["intensity"], 4)}
        explanations[span["row"]]["phrases"].append(place(span) | scores)
    return explanations
