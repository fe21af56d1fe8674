"""Which column holds the dialogue, the speaker, the text and so on."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from emotrace.common.errors import EmotraceError
from emotrace.tables.sheet import Sheet

# The usual headers of each role, best first, as `header_key` spells them.
# Those joined by | are equally good, so the user must choose if a file has two of them.
USUAL_HEADERS = {
    "text": """plainbody bodytext
        text|utterance|message|content|body|messagetext|messagebody|messagecontent
        utterancetext chatmessage msg comment|commentbody|commenttext sentence value""",
    "dialogue": """dialogueid|dialogid|conversationid|convid|convoid
        chatid|ticketid|threadid|sessionid|caseid|callid|interactionid
        dialogue|dialog|conversation|conversationnumber|conv
        ticketnumber|ticketno|casenumber chat|ticket|thread|session|case sceneid""",
    "speaker": """speaker speakername speakerid author|sender|from authorname|sendername|fromname
        sentby createdby updatername fromuserdisplayname
        authorid|senderid|fromid role authorrole|senderrole|speakerrole authortype|sendertype
        messagerole participant who username user userid name person character
        authoremail|senderemail|fromemail updaterrole usertype direction""",
    "label": "label|emotion emotionlabel|goldlabel labels|emotions sentiment",
    "order": """turn turnid|turnnumber|turnno|turnindex|turnidx utteranceid|utteranceidx
        messagenumber|messageindex sequence|seq messagetimestamp messagesentat messagecreatedat
        timestamp|datetime timestampms updatetimestamp sentat createdat created createddatetime
        messagetime sent ts time createtime createdtime messagedate sentdate datesent
        createddate datecreated date order position""",
    "split": "split datasplit partition subset",
}
RANKS = {
    role: {key: rank for rank, keys in enumerate(headers.split()) for key in keys.split("|")}
    for role, headers in USUAL_HEADERS.items()
}
ROLE_OF = {key: role for role, ranks in RANKS.items() for key in ranks}
ROLES = ("dialogue", "speaker", "text", "label", "order", "split")
LONGEST_HEADER = 200


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """A header without case, spacing, punctuation or a closing remark such as "(UTC)"."""
    plain = unicodedata.normalize("NFKC", header[:LONGEST_HEADER]).casefold()
    return re.sub(r"(?<=.)\([^()]*\)\s*$|[\W_]", "", plain) or plain.strip()


def roles_among(cells: Iterable[str], named: Mapping[str, str]) -> set[str]:
    """The roles that a row would fill if it were the header."""
    keys = {header_key(cell) for cell in cells}
    usual = {ROLE_OF[key] for key in keys if key in ROLE_OF}
    return usual | {role for role, name in named.items() if name and header_key(name) in keys}


def find_columns(sheet: Sheet, named: Mapping[str, str]) -> dict[str, str]:
    """Each role's header: the one named, else the best usual one. A role named "" has none."""
    if unknown := named.keys() - set(ROLES):
        raise EmotraceError(f"{min(unknown)!r} is not a column's role: use {', '.join(ROLES)}")
    found = {role: _named_column(sheet, role, name) for role, name in named.items() if name}
    if sheet.dialogue and "dialogue" not in named:
        found["dialogue"] = sheet.dialogue
    for role in ROLES:
        if role not in named and role not in found:
            free = [name for name in sheet.rows.column_names if name not in found.values()]
            if header := usual_column(sheet, role, free):
                found[role] = header
    if "text" not in found:
        raise no_text_column(sheet.path, sheet.rows.column_names, named)
    return {role: found[role] for role in ROLES if role in found}


def no_text_column(path: Path, headers: Sequence[str], named: Mapping[str, str]) -> EmotraceError:
    wanted = f"no column {named['text']!r}" if named.get("text") else "no column of text"
    return EmotraceError(
        f"{path} has {wanted} among {listing(headers)}: "
        "give the file a header row, and name that column with --text"
    )


def listing(values: Iterable[str], most: int = 12) -> str:
    """Some of the user's values, quoted so that they are safe to print in a message."""
    quoted = [repr(value[:40]) for value in values]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def _named_column(sheet: Sheet, role: str, name: str) -> str:
    headers = sheet.rows.column_names
    if name in headers:
        return name
    alike = [header for header in headers if header_key(header) == header_key(name)]
    if not alike:
        raise EmotraceError(
            f"{sheet.path} has no column {name!r}: give --{role} one of {listing(headers, 30)}"
        )
    return _only(sheet, role, alike)


def usual_column(sheet: Sheet, role: str, headers: list[str]) -> str | None:
    """The best of `headers` for a role, if any is usual for it."""
    if role not in ("dialogue", "split"):
        headers = [header for header in headers if header not in sheet.inherited]
    ranks = RANKS[role]
    for rank in sorted({ranks[key] for key in map(header_key, headers) if key in ranks}):
        best = [header for header in headers if ranks.get(header_key(header)) == rank]
        # Exports often carry a field that nobody fills in.
        filled = [header for header in best if any(map(str.strip, sheet.texts(header)))]
        if filled:
            return _only(sheet, role, filled)
    if role == "dialogue":
        return _repeating_id(sheet, headers)
    if role == "text":  # Every turn is empty.
        return next((header for header in headers if header_key(header) in ranks), None)
    return None


def _repeating_id(sheet: Sheet, headers: list[str]) -> str | None:
    """A bare `id` usually numbers the messages. It names dialogues only if it often repeats."""
    for header in headers:
        if header_key(header) == "id" and len(set(sheet.texts(header))) <= 0.9 * len(sheet.rows):
            sheet.notes.append(f"{header!r} repeats, so it names the dialogues (see --dialogue)")
            return header
    return None


def _only(sheet: Sheet, role: str, headers: list[str]) -> str:
    if any(sheet.texts(header) != sheet.texts(headers[0]) for header in headers[1:]):
        raise EmotraceError(
            f"{sheet.path}: the {role} could be in any of the columns {listing(headers)}: "
            f"choose one with --{role}"
        )
    return headers[0]
