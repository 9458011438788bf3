"""Testing the rows of a table against each other, on the cases that they share."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from runtally.analysis.comparability import rule_warnings, sharing_warning
from runtally.analysis.duckdb.samples import SampleReader
from runtally.analysis.duckdb.session import Session
from runtally.analysis.duckdb.versions import pair_versions
from runtally.analysis.statistics.significance import compare
from runtally.analysis.tables.entrants import Entrant
from runtally.analysis.tables.outputs import ScoredOutput
from runtally.records.cases import ALL
from runtally.records.diffs import Delta

# Scores that differ by less are the same but for rounding.
_ROUNDING = 1e-12


class _Comparison(NamedTuple):
    """Two rows' difference on the `shared` cases. The larger of the rows has `total` cases."""

    delta: Delta
    shared: int
    total: int


class RowTests:
    """Compares ranked rows. Cases are paired as in a diff, across versions of a file too.

    Args:
        store_path: The user's store.
        ranked: The rows, the best first.
        unit: The tags to take as drawn by chance, as for `SampleReader`.

    Raises:
        InputError: If no case has a tag that `unit` names.
    """

    def __init__(self, store_path: Path, ranked: Sequence[Entrant], unit: Sequence[str]) -> None:
        self._ranked, self._session = ranked, Session(store_path)
        self._reader = SampleReader(self._session, unit)
        self._reader.check_unit([run for row in ranked for run, _ in row.systems])

    def objection_to_order(self) -> str | None:
        """Say why the rows must not be ranked by their scores, or return None if they may be.

        A row from a run on other data may lead only because its cases were easier. So such a row
        must stand in the same order with its neighbour on the cases that both have.
        """
        for upper, lower in pairwise(self._ranked):
            if _signatures(upper) == _signatures(lower):
                continue
            delta, shared, total = self._compare(upper, lower)
            if shared == total:
                continue
            said = f"no system has a rank, since {upper.label} and {lower.label} were scored on"
            if delta.delta is None:
                return f"{said} different cases; run them on the same data"
            if _sign(delta.delta) != _sign((lower.mean() or 0) - (upper.mean() or 0)):
                return (
                    f"{said} different cases, and the {shared} that they share give another order;"
                    " run them on the same data, or compare them with 'runtally diff'"
                )
        return None

    def against_the_best(self, warnings: list[str]) -> list[Delta]:
        """Test each other row against the first. Add to `warnings` where they differ in cases."""
        best, *others = self._ranked
        labelled = [(row.label, *system) for row in self._ranked for system in row.systems]
        warnings += rule_warnings(self._session.store_path, labelled)
        deltas = []
        for row in others:
            delta, shared, total = self._compare(best, row)
            warnings += sharing_warning(best.label, row.label, shared, total)
            deltas.append(delta)
        return deltas

    def _compare(self, upper: Entrant, lower: Entrant) -> _Comparison:
        runs = [run for run, _ in (*upper.systems, *lower.systems)]
        # Rows on the same data need no pairing, and a single run undoes the last one.
        pair_versions(self._session, runs[:1] if _signatures(upper) == _signatures(lower) else runs)
        outputs = [*upper.outputs, *lower.outputs]
        metrics = [output.metric for output in outputs]
        names = list(dict.fromkeys(name for metric in metrics for name in metric.counts_used))
        sample = self._reader.read([output.sources for output in outputs], names)
        delta = compare(metrics, sample, len(upper.outputs))
        return _Comparison(delta, int(sample.times.sum()), max(map(_count_cases, outputs)))


def _signatures(row: Entrant) -> set[str]:
    return {run.layout.signature for run, _ in row.systems}


def _count_cases(output: ScoredOutput) -> int:
    return sum(
        tally.cases
        for run, system in output.systems
        for tally in run.tallies
        if (tally.system, tally.group) == (system, ALL)
    )


def _sign(difference: float) -> int:
    return (difference > _ROUNDING) - (difference < -_ROUNDING)
