"""IEMOCAP: the official release, or the JSON files in DialogXL's layout."""

import re
from collections.abc import Iterator
from pathlib import Path

from emotrace.common.errors import EmotraceError
from emotrace.common.turns import SPLITS
from emotrace.corpora.dialogxl import read_dialogxl
from emotrace.corpora.licensed import supplied_entries
from emotrace.corpora.split import Split, Turn, turn_table
from emotrace.corpora.supplied import entries_within, split_file
from emotrace.tables.text import read_text

_SPELLINGS = {
    "angry": ("ang", "angry", "anger"),
    "excited": ("exc", "excited", "excitement"),
    "frustrated": ("fru", "frustrated", "frustration"),
    "happy": ("hap", "happy", "happiness"),
    "neutral": ("neu", "neutral"),
    "sad": ("sad", "sadness"),
    # The benchmark keeps these turns as context. xxx: the raters did not agree.
    None: ("xxx", "sur", "surprise", "fea", "fear", "dis", "disgust", "oth", "other"),
}
LABEL_OF = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings}
SESSIONS = [f"Session{number}" for number in range(1, 6)]
DEV_DIALOGUES = 20

# Ses01F_impro01_F000 [003.1000-005.5000]: Some words.
_TIMED_TURN = re.compile(r"(?P<id>Ses\w+_(?P<speaker>[FM])[0-9X]+)\s*\[[^\]]*\]:(?P<text>.*)")
_BARE_TURN = re.compile(r"(?P<id>)(?P<speaker>[FM]):(?P<text>.*)")
# [3.1000 - 5.5000]  Ses01F_impro01_F000  neu  [2.5000, 2.5000, 2.5000]
_VERDICT = re.compile(r"\[[^\]]*\]\s+(?P<id>Ses\w+)\s+(?P<code>\w+)\s+\[[^\]]*\]")


def read_iemocap(folder: Path, encoding: str | None = None) -> dict[str, Split]:
    sessions = [entry for entry in entries_within(folder) if entry.name in SESSIONS]
    if sessions:
        return _read_release(folder, sorted(sessions, key=lambda path: path.name), encoding)
    if not any(entry.suffix.lower() == ".json" for entry in entries_within(folder)):
        raise EmotraceError(
            f"{folder}/ holds no IEMOCAP: unpack the release's Session1 to Session5 there, "
            "or put DialogXL's train_data.json, dev_data.json and test_data.json there"
        )
    return {
        split: read_dialogxl(split_file(folder, split, [".json"]), encoding, LABEL_OF)
        for split in SPLITS
    }


def _read_release(folder: Path, sessions: list[Path], encoding: str | None) -> dict[str, Split]:
    found = [session.name for session in sessions]
    if found != SESSIONS:
        raise EmotraceError(
            f"{folder}/ holds {', '.join(found)}: put each of Session1 to Session5 there, once"
        )
    *earlier_sessions, test = [_read_session(session, encoding) for session in sessions]
    earlier = sorted(item for session in earlier_sessions for item in session.items())
    parts = {
        "train": dict(earlier[:-DEV_DIALOGUES]),
        "dev": dict(earlier[-DEV_DIALOGUES:]),
        "test": test,
    }
    return {split: Split(turn_table(part), f"{folder}/") for split, part in parts.items()}


def _read_session(session: Path, encoding: str | None) -> dict[str, list[Turn]]:
    transcriptions = _dialogue_files(session / "dialog" / "transcriptions")
    evaluations = _dialogue_files(session / "dialog" / "EmoEvaluation")
    if unpaired := sorted(transcriptions.keys() ^ evaluations.keys()):
        raise _damaged(session, f"{unpaired[0]} lacks its transcription or its EmoEvaluation file")
    return {
        name: _read_dialogue(transcription, evaluations[name], encoding)
        for name, transcription in transcriptions.items()
    }


def _dialogue_files(folder: Path) -> dict[str, Path]:
    files = {path.stem: path for path in supplied_entries(folder) if path.match("Ses*.txt")}
    if not files:
        raise _damaged(folder, "there are no dialogue files")
    return files


def _read_dialogue(transcription: Path, evaluation: Path, encoding: str | None) -> list[Turn]:
    labels = _read_labels(evaluation, encoding)
    turns = []
    for place, line in _lines(transcription, encoding):
        match = _TIMED_TURN.fullmatch(line) or _BARE_TURN.fullmatch(line)
        if not match:
            raise _damaged(place, "it is not a turn")
        turns.append(Turn(match["speaker"], match["text"].strip(), labels.pop(match["id"], None)))
    if unspoken := [turn_id for turn_id, label in labels.items() if label]:
        raise _damaged(transcription, f"the labelled turn {unspoken[0]:.60} is missing")
    if not turns:
        raise _damaged(transcription, "it is empty")
    return turns


def _read_labels(evaluation: Path, encoding: str | None) -> dict[str, str | None]:
    labels = {}
    for place, line in _lines(evaluation, encoding):
        if line.startswith("["):  # The other lines are the heading and single raters' opinions.
            match = _VERDICT.match(line)
            if not match or match["code"] not in LABEL_OF:
                raise _damaged(place, "it is not a turn's rating")
            labels[match["id"]] = LABEL_OF[match["code"]]
    if not labels:
        raise _damaged(evaluation, "it rates no turn")
    return labels


def _lines(path: Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place for messages."""
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path, encoding)), 1):
        if line.strip():
            yield f"{path}, line {number}", line.strip()


def _damaged(place: Path | str, fault: str) -> EmotraceError:
    return EmotraceError(f"{place}: {fault}: copy it again from the IEMOCAP release")
