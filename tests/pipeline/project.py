"""A scratch project on the sample, with a tiny random encoder, driven as a user would."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

from emotrace.common.files import read_json, sha256_of

QUICK = {
    "corpus.sample.kinet.epochs": 2,
    "corpus.sample.kinet.rate": 0.003,
    "corpus.sample.lm.epochs": 1,
    "corpus.sample.lstm.epochs": 1,
    "kinet.train.hidden": 12,
    "lm.pretrain.epochs": 1,
    "lm.shape.embedding": 8,
    "lm.shape.hidden": 12,
    "report.examples": 1,
}
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if name != "EMOTRACE_MIRROR"},
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "HF_HUB_OFFLINE": "1",
    "DVC_NO_ANALYTICS": "1",
    "COLUMNS": "200",
    **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@localhost" for role in ("AUTHOR", "COMMITTER")},
}


@dataclass
class Project:
    path: Path

    @classmethod
    def new(cls, path, encoder):
        cls(path.parent).run(f"emotrace init {path.name}")
        project = cls(path)
        project.set_params(QUICK | {"encoder": str(encoder)})
        return project

    def copy(self, path):
        return Project(shutil.copytree(self.path, path, symlinks=True))

    def run(self, command, ok=True, **environment):
        """Everything that the shell command printed."""
        done = subprocess.run(
            ["bash", "-ec", command],
            cwd=self.path,
            env=ENVIRONMENT | environment,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert (done.returncode == 0) == ok, done.stdout
        return done.stdout

    def stages_run(self, command="dvc repro", **environment):
        return set(re.findall(r"Running stage '(.*?)'", self.run(command, **environment)))

    def set_params(self, changes):
        yaml = YAML()
        params = yaml.load(self.path / "params.yaml")
        for key, value in changes.items():
            *parents, last = key.split(".")
            block = params
            for parent in parents:
                block = block[parent]
            block[last] = value
        yaml.dump(params, self.path / "params.yaml")

    def metrics(self, name):
        return read_json(self.path / "metrics" / f"{name}.json")

    def hashes(self, *names):
        paths = [self.path / name for name in names]
        files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
        return {str(file.relative_to(self.path)): sha256_of(file) for file in files}
