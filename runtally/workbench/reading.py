"""The part of the workbench that reads what a run found."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from runtally.analysis.case_order import order_cases
from runtally.analysis.tables.scores import SystemScore, read_scores
from runtally.records.breakdowns import Breakdown, Finding, SideBySide, side_by_side
from runtally.records.cases import ALL, STATUSES, CaseFilter, Result
from runtally.records.errors import InputError, suggest
from runtally.records.runs import Input, Run
from runtally.runner.registry import item_views
from runtally.store import cases, runs
from runtally.store.run_names import RunSelection
from runtally.workbench.base import Reference, WorkbenchBase, listed

if TYPE_CHECKING:
    from runtally.analysis.duckdb.items import ItemSource
    from runtally.analysis.duckdb.queries import QueryResult


class Reading(WorkbenchBase):
    """Lists runs, and reads their scores, cases and breakdowns."""

    def runs(self, search: str = "", *, limit: int | None = None) -> list[Run]:
        """Newest first. `search` looks at evaluator, status, label, note and systems."""
        with self._store() as store:
            found = runs.read_runs(store, runs.run_ids(store, search)[:limit])
        return [self._analysed(run) for run in found]

    def scores(
        self, run: Reference, metric: str | None = None, group: str = ALL
    ) -> list[SystemScore]:
        """Rank a run's systems by a metric, the main one by default, each with its interval."""
        found, system = self._resolve(run)
        found.require_group(group)
        chosen = found.metric(metric) if metric else found.layout.main_metric
        return [
            s for s in read_scores(self.path, found, chosen, group) if system in (None, s.system)
        ]

    def inputs(self, run: Reference) -> list[Input]:
        """The files that a run read, with their hashes."""
        found, _ = self._resolve(run)
        with self._store(found) as store:
            return runs.read_inputs(store, found.id)

    def cases(
        self,
        run: Reference,
        *,
        status: str | Sequence[str] = (),
        group: str | None = None,
        case: str | None = None,
        tag: tuple[str, str] | None = None,
        search: str = "",
        logs: bool = False,
        worst_first: bool = False,
        loses_to: str | None = None,
    ) -> Iterator[Result]:
        """The results that pass every filter, read a page at a time in the order of the cases.

        `worst_first` orders the cases by severity, or else by the main metric on each. `loses_to`
        names another system of the run, and puts first the cases where `RUN:SYSTEM` lies furthest
        behind it. Both systems' results are then listed.
        """
        found, system = self._resolve(run)
        statuses = listed(status)
        for name in statuses:
            if name not in STATUSES:
                raise InputError(f"there is no status '{name}'", hint=suggest(name, STATUSES))
        found.require_group(group)
        with self._store(found) as store:
            case = None if case is None else cases.find_key(store, found, case)
            systems = [system] if system else []
            wanted = CaseFilter(systems, statuses, group, case, tag, search, worst_first)
            positions = cases.case_positions(store, found, wanted)
        if loses_to is not None:
            if system is None:
                hint = f"Name the system that loses, as in '{found.name}:{found.systems[0]}'."
                raise InputError(f"which system loses to '{loses_to}'?", hint=hint)
            if loses_to not in found.systems:
                hint = suggest(loses_to, found.systems)
                raise InputError(f"run {found.name} has no system '{loses_to}'", hint=hint)
            wanted = CaseFilter([system, loses_to])
        if worst_first or loses_to is not None:
            judged = (positions, systems or found.systems, loses_to)
            positions = order_cases(self.path, found, found.layout.main_metric, *judged)
        return cases.each_result(self.path, found, positions, wanted, logs=logs)

    def breakdowns(
        self,
        run: Reference,
        *,
        group: str | None = None,
        by: str | None = None,
        of: str | None = None,
    ) -> dict[str, Sequence[Breakdown]]:
        """Each system's tables: the evaluator's own, or else the main metric by each tag."""
        return self._breakdowns(self._resolve_all([run], None), None, group=group, by=by, of=of)

    def side_by_side(
        self,
        *compared: Reference,
        group: str | None = None,
        by: str | None = None,
        of: str | None = None,
        seeds: bool | None = None,
    ) -> list[SideBySide]:
        """Do as `breakdowns` for the systems of these runs, and gather each table's systems."""
        chosen = self._resolve_all(compared, seeds)
        return side_by_side(self._breakdowns(chosen, seeds, group=group, by=by, of=of))

    def cases_behind(self, run: Reference, system: str, finding: Finding) -> Iterator[Result]:
        """A system's results on the cases that a row of a breakdown stands for."""
        found, _ = self._resolve(f"{self._resolve(run)[0].uuid}:{system}")
        return cases.each_result(self.path, found, finding.positions, CaseFilter([system]))

    def sql(self, query: str) -> "QueryResult":
        """One read-only DuckDB query on `runs`, `metrics`, `results` and the items' views."""
        from runtally.analysis.duckdb.queries import QueryResult

        def find_items(word: str) -> "ItemSource | None":
            named = [name for name, view in item_views(word).items() if view == word]
            return self._item_source(named[0]) if named else None

        return QueryResult(self.path, query, find_items)

    def _breakdowns(
        self, chosen: Sequence[RunSelection], seeds: bool | None, **which: str | None
    ) -> dict[str, Sequence[Breakdown]]:
        from runtally.analysis.breakdowns import read_breakdowns

        for run, _ in chosen:
            self._whole(run).require_group(which["group"])
        source = self._item_source(chosen[0][0].evaluator)
        return read_breakdowns(self.path, chosen, source, seeds, **which)
