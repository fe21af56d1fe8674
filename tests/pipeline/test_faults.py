"""A stage that is killed, or that runs out of disk, just as it writes."""

import signal
import subprocess

import pytest
from ruamel.yaml import YAML
from tests.pipeline.project import ENVIRONMENT

# Signals `dvc repro` and its stage, as a terminal would, when the draft is about to be renamed.
SIGNAL_BEFORE_RENAME = """
import os, sys, time

def hook(event, arguments):
    if event == "os.rename" and str(arguments[0]).startswith({draft!r}):
        os.killpg(os.getpgrp(), {how})
        time.sleep(60)

sys.addaudithook(hook)
"""


def test_a_killed_data_stage_is_finished_by_the_next_run(project, tmp_path):
    whole = project.hashes("data")
    with (project.path / "stages/corpus.py").open("a") as script:
        script.write("# changed\n")
    for how, draft in ((signal.SIGINT, "data/corpora/."), (signal.SIGKILL, "data/audits/.")):
        hook = tmp_path / how.name
        hook.mkdir()
        (hook / "sitecustomize.py").write_text(SIGNAL_BEFORE_RENAME.format(draft=draft, how=how))
        killed = subprocess.run(
            ["dvc", "repro"],
            cwd=project.path,
            env=ENVIRONMENT | {"PYTHONPATH": str(hook)},
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
        assert killed.returncode != 0 and not project.hashes("data/audits/sample.json")
    assert project.stages_run() == {"corpus@sample"}
    assert whole.items() <= project.hashes("data").items()


# One for each library that writes: Arrow, safetensors and Python.
@pytest.mark.parametrize("name", ["corpus@sample", "train_kinet@sample-full-1", "evaluate@kinet"])
def test_a_full_disk_gives_one_line_and_no_output(project, name):
    stage = YAML(typ="safe").load(project.path / "dvc.lock")["stages"][name]
    outputs = [output["path"] for output in stage["outs"]]
    # A limit on file size fails writes as a full disk does. DVC deletes outputs beforehand.
    printed = project.run(f"rm -r {' '.join(outputs)}; ulimit -f 1; {stage['cmd']}", ok=False)
    assert "Traceback" not in printed
    assert printed.splitlines()[-1].startswith("error: ") and "too large" in printed
    assert not project.hashes(*outputs) and not list(project.path.rglob("*.partial"))
