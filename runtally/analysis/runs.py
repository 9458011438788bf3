"""What analysis adds to a single run: its rates with their intervals, and its broken limits."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from runtally.analysis.limits import group_breaches
from runtally.records.basis import Basis
from runtally.records.cases import CasePairing
from runtally.records.diffs import Source
from runtally.records.metrics import Metric, Rate
from runtally.records.runs import Rates, Run

# An evaluator's answer to `Evaluator.holds_together`.
UnitRule = Callable[[Run, str, str], bool]
# Asks an evaluator for `Evaluator.basis`, given the store.
BasisReader = Callable[[Path, Run, Metric], Basis]


def with_analysis(
    store_path: Path,
    run: Run,
    unit_rule: UnitRule,
    pairing_of: Callable[[str], CasePairing | None],
    read_basis: BasisReader,
) -> Run:
    """Let a whole run answer for `rates`, `breaches`, `holds_together`, `pairing` and `basis`."""
    return replace(run, analysis=_Analysis(store_path, run, unit_rule, pairing_of, read_basis))


@dataclass(frozen=True)
class _Analysis:
    store_path: Path
    # A run may be narrowed to one system later, but only the whole can be read.
    whole: Run
    unit_rule: UnitRule
    pairing_of: Callable[[str], CasePairing | None]
    read_basis: BasisReader

    def pairing(self) -> CasePairing | None:
        return self.pairing_of(self.whole.evaluator)

    def basis(self, metric: Metric) -> Basis:
        return self.read_basis(self.store_path, self.whole, metric)

    def breaches(self, run: Run) -> dict[tuple[str, str], str]:
        return group_breaches(run)

    def holds_together(self, tag: str, group: str) -> bool:
        return self.unit_rule(self.whole, tag, group)

    def rates(self, run: Run) -> Rates:
        places, by_group, by_cell = run.layout.groups, {}, {}
        if not places:
            return Rates({}, {})
        whole = replace(self.whole, analysis=self)
        # The cases of an unfinished run are its first ones, which are no sample of anything.
        is_finished = run.status == "finished"
        rate = _with_intervals(self.store_path, whole) if is_finished else partial(_counted, whole)
        for system in run.systems:
            cells = defaultdict(list)
            for group in (t.group for t in run.tallies if t.system == system and t.group in places):
                cells[places[group].row, places[group].column].append(group)
                by_group[system, group] = rate(system, [group])
            for cell, groups in cells.items():
                by_cell[system, *cell] = rate(system, groups)
        return Rates(by_group, by_cell)


def _counted(run: Run, system: str, groups: Sequence[str]) -> Rate:
    """A system's main metric, pooled over some groups, with no interval."""
    own = [t.counts for t in run.tallies if t.system == system and t.group in groups]
    part, whole = map(run.layout.counts.index, run.layout.main_metric.counts_used)
    return Rate(sum(counts[part] or 0 for counts in own), sum(counts[whole] or 0 for counts in own))


def _with_intervals(store_path: Path, run: Run) -> Callable[[str, Sequence[str]], Rate]:
    """Return a function that is like `_counted`, but gives intervals."""
    # DuckDB and NumPy are slow to import.
    from runtally.analysis.duckdb.samples import SampleReader
    from runtally.analysis.duckdb.session import Session
    from runtally.analysis.statistics.rates import rate_of
    from runtally.analysis.statistics.samples import pooled

    metric, reader = run.layout.main_metric, SampleReader(Session(store_path))
    read = lru_cache(1)(lambda system: reader.read([[Source(run, system)]], metric.counts_used))

    def rate(system: str, groups: Sequence[str]) -> Rate:
        sample = read(system)
        blocks = [sample.groups[group] for group in groups if group in sample.groups]
        return rate_of(metric, sample, pooled(blocks)) if blocks else Rate(0, 0)

    return rate
