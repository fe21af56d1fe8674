import csv
import random
import re
import shutil

from ruamel.yaml import YAML
from tests.conftest import REPOSITORY
from tests.tiny_encoders import write_tiny_encoder

SCORING = {"evaluate@kinet", "report"}


def kinet_run(name):
    return {f"train_kinet@{name}", f"score_kinet@{name}"}


def test_the_three_dvc_commands(project):
    assert project.stages_run() == set()
    first = project.hashes("models", "metrics", "report")
    assert project.stages_run("dvc exp run -S epsilon=0.5") == kinet_run("sample-full-1") | SCORING
    row = re.search(r"sample\.full\.dev\.loss +(\S+) +(\S+)", project.run("dvc metrics diff"))
    new_loss = project.metrics("kinet")["sample"]["full"]["dev"]["loss"]
    assert float(row[1]) != float(row[2]) == new_loss
    assert "workspace" in project.run("emotrace compare HEAD workspace")
    assert project.stages_run() == set()
    assert project.stages_run("dvc exp run -S epsilon=0.3") == set()
    assert project.hashes("models", "metrics", "report") == first


def test_only_new_runs_are_trained_and_removed_ones_leave_no_trace(project):
    first = project.hashes("metrics", "report")
    page = (REPOSITORY / "docs/papers.md").read_text(encoding="utf-8")
    example = YAML().load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])["kinet"]
    [(name, block)] = example["variant"].items()
    project.set_params({f"kinet.variant.{name}": block, "kinet.variants": example["variants"]})
    project.set_params({"lstm.variants": ["A", "F"]})
    lstm_run = {"train_lstm@sample-F-1", "score_lstm@sample-F-1", "evaluate@lstm"}
    assert project.stages_run() == {"plan"} | kinet_run(f"sample-{name}-1") | lstm_run | SCORING
    assert project.metrics("kinet")["sample"].keys() == {"full", name}

    project.set_params({"kinet.variants": ["full"], "lstm.variants": [], "seeds": [1, 2]})
    trained = {stage for stage in project.stages_run() if stage.startswith("train")}
    assert trained == {"train_kinet@sample-full-2"}
    assert project.metrics("lstm") == {}
    assert {"f1_seed1", "f1_seed2"} < project.metrics("kinet")["sample"]["full"]["dev"].keys()

    project.set_params({"lstm.variants": ["A"], "seeds": [1]})
    assert project.stages_run() <= SCORING | {"evaluate@lstm"}
    assert project.hashes("metrics", "report") == first


def test_a_bad_param_is_refused_before_any_work(project):
    outputs = project.hashes("models", "data")
    project.set_params({"epsilom": 0.5})
    assert "error: params.yaml: unknown key epsilom" in project.run("dvc repro", ok=False)
    assert project.hashes("models", "data") == outputs


def test_scrambling_the_test_split_changes_no_model(project):
    file = project.path / "inputs/sample/dialogues.csv"
    with file.open(encoding="utf-8", newline="") as source:
        rows = list(csv.DictReader(source))
    rng = random.Random(0)
    for row in rows:
        if row["split"] == "test":
            row.update(text=row["text"][::-1] + " zebra", label=rng.choice(["joy", "fear"]))
    with file.open("w", encoding="utf-8", newline="") as target:
        writer = csv.DictWriter(target, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    stages = project.stages_run()
    assert {"score_kinet@sample-full-1", "score_lstm@sample-A-1"} <= stages
    assert not [stage for stage in stages if "train" in stage or "finetune" in stage]


def test_a_change_to_one_models_code_leaves_the_other_alone(project):
    with (project.path / "pipeline/emotrace/kinet/matching.py").open("a") as source:
        source.write("# changed\n")
    assert set(re.findall(r"^(\S+):$", project.run("dvc status"), re.M)) <= {
        *kinet_run("sample-full-1"),
        "report",
    }
    assert "train_kinet" in project.run("dvc status")


def test_new_weights_in_a_local_encoder_are_noticed(project, tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "mine")
    project.set_params({"encoder": str(folder)})
    assert project.stages_run("dvc repro encoder") == {"encoder"}
    assert project.stages_run("dvc repro encoder") == set()
    converted = project.hashes("data/encoder/weights.safetensors")
    write_tiny_encoder("bert", folder, seed=5)
    assert project.stages_run("dvc repro encoder") == {"encoder"}
    assert project.hashes("data/encoder/weights.safetensors") != converted
    assert project.run("git status --porcelain inputs") == ""


def test_a_second_clone_pulls_instead_of_training(project, tmp_path):
    project.run(f"dvc remote add -d store {tmp_path}/store && git commit -qam Remote && dvc push")
    project.run("git clone -q . ../clone")
    clone = type(project)(tmp_path / "clone")
    clone.run("dvc pull")
    assert clone.stages_run() <= {"encoder"}  # It has yet to link this test's local encoder.
    assert clone.hashes("models", "metrics") == project.hashes("models", "metrics")
