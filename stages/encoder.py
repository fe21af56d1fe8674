"""Fetch the pretrained encoder and convert it."""

from pathlib import Path

from runner import WORKSPACE, read_params, run, skipped

from emotrace.common.files import whole_folder
from emotrace.pretrained import fetch

OUTPUT = Path("data/encoder")


def main() -> None:
    params = read_params()
    if skipped("kinet", OUTPUT):
        return
    local = fetch.local_folder(params.encoder, WORKSPACE)
    # A dependency cannot be a folder in one run and a hub name in the next, so DVC watches links.
    fetch.link_model_files(local, Path("inputs/encoder"))
    folder = local or fetch.download(params.encoder)
    fetch.check_pin(params.encoder, folder, params.encoder_sha256)

    from emotrace.pretrained.convert import convert

    with whole_folder(OUTPUT) as draft:
        convert(params.encoder, folder, draft)


if __name__ == "__main__":
    run(main)
