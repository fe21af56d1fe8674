import socket

import torch
from safetensors.torch import load_file

from emotrace.common.files import read_json

KINET = "models/kinet/sample/full/seed1/weights.safetensors"
WITHOUT_DROPOUT = {
    "compute.precision": "fp32",
    "corpus.sample.kinet.dropout": 0.0,
    "corpus.sample.kinet.epochs": 1,
    "corpus.sample.kinet.batch": 5,  # The last batch has one dialogue, so a process idles.
    "kinet.train.encoder_dropout": 0.0,
}


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def test_two_processes_train_both_models_and_match_one(project):
    project.set_params(WITHOUT_DROPOUT)
    project.run("python stages/train_kinet.py sample full 1")
    alone = {name: tensor.clone() for name, tensor in load_file(project.path / KINET).items()}
    project.set_params({"compute.processes": 2})
    project.run(
        "rm -r models; python stages/train_kinet.py sample full 1;"
        "python stages/finetune_lm.py sample forward; python stages/train_lstm.py sample F 1",
        EMOTRACE_MAIN_HOST=free_address(),
    )
    together = load_file(project.path / KINET)
    torch.testing.assert_close(together, alone, atol=1e-5, rtol=0)
    assert read_json(project.path / "models/lstm/sample/F/seed1/curve.json")["forward"]
