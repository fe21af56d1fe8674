"""Write one KI-Net's predictions for the splits that params list."""

from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
from runner import read_params, run

from emotrace.common.files import read_json, whole_folder, write_json
from emotrace.common.model_folder import CURVE, read_manifest
from emotrace.kinet.assess import assess, changed_by_shuffled_graph
from emotrace.kinet.storage import load_model, read_split
from emotrace.scoring.predictions import write_predictions
from emotrace.training.devices import best_device


def main(corpus: str, variant: str, seed: int) -> None:
    splits = read_params().splits
    name = Path("kinet", corpus, variant, f"seed{seed}")
    manifest = read_manifest("models" / name)
    model = load_model("models" / name, manifest, best_device())
    extras = {}
    with whole_folder("data/predictions" / name) as draft:
        for split in splits:
            features = Path("data/features/kinet", corpus, split)
            table = pq.read_table(features / "turns.parquet")
            turns = read_split(features, manifest.labels, model.config.moods)
            probabilities, figures = assess(model, turns, manifest.temperature)
            if split == "dev" and model.concepts:
                changed = changed_by_shuffled_graph(model, turns, probabilities)
                figures["changed_by_shuffled_graph"] = changed
            extras[split] = figures | {"cut_turns": pc.sum(table["cut"]).as_py()}
            write_predictions(draft / f"{split}.parquet", table, probabilities, manifest.labels)
        summary = {
            "labels": manifest.labels,
            "metric": manifest.metric,
            "encoder": model.config.encoder.name,
            "curves": read_json("models" / name / CURVE),
            "extras": extras,
        }
        write_json(draft / "run.json", summary)


if __name__ == "__main__":
    run(main)
