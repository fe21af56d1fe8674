"""Turn one corpus into tables of turns, and audit it."""

from pathlib import Path

import pyarrow.parquet as pq
from runner import read_params, run, watch

from emotrace.common.errors import EmotraceError
from emotrace.common.files import whole_folder, write_json
from emotrace.common.turns import SPLITS
from emotrace.corpora.audit import audit, check_unscored_labels, repeated_dialogues, summary
from emotrace.corpora.reader import read_corpus
from emotrace.corpora.supplied import files_behind_links


def main(name: str) -> None:
    corpora = read_params().corpus
    if name not in corpora:
        raise EmotraceError(f"params.yaml has no corpus.{name}: use one of {', '.join(corpora)}")
    source = corpora[name].source
    inputs = Path("inputs", name)
    watch(files_behind_links(inputs), inputs)
    splits = read_corpus(name, source, Path("data/downloads/corpora", name), inputs)
    check_unscored_labels(name, corpora[name].metric.without, splits["train"])
    repeated = repeated_dialogues(splits["train"].turns, splits["test"].turns)
    with whole_folder(Path("data/corpora", name)) as draft:
        for split in SPLITS:
            pq.write_table(splits[split].turns, draft / f"{split}.parquet")
        write_json(draft / "repeated.json", repeated)
    findings = audit(splits, repeated)
    write_json(Path(f"data/audits/{name}.json"), findings)
    print(summary(findings, source.format))


if __name__ == "__main__":
    run(main)
