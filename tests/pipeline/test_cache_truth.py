import os
import shutil
import signal
import subprocess
import time

from ruamel.yaml import YAML
from tests.pipeline.project import ENVIRONMENT, Project

# They can only refuse a value or re-export a name: see test_params.py.
UNDECLARED = ["params.yaml", "pipeline/emotrace/params.py", "pipeline/emotrace/__init__.py"]

HIDE_OTHER_PARAMS = """

def _keep(block, keys):
    if [] not in keys:
        entries = block if isinstance(block, dict) else vars(block)
        for name in list(entries):
            if inner := [key[1:] for key in keys if key[0] == name]:
                _keep(entries[name], inner)
            else:
                del entries[name]
    return block


_load_all = load_params
load_params = lambda path: _keep(_load_all(path), {keys})
"""
# Finding a module is harmless; importing it is what is forbidden.
FORBID_IMPORTS = """

import atexit, os, sys

@atexit.register
def _check_imports():
    if loaded := [name for name in {names} if sys.modules.get(name)]:
        print("imported", loaded, flush=True)
        os._exit(1)
"""


def forbidden_imports(stage):
    if any(word in stage for word in ("train_", "finetune_", "score_")):
        return ["dvc", "duckdb", "spacy", "transformers"]
    return ["dvc"] if stage in ("encoder", "report") else ["dvc", "torch"]


def test_each_stage_needs_only_what_it_declares(finished, tmp_path):
    """Run each stage in a folder that holds its deps and params alone, and compare outputs."""
    stages = YAML(typ="safe").load(finished.path / "dvc.lock")["stages"]
    for name, stage in stages.items():
        alone = Project(tmp_path / name)
        paths = [dep["path"] for dep in stage["deps"]] + UNDECLARED
        if name.startswith("download@"):  # Pinned by the checksums in their params.
            paths += ["inputs/sample-knowledge", "inputs/sample-text"]
        for path in paths:
            source, target = finished.path / path, alone.path / path
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
            else:
                shutil.copy(source, target)
        keys = [key.split(".") for key in stage.get("params", {}).get("params.yaml", [])]
        with (alone.path / "pipeline/emotrace/params.py").open("a") as schema:
            schema.write(HIDE_OTHER_PARAMS.format(keys=keys))
            schema.write(FORBID_IMPORTS.format(names=forbidden_imports(name)))
        alone.run(stage["cmd"])
        outputs = [output["path"] for output in stage["outs"]]
        assert alone.hashes(*outputs) == finished.hashes(*outputs), name


def interrupt_at_first_checkpoint(project, run, how):
    checkpoints = project.path / ".emotrace/checkpoints"
    process = subprocess.Popen(
        ["dvc", "repro"],
        cwd=project.path,
        env=ENVIRONMENT | {"EMOTRACE_CHECKPOINT_SECONDS": "0"},
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while not list(checkpoints.glob(f"*{run}*/[!.]*.safetensors")):
        assert process.poll() is None
        time.sleep(0.01)
    os.killpg(process.pid, how)
    assert process.wait() != 0


def test_an_interrupted_run_elsewhere_gives_the_same_bytes(finished, tiny_encoder, tmp_path):
    project = Project.new(tmp_path / "elsewhere", tiny_encoder)
    interrupt_at_first_checkpoint(project, "models-kinet", signal.SIGKILL)
    interrupt_at_first_checkpoint(project, "models-lstm", signal.SIGINT)
    assert "resuming at step" in project.run("dvc repro")
    outputs = "dvc.lock", "data", "models", "metrics", "report"
    assert project.hashes(*outputs) == finished.hashes(*outputs)
    assert not project.hashes(".emotrace/checkpoints")


def test_a_checkpoint_of_other_params_is_never_used(project):
    project.set_params({"epsilon": 0.7})
    interrupt_at_first_checkpoint(project, "models-kinet", signal.SIGKILL)
    project.set_params({"epsilon": 0.9})
    printed = project.run("dvc repro train_kinet")
    assert "epoch 2" in printed and "resuming" not in printed
