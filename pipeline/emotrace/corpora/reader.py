"""Reading a corpus in whichever format its params name."""

from collections.abc import Callable
from pathlib import Path

from emotrace.common.errors import EmotraceError
from emotrace.common.turns import SPLITS
from emotrace.corpora.audit import check_splits
from emotrace.corpora.dailydialog import read_dailydialog, read_dailydialog_archive
from emotrace.corpora.dialogxl import read_dialogxl
from emotrace.corpora.emocontext import read_emocontext
from emotrace.corpora.iemocap import read_iemocap
from emotrace.corpora.licensed import LICENSED, require_supplied
from emotrace.corpora.meld import read_meld
from emotrace.corpora.split import Split
from emotrace.corpora.supplied import only_file, split_file
from emotrace.params import CorpusSource

# Lazy, so that the benchmark corpora do not wait for the spreadsheet libraries.
lazy from emotrace.corpora.table import read_labelled_file


def read_corpus(name: str, source: CorpusSource, downloads: Path, inputs: Path) -> dict[str, Split]:
    """The checked splits: from `downloads` if the source lists files, otherwise from `inputs`."""
    if source.files:
        splits = _read_downloaded(name, source, downloads)
    else:
        splits = _read_supplied(source, inputs)
    check_splits(splits)
    return splits


def _read_downloaded(name: str, source: CorpusSource, folder: Path) -> dict[str, Split]:
    key = f"params.yaml: corpus.{name}.source.files"
    if source.format not in _FILE_A_SPLIT:
        raise EmotraceError(f"{key} must be {{}}: {source.format} is read from inputs/{name}/")
    if source.format == "dailydialog" and set(source.files) == {"archive"}:
        return {split: read_dailydialog_archive(folder / "archive", split) for split in SPLITS}
    if set(source.files) != set(SPLITS):
        raise EmotraceError(f"{key} has {', '.join(source.files)}: give it train, dev and test")
    _, read = _FILE_A_SPLIT[source.format]
    return {split: read(folder / split, split, source.encoding) for split in SPLITS}


def _read_supplied(source: CorpusSource, folder: Path) -> dict[str, Split]:
    if source.format in LICENSED:
        require_supplied(source.format, folder)
    if source.format == "table":
        return _read_table(only_file(folder), source)
    if source.format == "iemocap":
        return read_iemocap(folder, source.encoding)
    if source.format == "emocontext":
        return read_emocontext(folder, source.encoding)
    suffix, read = _FILE_A_SPLIT[source.format]
    return {
        split: read(split_file(folder, split, [suffix]), split, source.encoding) for split in SPLITS
    }


def _read_table(path: Path, source: CorpusSource) -> dict[str, Split]:
    columns = {str(role): header for role, header in source.columns.items()}
    tables, _ = read_labelled_file(path, columns, source.encoding)
    return {split: Split(tables[split], str(path)) for split in SPLITS}


# Formats with a file for each split: its suffix, and a reader of (path, split, encoding).
_FILE_A_SPLIT: dict[str, tuple[str, Callable[[Path, str, str | None], Split]]] = {
    "meld": (".csv", lambda path, split, encoding: read_meld(path)),
    "dailydialog": (".zip", lambda path, split, encoding: read_dailydialog(path, split)),
    "dialogxl": (".json", lambda path, split, encoding: read_dialogxl(path, encoding)),
}
