"""Pretrain one direction's language model."""

from pathlib import Path
from typing import Literal

from runner import checkpoint_file, fingerprint, read_params, run, skipped, training_code

from emotrace.common.files import whole_folder

# Lazy, so that a skipped stage does not wait for torch.
lazy from emotrace.lm.recipes import pretrain
lazy from emotrace.training.checkpoint import clear_checkpoint
lazy from emotrace.training.devices import spread_over_processes, writes_outputs

TOKENS = Path("data/lm/tokens")


def main(direction: Literal["forward", "backward"]) -> None:
    output = Path("data/lm/pretrained", direction)
    if skipped("lstm", output):
        return
    params = read_params()
    spread_over_processes(params.compute)
    settings = params.lm.shape, params.lm.train, params.lm.pretrain
    inputs = fingerprint([settings, params.compute], TOKENS, *training_code("lm"))
    checkpoint = checkpoint_file(output, inputs)
    model = pretrain(TOKENS, direction, *settings, params.compute.precision, checkpoint)
    if writes_outputs():
        with whole_folder(output) as draft:
            model.save(draft)
        clear_checkpoint(checkpoint)


if __name__ == "__main__":
    run(main)
