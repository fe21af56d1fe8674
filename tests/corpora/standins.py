"""Small stand-ins in the layouts of the real corpora. The text is model-written and model-labelled.

Each `write_<format>(folder)` writes files under their published names. Those for downloaded
corpora return each file by its key in `corpus.<name>.source.files`.
"""

import csv
import json
import random
import re
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

SIZES = {"train": 12, "dev": 4, "test": 4}
LINES = (
    "I'm furious about the {}!",
    "The {} smells rotten, honestly.",
    "I'm afraid the {} will fall.",
    "What a lovely {}, thank you!",
    "The {} is in the hall.",
    "I miss my old {} so much.",
    "Wait, you bought a {}?",
)
THINGS = ("lamp", "kettle", "piano", "ladder", "basket", "mirror", "carpet", "clock", "bench")
# Each corpus's label for each of LINES.
MELD = ("anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise")
DAILYDIALOG = ("1", "2", "3", "4", "0", "5", "6")
EMORYNLP = ("Mad", "Powerful", "Scared", "Joyful", "Neutral", "Sad", "Peaceful")
IEMOCAP = ("ang", "fru", "xxx", "hap", "neu", "sad", "exc")
EMOCONTEXT = ("angry", "angry", "others", "happy", "others", "sad", "others")


def dialogues(split, labels, count=None, turns=4):
    """Lists of (text, label). Any seven dialogues in a row have every label at every position."""
    rng = random.Random(split)
    kinds = [
        [(number + 2 * turn) % len(LINES) for turn in range(turns)]
        for number in range(count or SIZES[split])
    ]
    return [[(LINES[k].format(rng.choice(THINGS)), labels[k]) for k in row] for row in kinds]


def write_meld(folder):
    folder.mkdir(parents=True, exist_ok=True)
    header = "Sr No.,Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,Utterance_ID,Season,Episode"
    paths = {split: folder / f"{split}_sent_emo.csv" for split in SIZES}
    for split, path in paths.items():
        rows = [
            [text.replace("'", "’"), ("Ida", "Oren", "Pia")[turn % 3], label, "neutral", key, turn]
            for key, dialogue in enumerate(dialogues(split, MELD))
            for turn, (text, label) in enumerate(dialogue)
        ]
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow([*header.split(","), "StartTime", "EndTime"])
            for serial, row in enumerate(rows, 1):
                writer.writerow([serial, *row, 1, 1, "00:00:01,000", "00:00:02,000"])
    return paths


def write_dailydialog(folder):
    folder.mkdir(parents=True, exist_ok=True)
    paths = {}
    for split in SIZES:
        name = split.replace("dev", "validation")
        written = dialogues(split, DAILYDIALOG)
        paths[split] = write_dailydialog_zip(
            folder / f"{name}.zip",
            [" ".join(f"{_spaced(text)} __eou__" for text, _ in turns) for turns in written],
            ["".join(f"{label} " for _, label in turns) for turns in written],
        )
    return paths


def write_dailydialog_archive(folder):
    """The outer zip, beside the three that it holds."""
    inner = write_dailydialog(folder).values()
    members = {f"EMNLP_dataset/{path.name}": path.read_bytes() for path in inner}
    return {"archive": write_zip(folder / "I17-1099.Datasets.zip", members)}


def write_dailydialog_zip(path, text_lines, label_lines):
    name = path.stem
    files = {"": text_lines, "act_": label_lines, "emotion_": label_lines}
    members = {
        f"{name}/dialogues_{kind}{name}.txt": "".join(f"{line}\n" for line in lines)
        for kind, lines in files.items()
    }
    return write_zip(path, members)


def write_dialogxl(folder, labels=EMORYNLP):
    """EmoryNLP's files or, with `labels=IEMOCAP`, IEMOCAP's."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {split: folder / f"{split}_data.json" for split in SIZES}
    for split, path in paths.items():
        content = [
            [
                {"text": text, "speaker": "FM"[turn % 2]}
                | ({"label": label} if label != "xxx" else {})
                for turn, (text, label) in enumerate(dialogue)
            ]
            for dialogue in dialogues(split, labels)
        ]
        path.write_text(json.dumps(content), encoding="utf-8")
    return paths


def write_iemocap(folder):
    """The official release: 12 / 20 / 4 dialogues, since dev is always 20."""
    for session in range(1, 6):
        written = dialogues(f"session{session}", IEMOCAP, count=4 if session == 5 else 8)
        for number, dialogue in enumerate(written, 1):
            name = f"Ses0{session}F_impro0{number}{'a' if number == 4 else ''}"
            spoken, rated = [], ["% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]", ""]
            for turn, (text, label) in enumerate(dialogue):
                turn_id = f"{name}_{'FM'[turn % 2]}{turn // 2:03}"
                start = 9 - turn  # Overlapping speech: start times do not give the order.
                spoken.append(f"{turn_id} [{start:08.4f}-{start + 2:08.4f}]: {text}")
                times = f"[{start:.4f} - {start + 2:.4f}]"
                rated += [
                    f"{times}\t{turn_id}\t{label}\t[2.5000, 2.5000, 2.5000]",
                    "C-E2:\tNeutral;\t()",
                    "A-E3:\tval 3; act 2; dom  2;\t()",
                    "",
                ]
            spoken += [f"{name}_MXX0 [012.0000-013.0000]: Hm.", "F: Right."]
            root = folder / f"Session{session}" / "dialog"
            for part, lines in (("transcriptions", spoken), ("EmoEvaluation", rated)):
                (root / part).mkdir(parents=True, exist_ok=True)
                (root / part / f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
                (root / part / f"._{name}.txt").write_bytes(b"\x00\x05\x16\x07")
            (root / "EmoEvaluation" / "Categorical").mkdir(exist_ok=True)


def write_emocontext(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for split in SIZES:
        rows = [["id", "turn1", "turn2", "turn3", "label"]]
        for key, dialogue in enumerate(dialogues(split, EMOCONTEXT, turns=3)):
            rows.append([str(key), *(text for text, _ in dialogue), dialogue[-1][1]])
        rows[1][1:3] = ["None", "😂😂"]
        rows[2][1:3] = ['"so you say', "tea &amp; toast"]
        (folder / f"{split}.txt").write_bytes("\r\n".join(map("\t".join, rows)).encode())


def _spaced(text):
    return re.sub(r"([,.?!])", r" \1", text).replace("'", " ’ ")


def write_zip(path, members):
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)  # A fixed date: a fixed hash.
    return path
