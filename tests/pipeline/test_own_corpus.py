"""The analyst's guide, run as written, and then a queued sweep on the same git-ignored file."""

import csv
import json
import re

import openpyxl
import pytest
from tests.conftest import REPOSITORY
from tests.pipeline.project import QUICK, Project

SECRET = "Quillfeather"
MOODS = {"anger": "Frustrated", "disgust": "frustrated ", "joy": "Pleased"}


def write_tickets(path):
    """The sample as a helpdesk export: some tickets labelled, on the customer's turns only."""
    sheet = openpyxl.Workbook().active
    sheet.append(["Helpdesk export"])
    sheet.append(["Ticket ID", "Author", "Message", "Mood"])
    with (REPOSITORY / "inputs/sample/dialogues.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    tickets = {name: n for n, name in enumerate(dict.fromkeys(row["dialogue"] for row in rows))}
    for row in sorted(rows, key=lambda row: int(row["turn"])):
        ticket, by_customer = tickets[row["dialogue"]], int(row["turn"]) % 2 == 0
        mood = MOODS.get(row["label"], "Calm") if by_customer and ticket % 3 else None
        author = "Customer" if by_customer else "Agent"
        sheet.append([f"{ticket:04}", author, f"{row['text']} {SECRET}", mood])
    sheet.parent.save(path)
    return len(rows)


@pytest.fixture(scope="session")
def analyst(built_once, tiny_encoder):
    """The guide's project. Only the preset's downloads and sizes are swapped for tiny ones."""

    def follow_guide(home):
        home.mkdir()
        write_tickets(home / "tickets.xlsx")
        guide = (REPOSITORY / "docs/guide.md").read_text(encoding="utf-8")
        start, *steps = re.findall(r"```sh\n(.*?)```", guide, re.S)
        Project(home).run(start)
        project = Project(home / "support")
        project.run("emotrace preset sample")
        quick = {key.replace(".sample.", ".meld."): value for key, value in QUICK.items()}
        project.set_params(quick | {"encoder": str(tiny_encoder)})
        (home / "printed").write_text("".join(map(project.run, steps)), encoding="utf-8")

    return Project(built_once("analyst", follow_guide) / "support")


def test_the_guide_leads_from_a_spreadsheet_to_flagged_chats(analyst):
    def rows(name):
        with (analyst.path.parent / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    assert "majority class (calm)" in (analyst.path.parent / "printed").read_text(encoding="utf-8")
    assert analyst.metrics("kinet").keys() == analyst.metrics("lstm").keys() == {"tickets"}
    turns, speakers, flagged = rows("turns.csv"), rows("speakers.csv"), rows("flagged.csv")
    assert (turns[0]["Ticket ID"], turns[1]["Ticket ID"]) == ("0000", "0001")
    assert len(speakers) == 2 * len({turn["Ticket ID"] for turn in turns})
    assert {row["speaker"] for row in flagged} == {"Customer"}
    most = max(float(turn["p_frustrated"]) for turn in turns if turn["Author"] == "Customer")
    assert float(flagged[0]["peak_frustrated"]) == pytest.approx(most, abs=1e-5)


@pytest.mark.slow
def test_a_queued_sweep_runs_its_own_code_and_takes_in_no_private_text(analyst, tmp_path):
    project = analyst.copy(tmp_path / "support")
    queue = "dvc exp run --queue -C inputs/tickets -S 'epsilon=0.1,1'"
    project.run(f"git add -A && git commit -qm Tickets && {queue}")
    (project.path / "pipeline/emotrace/kinet/fit.py").write_text("raise SystemExit(1)\n")
    printed = project.run("dvc exp run --run-all")
    ran = re.findall(r"Running stage '(.*?)[@']", printed)
    assert ran.count("train_kinet") == 2 and not {"download", "corpus", "train_lstm"} & set(ran)

    commit = json.loads(project.run("dvc exp show --json 2>/dev/null"))[-1]
    finished = [experiment["revs"][0]["data"]["metrics"] for experiment in commit["experiments"]]
    scores = [metrics["metrics/kinet.json"]["data"]["tickets"]["full"] for metrics in finished]
    assert len({score["dev"]["spip_error"] for score in scores}) == 2
    assert SECRET not in project.run("git log --all -p --text | tr -cd '[:print:]'; cat report/*")
    assert "xlsx" not in project.run("git log --all --name-only --format=")
