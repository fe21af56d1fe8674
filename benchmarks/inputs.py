"""Inputs of any size, made by repeating the laptop project's data."""

import csv
from itertools import count, islice
from pathlib import Path

import pyarrow.parquet as pq


def write_meld(path: Path, turns: int) -> None:
    """MELD's train split as a user's CSV, over and over under new dialogue ids."""
    rows = pq.read_table("data/corpora/meld/train.parquet").to_pylist()
    copies = (row | {"dialogue": f"{copy}-{row['dialogue']}"} for copy in count() for row in rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(islice(copies, turns))


def write_wikitext(path: Path, copies: int) -> None:
    text = Path("data/downloads/lm/train").read_bytes()
    with path.open("wb") as file:
        for _ in range(copies):
            file.write(text)


def write_senticnet(path: Path, phrases: int) -> None:
    """Entries of the project's SenticNet in its source layout, under numbered names."""
    rows = pq.read_table("data/senticnet/phrases.parquet").slice(0, 10_000).to_pylist()
    with path.open("w", encoding="utf-8") as file:
        for number in range(phrases):
            row = rows[number % len(rows)]
            entry = [0, 0, 0, 0, "#joy", "#fear", "positive", row["intensity"], *"abcde"]
            print(f"senticnet[{row['phrase'] + str(number)!r}] = {entry}", file=file)
