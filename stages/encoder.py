"""Fetch the pretrained encoder and convert it."""

from pathlib import Path

from runner import WORKSPACE, keep_out, read_params, run, skipped, watch

from emotrace.common.files import whole_folder
from emotrace.pretrained import fetch
lazy from emotrace.pretrained.convert import convert

OUTPUT = Path("data/encoder")


def main() -> None:
    params = read_params()
    if skipped("kinet", OUTPUT):
        return
    local = fetch.local_folder(params.encoder, WORKSPACE)
    watch(fetch.model_files(local) if local else [], Path("inputs/encoder"))
    folder = local or fetch.download(params.encoder)
    fetch.check_pin(params.encoder, folder, params.encoder_sha256)

    keep_out("triton")  # transformers imports it, and at exit it prints a page of false leaks.
    with whole_folder(OUTPUT) as draft:
        convert(params.encoder, folder, draft)


if __name__ == "__main__":
    run(main)
