"""Train one variant and seed of the attentive AWD-LSTM, and write its model folder."""

from pathlib import Path

from runner import checkpoint_file, fingerprint, read_params, run, training_code

from emotrace.common.files import whole_folder
from emotrace.lstm.config import VARIANTS
from emotrace.lstm.fitting import Fitting
from emotrace.training.checkpoint import clear_checkpoint
from emotrace.training.devices import spread_over_processes, writes_outputs


def main(corpus: str, variant: str, seed: int) -> None:
    params = read_params()
    spread_over_processes(params.compute)
    block, design = params.corpus[corpus], VARIANTS[variant]
    features, lms = Path("data/features/lstm", corpus), Path("data/lm/finetuned", corpus)
    folders = {name: Path("models/lstm", corpus, name, f"seed{seed}") for name in VARIANTS}
    output = folders[variant]

    settings = seed, params.lstm.train, block.lstm, block.metric
    shared = features / "train", features / "dev", *training_code("lm"), *training_code("lstm")
    # Neither the variant's name nor its other direction counts, so A and F agree going forward.
    fingerprints = {
        direction: fingerprint(
            [direction, design.half, settings, params.compute], lms / direction, *shared
        )
        for direction in design.directions
    }
    checkpoints = {name: checkpoint_file(output, inputs) for name, inputs in fingerprints.items()}
    fitting = Fitting(features, lms, variant, *settings, fingerprints["forward"])

    # Hosts have their own disks, and one that found the half would leave the others waiting.
    twins = [
        folders[name]
        for name, other in VARIANTS.items()
        if name != variant and other.half == design.half and params.compute.hosts == 1
    ]
    found = {"forward": fitting.find_forward_half(twins)}
    halves = {
        direction: found.get(direction)
        or fitting.train_half(direction, params.compute.precision, checkpoint)
        for direction, checkpoint in checkpoints.items()
    }
    if writes_outputs():
        terms = {"Corpus": block.terms, "Pretraining text": params.lm.terms}
        with whole_folder(output) as draft:
            fitting.write(draft, halves, terms)
        for checkpoint in checkpoints.values():
            clear_checkpoint(checkpoint)


if __name__ == "__main__":
    run(main)
