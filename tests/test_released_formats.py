"""Model folders of each released format must keep opening, with the same answers.

The folders are written here from a frozen description, by none of the library's code. Their weights
follow a formula. A new format gets a file of its own; an old one is never edited.
"""

import hashlib
import json
import math
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import save_file

from emotrace import Recognizer

FORMAT_1 = json.loads((Path(__file__).parent / "format-1.json").read_bytes())
DIALOGUE = [("Ann", "I lost my dog"), ("Bob", "so sad"), ("Ann", "my dog is back!")]


def tensor(name, shape):
    if name == "concepts.nodes":
        return np.arange(5, 5 + shape[0])
    if name.endswith("num_batches_tracked"):
        return np.zeros(shape, np.int64)
    values = np.sin(np.arange(math.prod(shape)) ** 2 + sum(name.encode())).astype(np.float32)
    return (values + (2 if name.endswith("running_var") else 0)).reshape(shape)


def write_folder(folder, description):
    for name, content in description["files"].items():
        if name.endswith(".safetensors"):
            save_file({key: tensor(key, shape) for key, shape in content.items()}, folder / name)
        elif name.endswith(".parquet"):
            pq.write_table(pa.table(content), folder / name)
        else:
            (folder / name).write_text(json.dumps(content))
    files = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}
    manifest = description["manifest"] | {"files": files}
    manifest["sha256"] = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
    (folder / "model.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("name", FORMAT_1)
def test_format_1_opens_and_answers_as_it_did(tmp_path, name):
    write_folder(tmp_path, FORMAT_1[name])
    [results] = Recognizer.load(tmp_path).predict([DIALOGUE], explain=True)
    found = [list(result.probabilities.values()) for result in results]
    np.testing.assert_allclose(found, FORMAT_1[name]["probabilities"], atol=1e-4)
    assert all(results[0].explanation.values())
