"""Gather one model's scored runs into its metrics file and its evaluation folder."""

from pathlib import Path

from runner import run

from emotrace.common.files import whole_folder, write_json
from emotrace.scoring.evaluation import metrics_of, write_evaluation
from emotrace.scoring.runs import read_runs, run_folder


def main(model: str) -> None:
    runs = read_runs(Path("data/predictions", model), Path("data/corpora"))
    with whole_folder(Path("data/evaluation", model)) as draft:
        write_evaluation(draft, model, runs)
    write_json(Path(f"metrics/{model}.json"), metrics_of(runs))
    # DVC leaves a removed run's folder behind, so this says which are current. It also makes
    # models/ exist for the report when both models are off.
    folders = [run_folder(Path(model), one.corpus, one.variant, one.seed) for one in runs]
    write_json(Path(f"models/{model}.json"), [folder.as_posix() for folder in folders])


if __name__ == "__main__":
    run(main)
