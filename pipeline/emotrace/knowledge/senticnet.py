"""SenticNet's release to a Parquet table of phrases.

The release is Python source with one line per concept, laid out alike in versions 5, 6 and 7:

    senticnet['concept'] = [4 sentics, 2 moods, label, intensity, 5 related concepts]

It is matched as text and never run.
"""

import re
from codecs import BOM_UTF8
from pathlib import Path

import pyarrow as pa

from emotrace.common.errors import EmotraceError
from emotrace.common.progress import say
from emotrace.knowledge.database import connect, write_parquet
from emotrace.sources.archive import open_member

WHEEL_MEMBER = "senticnet/senticnet6.py"
ZIP_MAGIC = b"PK"
MAX_BYTES = 256 << 20  # SenticNet 6 takes 34 MB.
MAX_LINES = 2_000_000  # It has 200,002.
ADVICE = "set senticnet.url to pip:senticnet==1.6 or to the Python file of version 5, 6 or 7"

STRING = r"""'(?:[^'\\]|\\['"\\])*'|"(?:[^"\\]|\\['"\\])*\""""
FIELD = rf"{STRING}|None|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
ENTRY = rf"\s*senticnet\[(?:{STRING})\]\s*=\s*\[(?:\s*(?:{FIELD})\s*,){{12}}\s*(?:{FIELD})\s*\]\s*"
NO_ENTRY = r"\s*(?:#.*|senticnet\s*=\s*\{\s*\}\s*)?"
POLARITY_TABLE = re.compile(r"\s*concept[\s,;]+polarity[\s,;]+intensity\b", re.IGNORECASE)

MACROS = r"""
    CREATE MACRO unquoted(field) AS CASE
        WHEN field = 'None' THEN NULL
        WHEN field[1] IN ('''', '"') THEN regexp_replace(field[2:-2], '\\(.)', '\1', 'g')
        ELSE field
    END;
    CREATE MACRO as_phrase(words) AS replace(lower(trim(words)), ' ', '_');
    CREATE MACRO filled(words) AS list_filter(words, lambda word: word <> '');
"""
# A line that is not an entry has no fields. Field 1 is the concept.
ENTRIES = """
    CREATE TABLE entries AS
    WITH split AS (
        SELECT number, CASE WHEN regexp_full_match(line, $entry) THEN
            list_transform(regexp_extract_all(line, $field), lambda f: as_phrase(unquoted(f)))
        END AS fields
        FROM lines
        WHERE NOT regexp_full_match(line, $no_entry)
    )
    SELECT
        number,
        fields[1] AS phrase,
        filled([ltrim(fields[6], '#'), nullif(ltrim(fields[7], '#'), ltrim(fields[6], '#'))])
            AS moods,
        fields[8] AS label,
        try_cast(fields[9] AS DOUBLE) AS intensity,
        filled(fields[10:14]) AS semantics
    FROM split
"""
FIRST_FAULT = """
    SELECT number, CASE
        WHEN phrase IS NULL THEN 'is not an entry of a concept and 13 plain values'
        WHEN phrase = '' THEN 'has an empty concept'
        WHEN label IS NULL OR label NOT IN ('positive', 'negative')
            THEN 'has a label that is neither positive nor negative'
        WHEN intensity IS NULL OR intensity NOT BETWEEN -1 AND 1
            THEN 'has an intensity that is not a number from -1 to 1'
    END AS fault
    FROM entries
    WHERE fault IS NOT NULL
    ORDER BY number
    LIMIT 1
"""
# The last entry of a phrase wins, as it would in Python.
PHRASES = """
    SELECT phrase, intensity::FLOAT AS intensity, label = 'positive' AS positive, moods, semantics
    FROM entries
    WHERE number IN (SELECT max(number) FROM entries GROUP BY phrase)
    ORDER BY phrase
"""


def convert_senticnet(source: Path, output: Path) -> int:
    """Write the phrases of the wheel or of a bare file to `output`, and return their number."""
    lines = _read_lines(source)
    with connect() as database:
        database.register("lines", pa.table({"number": range(1, len(lines) + 1), "line": lines}))
        database.execute(MACROS)
        database.execute(ENTRIES, {"entry": ENTRY, "field": FIELD, "no_entry": NO_ENTRY})
        if first_fault := database.execute(FIRST_FAULT).fetchall():
            [(number, fault)] = first_fault
            if POLARITY_TABLE.match(lines[number - 1]):
                raise EmotraceError(
                    f"{source} is SenticNet's polarity-only table, which lacks the moods and "
                    f"related concepts that KI-Net needs: {ADVICE}"
                )
            raise EmotraceError(
                f"{source}: line {number} ({lines[number - 1][:60]!r}) {fault}: "
                f"mend the line, or {ADVICE}"
            )
        [(entries,)] = database.execute("SELECT count(*) FROM entries").fetchall()
        if not entries:
            raise EmotraceError(f"{source} has no entries: {ADVICE}")
        phrases = write_parquet(database, PHRASES, {}, output)
    if phrases < entries:
        say(f"{source}: {entries - phrases:,} entries gave way to a later one for the same phrase")
    return phrases


def _read_lines(source: Path) -> list[str]:
    with source.open("rb") as file:
        if file.peek().startswith(ZIP_MAGIC):
            with open_member(source, WHEEL_MEMBER, MAX_BYTES) as member:
                content = member.read()
        else:
            content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES or max(map(content.count, b"\r\n")) > MAX_LINES:
        raise EmotraceError(
            f"{source} is past the limit of {MAX_BYTES:,} bytes or {MAX_LINES:,} lines: {ADVICE}"
        )
    lines = []
    # Split as bytes: str.splitlines also breaks at characters that a concept may hold.
    for number, line in enumerate(content.removeprefix(BOM_UTF8).splitlines() or [b""], 1):
        try:
            lines.append(line.decode())
        except UnicodeDecodeError as error:
            raise EmotraceError(
                f"{source}: line {number} is not UTF-8: save the file as UTF-8, or {ADVICE}"
            ) from error
    return lines
