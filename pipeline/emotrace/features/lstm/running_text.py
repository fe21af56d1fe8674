"""A large text, such as WikiText, to arrays of token ids: in parallel and in bounded memory."""

import os
import tempfile
from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import AbstractContextManager
from io import TextIOWrapper
from itertools import chain, count, islice
from multiprocessing import get_context, parent_process
from pathlib import Path
from threading import Thread
from typing import IO

import numpy as np
from numpy.typing import NDArray

from emotrace.common.errors import EmotraceError
from emotrace.common.files import write_json
from emotrace.common.progress import progress_bar
from emotrace.features.lstm.vocabulary import NEWLINE, UNKNOWN, VOCABULARY_FILE, choose_vocabulary
from emotrace.features.lstm.words import UNIT, unit_words
from emotrace.params import Vocabulary

BLOCK_CHARACTERS = 4_000_000
# A text of fewer blocks is done before other processes have started.
BLOCKS_WORTH_PROCESSES = 4
MAX_PROCESSES = 8
IDS_AT_ONCE = 2**22
WIKITEXT_ESCAPES = {" @-@ ": "-", " @,@ ": ",", " @.@ ": "."}
WIKITEXT_UNKNOWN = "<unk>"

Ids = NDArray[np.int32]
Block = tuple[list[str], Ids]  # its distinct tokens, and the text as positions in that list
Source = AbstractContextManager[IO[bytes]]


def write_token_arrays(train: Source, dev: Source, folder: Path, limits: Vocabulary) -> None:
    """Write the train text's vocabulary, and `train.ids` and `dev.ids` as little-endian int32."""
    ids: dict[str, int] = {}
    for split, source in (("train", train), ("dev", dev)):
        # The vocabulary is known only at the end, so a first pass numbers tokens as they come.
        with source as stream, tempfile.TemporaryFile(dir=folder) as numbered:
            counts = _number_tokens(stream, split, numbered)
            if not ids:
                vocabulary = choose_vocabulary(counts, limits)
                write_json(folder / VOCABULARY_FILE, vocabulary)
                ids = {word: number for number, word in enumerate(vocabulary)}
            final = np.array([ids.get(word, ids[UNKNOWN]) for word in counts], "<i4")
            numbered.seek(0)
            with (folder / f"{split}.ids").open("wb") as output:
                while part := numbered.read(4 * IDS_AT_ONCE):
                    output.write(final[np.frombuffer(part, np.int32)].tobytes())


def tokenise_block(text: str) -> Block:
    """Each line that holds text gives its tokens and a newline."""
    for escape, plain in WIKITEXT_ESCAPES.items():
        text = text.replace(escape, plain)
    words: dict[str, int] = defaultdict(count().__next__)
    units: dict[str, int] = defaultdict(count().__next__)
    sequence = []
    # Undoing the escapes can join an unknown word to its neighbour.
    for line in text.replace(WIKITEXT_UNKNOWN, f" {WIKITEXT_UNKNOWN} ").split("\n"):
        if found := [units[unit[0]] for unit in UNIT.finditer(line)]:
            sequence += [*found, units[NEWLINE]]
    spelled = [[words[word] for word in _spell(unit)] for unit in units]
    ids = np.fromiter(chain.from_iterable(map(spelled.__getitem__, sequence)), np.int32)
    return list(words), ids


def _spell(unit: str) -> list[str]:
    if unit == NEWLINE:
        return [NEWLINE]
    copies = unit.split()
    return [UNKNOWN] * len(copies) if copies[0] == WIKITEXT_UNKNOWN else unit_words(unit)


def _number_tokens(stream: IO[bytes], split: str, output: IO[bytes]) -> dict[str, int]:
    """Write each token's number, in order of first sight, and return the counts in that order."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    counts = np.zeros(0, np.int64)
    with progress_bar(f"LM {split} text", None, unit=" tokens", unit_scale=True) as bar:
        for words, positions in _tokenise_blocks(_read_blocks(stream, split)):
            ids = np.array([numbers[word] for word in words], np.int32)[positions]
            output.write(ids.tobytes())
            counts = np.pad(counts, (0, len(numbers) - len(counts)))
            counts += np.bincount(ids, minlength=len(numbers))
            bar.update(len(ids))
    if counts.sum() < 2:
        raise EmotraceError(f"the language model's {split} text has no words: check lm.files")
    return dict(zip(numbers, counts.tolist(), strict=True))


def _read_blocks(stream: IO[bytes], split: str) -> Iterator[str]:
    text = TextIOWrapper(stream, encoding="utf-8-sig")
    try:
        while block := text.read(BLOCK_CHARACTERS):
            yield block + text.readline(BLOCK_CHARACTERS)
    except UnicodeDecodeError as error:
        raise EmotraceError(
            f"the language model's {split} text is not UTF-8 ({error.reason}): check lm.files"
        ) from None
    text.detach()  # The stream is its owner's to close.


def _tokenise_blocks(blocks: Iterator[str]) -> Iterator[Block]:
    first = list(islice(blocks, BLOCKS_WORTH_PROCESSES))
    if len(first) < BLOCKS_WORTH_PROCESSES:
        yield from map(tokenise_block, first)
        return
    processes = min(os.cpu_count() or 1, MAX_PROCESSES)
    with ProcessPoolExecutor(processes, get_context("spawn"), _end_with_parent) as pool:
        # Unlike pool.map, this reads only a few blocks ahead.
        pending: deque[Future[Block]] = deque()
        for block in chain(first, blocks):
            pending.append(pool.submit(tokenise_block, block))
            if len(pending) > processes:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _end_with_parent() -> None:
    """Without this, workers would wait for ever after the stage is killed."""

    def wait() -> None:
        parent = parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    Thread(target=wait, daemon=True).start()
