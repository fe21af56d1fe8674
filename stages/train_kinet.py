"""Train one KI-Net."""

from pathlib import Path

from runner import checkpoint_file, fingerprint, read_params, run, training_code

from emotrace.kinet.fit import Run, fit
from emotrace.kinet.storage import Sources
from emotrace.training.checkpoint import clear_checkpoint
from emotrace.training.devices import spread_over_processes, writes_outputs


def main(corpus: str, variant: str, seed: int) -> None:
    params = read_params()
    spread_over_processes(params.compute)
    settings = Run(
        corpus_name=corpus,
        variant_name=variant,
        seed=seed,
        epsilon=params.epsilon,
        precision=params.compute.precision,
        terms=params.corpus[corpus].terms,
        metric=params.corpus[corpus].metric,
        corpus=params.corpus[corpus].kinet,
        variant=params.kinet.variant[variant],
        training=params.kinet.train,
    )
    sources = Sources(
        train=Path("data/features/kinet", corpus, "train"),
        dev=Path("data/features/kinet", corpus, "dev"),
        encoder=Path("data/encoder"),
        graph=Path("data/graph/graph.parquet"),
        phrases=Path("data/senticnet/phrases.parquet"),
    )
    output = Path("models/kinet", corpus, variant, f"seed{seed}")
    inputs = [*vars(sources).values(), *training_code("kinet")]
    checkpoint = checkpoint_file(output, fingerprint([settings, params.compute], *inputs))
    fit(settings, sources, output, checkpoint)
    if writes_outputs():
        clear_checkpoint(checkpoint)


if __name__ == "__main__":
    run(main)
