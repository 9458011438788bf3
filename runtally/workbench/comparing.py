"""The part of the workbench that compares systems and runs."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from runtally.analysis.comparability import run_warnings
from runtally.analysis.tables.curves import Curve, read_curve
from runtally.analysis.tables.entrants import TableOptions
from runtally.analysis.tables.ranking import Ranking, rank
from runtally.analysis.trends import History, Trend, read_history, read_trend
from runtally.records.cases import ALL
from runtally.records.errors import InputError
from runtally.records.items import ItemChange
from runtally.runner.context import compare_items
from runtally.store.run_names import RunSelection
from runtally.workbench.base import Reference, WorkbenchBase, listed

if TYPE_CHECKING:
    from runtally.analysis.diff.diff import Diff


class Comparing(WorkbenchBase):
    """Makes diffs, rankings, curves and trends."""

    def diff(
        self,
        *compared: Reference,
        level: int = 2,
        metrics: str | Sequence[str] = (),
        seeds: bool | None = None,
        unit: str | Sequence[str] = (),
    ) -> "Diff":
        """Compare the systems of one run, or several runs system by system.

        Args:
            compared: The runs. The first, or its first system, is the base.
            level: List the differences up to this level.
            metrics: Compare only these, with the first as the main one.
            seeds: True also takes `base-s3` for a seed of `base`, and False takes no name for one.
            unit: The tags to take as drawn by chance, or `case`.
        """
        from runtally.analysis.diff.diff import Diff  # DuckDB is slow to import.

        chosen = self._resolve_all(compared, seeds)
        items = self._item_source(chosen[0][0].evaluator)
        asked = (level, listed(metrics), seeds, listed(unit))
        compare = partial(compare_items, self.path)
        return Diff(self.path, chosen, *asked, items=items, compare=compare)

    def changed_items(self, case: str, *compared: Reference) -> list[ItemChange]:
        """List the items of one case, such as its words, on which these systems differ."""
        return self._changed_items(case, self._resolve_all(compared))

    def table(
        self,
        *ranked: Reference,
        metric: str | None = None,
        average: str | None = None,
        seeds: bool | None = None,
        join: bool | None = None,
        missing: str | None = None,
        unit: str | Sequence[str] = (),
    ) -> Ranking:
        """Rank the systems of these runs. `TableOptions` describes the keywords."""
        options = TableOptions(metric, average, seeds, join, missing, listed(unit))
        return rank(self.path, self._resolve_all(ranked, seeds), options)

    def curve(
        self,
        *plotted: Reference,
        metric: str | None = None,
        group: str = ALL,
        average: str | None = None,
        seeds: bool | None = None,
    ) -> Curve:
        """Set a score against the number in the systems' names, such as their epoch."""
        options = TableOptions(metric, average, seeds)
        return read_curve(self.path, self._resolve_all(plotted, seeds), options, group)

    def trend(
        self,
        metric: str,
        *,
        group: str = ALL,
        systems: str | Sequence[str] = (),
        evaluator: str | None = None,
        last: int = 30,
    ) -> Trend:
        """A metric, `steps` or `seconds` over the newest finished runs."""
        chosen = (evaluator, listed(systems), _positive(last))
        return read_trend(self.path, metric, group, *chosen, self._analysed)

    def history(
        self,
        case: str,
        *,
        systems: str | Sequence[str] = (),
        evaluator: str | None = None,
        last: int = 30,
    ) -> list[History]:
        """Each system's results on one case over the newest finished runs."""
        with self._store() as store:
            return read_history(store, case, evaluator, listed(systems), _positive(last))

    def _changed_items(self, case: str, chosen: Sequence[RunSelection]) -> list[ItemChange]:
        from runtally.analysis.diff.items import changed_items

        run_warnings([run for run, _ in chosen])  # It refuses runs of different evaluators.
        if (changes := compare_items(self.path, case, chosen)) is not None:
            return changes
        source = self._item_source(chosen[0][0].evaluator)
        return changed_items(self.path, source, case, chosen) if source else []


def _positive(last: int) -> int:
    if last < 1:
        raise InputError(f"the number of runs must be 1 or more, not {last}")
    return last
