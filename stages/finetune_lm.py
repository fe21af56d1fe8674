"""Fine-tune one direction's language model on a corpus's train split."""

from pathlib import Path
from typing import Literal

from runner import checkpoint_file, fingerprint, read_params, run, skipped, training_code

from emotrace.common.files import whole_folder

# Lazy, so that a skipped stage does not wait for torch.
lazy from emotrace.lm.folder import LanguageModel
lazy from emotrace.lm.recipes import finetune
lazy from emotrace.training.checkpoint import clear_checkpoint
lazy from emotrace.training.devices import spread_over_processes, writes_outputs


def main(corpus: str, direction: Literal["forward", "backward"]) -> None:
    output = Path("data/lm/finetuned", corpus, direction)
    if skipped("lstm", output):
        return
    params = read_params()
    spread_over_processes(params.compute)
    features, pretrained = Path("data/features/lstm", corpus), Path("data/lm/pretrained", direction)
    settings = params.lm.train, params.lm.finetune, params.corpus[corpus].lm
    data = features / "train", features / "dev", pretrained
    inputs = fingerprint([settings, params.compute], *data, *training_code("lm"))
    checkpoint = checkpoint_file(output, inputs)
    start = LanguageModel.load(pretrained)
    model = finetune(start, features, direction, *settings, params.compute.precision, checkpoint)
    if writes_outputs():
        with whole_folder(output) as draft:
            model.save(draft)
        clear_checkpoint(checkpoint)


if __name__ == "__main__":
    run(main)
