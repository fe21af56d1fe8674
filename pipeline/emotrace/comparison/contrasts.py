"""Setting systems against their baselines, one table for each model, corpus and split."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from emotrace.common.errors import EmotraceError
from emotrace.comparison.bootstrap import LEVEL, Difference, difference, holm, resample_dialogues
from emotrace.comparison.systems import System

PUBLISHED_VARIANT = {"kinet": "full", "lstm": "A"}


@dataclass(frozen=True)
class Contrast:
    """A row of a comparison. A baseline's own row has only its `system`."""

    system: System
    baseline: System | None = None
    difference: Difference | None = None
    p_holm: float | None = None

    @property
    def significant(self) -> bool:
        return self.p_holm is not None and self.p_holm < LEVEL

    @property
    def lacks_seed_noise(self) -> bool:
        return self.baseline is not None and 1 in (len(self.system.seeds), len(self.baseline.seeds))


def main_variant(model: str, variants: Sequence[str]) -> str:
    """The published variant, or the first if that one did not run."""
    return PUBLISHED_VARIANT[model] if PUBLISHED_VARIANT[model] in variants else variants[0]


def contrast(systems: Sequence[System], revision: str, variant: str | None) -> list[Contrast]:
    """Compare every system with one in `revision`.

    The baseline is `variant`, if given. Otherwise it is the system's own variant, when that comes
    from another revision; failing that, the `main_variant`.
    """
    tables = defaultdict(list)
    for system in systems:
        tables[system.model, system.corpus, system.split].append(system)
    return [row for table in tables.values() for row in _contrast_table(table, revision, variant)]


def _contrast_table(systems: list[System], revision: str, variant: str | None) -> list[Contrast]:
    baselines = _choose_baselines(systems, revision, variant)
    if not baselines:
        return [Contrast(system) for system in systems]
    for system, baseline in baselines.items():
        _require_same_task(system, baseline)
    resampled = dict(zip(systems, resample_dialogues(systems), strict=True))
    gaps = {
        system: difference(system, baseline, resampled[system] - resampled[baseline])
        for system, baseline in baselines.items()
    }
    adjusted = dict(zip(gaps, holm([gap.p for gap in gaps.values()]), strict=True))
    rows = [Contrast(one, baselines.get(one), gaps.get(one), adjusted.get(one)) for one in systems]
    return sorted(rows, key=lambda row: row.baseline is not None)


def _choose_baselines(
    systems: list[System], revision: str, variant: str | None
) -> dict[System, System]:
    offered = {system.variant: system for system in systems if system.revision == revision}
    if not offered or (variant and variant not in offered):
        return {}
    main = offered[variant or main_variant(systems[0].model, list(offered))]
    if variant or all(system.revision == revision for system in systems):
        return {system: main for system in systems if system is not main}
    return {one: offered.get(one.variant, main) for one in systems if one.revision != revision}


def _require_same_task(system: System, baseline: System) -> None:
    pair = f"{baseline.revision} and {system.revision} scored {system.corpus} ({system.split})"
    way_out = "so their scores do not compare; run both with the same"
    if not system.turns.equals(baseline.turns):
        raise EmotraceError(
            f"{pair} on different turns or labels, {way_out} data, or choose another --corpus"
        )
    ours, theirs = system.metric, baseline.metric
    if (ours.average, set(ours.without)) != (theirs.average, set(theirs.without)):
        raise EmotraceError(f"{pair} by different metrics, {way_out} corpus.{system.corpus}.metric")
