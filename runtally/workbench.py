"""The Python API. The command line and the app are both built on it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runtally.analysis.case_order import order_cases
from runtally.analysis.comparability import run_warnings
from runtally.analysis.runs import with_analysis
from runtally.analysis.tables.curves import Curve, read_curve
from runtally.analysis.tables.entrants import TableOptions
from runtally.analysis.tables.ranking import Ranking, rank
from runtally.analysis.tables.scores import SystemScore, read_scores
from runtally.analysis.trends import History, Trend, read_history, read_trend
from runtally.plugin import Context, ToolOutput
from runtally.plugin.config import find_config, load_config
from runtally.plugin.files.paths import locate
from runtally.plugin.files.text import MOST_BYTES, hash_file
from runtally.plugin.options import read_options
from runtally.records.breakdowns import Breakdown, Finding, SideBySide, side_by_side
from runtally.records.cases import ALL, STATUSES, CaseFilter, Result
from runtally.records.decisions import Imported
from runtally.records.errors import InputError, suggest
from runtally.records.items import ItemChange
from runtally.records.runs import Input, Run
from runtally.runner.context import (
    compare_items,
    conflicting_decisions,
    read_basis,
    review_run,
    view_of,
)
from runtally.runner.detached import resume_detached, start_detached
from runtally.runner.execute import OnProgress, resume_run, start_run
from runtally.runner.redaction import Secrets
from runtally.runner.registry import (
    case_pairing,
    evaluator_names,
    evaluator_version,
    holds_together,
    item_views,
    load_evaluator,
)
from runtally.runner.request import JOBS, SCHEDULER, build_request, import_request, rescore_request
from runtally.runner.resuming import trust_notice
from runtally.store import cases, runs
from runtally.store.database import Store, find_store, open_store, open_store_of
from runtally.store.liveness import Liveness
from runtally.store.run_names import RunSelection, check_label, resolve_all
from runtally.store.transfer import is_sqlite, merge_store

if TYPE_CHECKING:
    from runtally.analysis.diff.diff import Diff
    from runtally.analysis.duckdb.items import ItemSource
    from runtally.analysis.duckdb.queries import QueryResult
    from runtally.runner.bisect import Bisection, Step

# An id, a UUID, a label, `last~2`, `baseline` or a file, with `:SYSTEM` where one may be picked.
Reference = int | str | Run
_Path = str | os.PathLike[str]


class Workbench:
    """A store and a configuration, each found as the command line finds it unless given.

    It keeps no file open, creates nothing until a run starts, and may be shared between threads.
    """

    def __init__(self, db: _Path | None = None, config: _Path | None = None) -> None:
        self.folder = Path.cwd()
        self._config = self.folder / Path(config).expanduser() if config else None
        self.path = find_store(db, self.folder)

    def run(
        self,
        name: str,
        /,
        *,
        detach: bool = False,
        on_progress: OnProgress | None = None,
        **options: Any,
    ) -> Run:
        """Run an evaluator or a job. Options are the command line's, with `_` for `-`.

        With `detach`, the run goes on in a process of its own and is returned as it begins.
        """
        request = build_request(name, options, self.folder, self._context().config)
        if detach:
            return self.show(start_detached(self.path, request))
        return self._analysed(start_run(self.path, request, on_progress))

    def resume(
        self,
        run: Reference,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        trust: bool = False,
        detach: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Run:
        """Finish an interrupted or failed run, unless its inputs have changed.

        One that was imported, or is someone else's, runs their commands and so needs `trust`.
        """
        how = read_options([JOBS, SCHEDULER], {"jobs": jobs, "scheduler": scheduler})
        found = self._whole(run)
        if (notice := trust_notice(found)) and not trust:
            raise InputError(f"{notice}\nNothing was run", hint="If you trust it, add --trust.")
        if detach:
            return self.show(resume_detached(self.path, found.id, **how))
        return self._analysed(resume_run(self.path, found.id, **how, on_progress=on_progress))

    def rescore(
        self,
        run: Reference,
        *,
        label: str | None = None,
        note: str | None = None,
        detach: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Run:
        """Record a new run from a run's stored inputs, with the decisions made so far."""
        found = self._whole(run)
        request = rescore_request(found, label, note)
        if detach:
            return self.show(start_detached(self.path, request))
        return self._analysed(start_run(self.path, request, on_progress))

    def cancel(self, run: Reference) -> None:
        """Ask a running run to stop. It keeps what is done, and can be resumed."""
        found = self._whole(run)
        if found.status != "running":
            raise InputError(f"run {found.id} is {found.status}, not running")
        Liveness(self.path, found.uuid).request_cancel()

    def runs(self, search: str = "", *, limit: int | None = None) -> list[Run]:
        """Newest first. `search` looks at evaluator, status, label, note and systems."""
        with self._store() as store:
            found = runs.read_runs(store, runs.run_ids(store, search)[:limit])
        return [self._analysed(run) for run in found]

    def show(self, run: Reference) -> Run:
        """A run with its metrics; with `RUN:SYSTEM`, those of that system alone."""
        found, system = self._resolve(run)
        return found.narrowed(system)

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
        statuses = _listed(status)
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
        asked = (level, _listed(metrics), seeds, _listed(unit))
        compare = partial(compare_items, self.path)
        return Diff(self.path, chosen, *asked, items=items, compare=compare)

    def bisect(
        self,
        job: str,
        *,
        good: str,
        bad: str,
        case: str | None = None,
        system: str | None = None,
        on_step: Callable[["Step"], None] | None = None,
    ) -> "Bisection":
        """Find the first commit at which a job's cases regress, and record each run on the way."""
        from runtally.runner.bisect import bisect

        chosen = (self.path, self._context().config, job, (good, bad))
        return bisect(*chosen, case=case, system=system, on_step=on_step)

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
        options = TableOptions(metric, average, seeds, join, missing, _listed(unit))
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
        chosen = (evaluator, _listed(systems), _positive(last))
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
            return read_history(store, case, evaluator, _listed(systems), _positive(last))

    def sql(self, query: str) -> "QueryResult":
        """One read-only DuckDB query on `runs`, `metrics`, `results` and the items' views."""
        from runtally.analysis.duckdb.queries import QueryResult

        def find_items(word: str) -> "ItemSource | None":
            named = [name for name, view in item_views(word).items() if view == word]
            return self._item_source(named[0]) if named else None

        return QueryResult(self.path, query, find_items)

    def ties(
        self,
        run: Reference,
        *,
        queue: str | None = None,
        blind: bool = False,
        share: str | None = None,
    ) -> list[dict[str, Any]]:
        """What `runtally ties --json` prints: the open ties, or another queue."""
        review = review_run(self.path, self._whole(run), None)
        if share is not None:
            review.take_share(share)
        return list(review.listing(queue, blind=blind).data)

    def tie_status(self, run: Reference) -> Any:
        """Say whether the open ties could change the ranking, as `ties --status --json` does."""
        return review_run(self.path, self._whole(run), None).status().data

    def decide(
        self,
        run: Reference,
        choices: Iterable[Mapping[str, Any]],
        *,
        by: str | None = None,
        settle: bool = False,
    ) -> Any:
        """Record decisions as `runtally ties --apply` does, and return what its `--json` prints."""
        placed = [(f"choice {number}", choice) for number, choice in enumerate(choices, 1)]
        return review_run(self.path, self._whole(run), by).apply(placed, settle=settle).data

    def export(self, *exported: Reference, format: str, out: _Path, force: bool = False) -> Any:
        """Write runs out as files, and return what the command's `--json` prints."""
        return self._export(exported, format, out, force).data

    def import_(
        self, file: _Path, *, label: str | None = None, note: str | None = None
    ) -> list[Run]:
        """The runs in a store or a file of results. Those imported before are not added again."""
        return list(self.merge(file, label=label, note=note).runs)

    def merge(self, file: _Path, *, label: str | None = None, note: str | None = None) -> Imported:
        """Do as `import_`, and also say which decisions were added and which of them conflict."""
        path = locate(self.folder, os.fspath(file))
        if path.exists() and self.path.exists() and path.samefile(self.path):
            raise InputError("is the store in use", where=path, hint="Name another with --db.")
        if is_sqlite(path):
            if label or note:
                hint = "Change them afterwards with 'runtally edit'."
                raise InputError("the runs of a store keep their labels and notes", hint=hint)
            uuids, added = merge_store(path.resolve(), self.path)
            found = [self.show(uuid) for uuid in uuids]
            disputed = {u for run in found if added for u in conflicting_decisions(self.path, run)}
            return Imported(found, added, [one for one in added if one.uuid in disputed])
        with self._store() as store:
            known = runs.imported_run(store, hash_file(path, MOST_BYTES).sha256)
        run = known or start_run(self.path, import_request(path, self.folder, label, note))
        return Imported([self._analysed(run)])

    def edit(
        self,
        run: Reference,
        *,
        label: str | None = None,
        note: str | None = None,
        baseline: bool | None = None,
    ) -> Run:
        """Change a run's label or note, or whether it is its evaluator's baseline."""
        found = self._whole(run)
        check_label(label or "")
        if baseline and found.status != "finished":
            raise InputError(f"run {found.id} is {found.status}, so it cannot be the baseline")
        with self._store() as store:
            runs.edit_run(store, found, label, Secrets(note, self.folder).hide(note), baseline)
        return self.show(found)

    def remove(self, *removed: Reference) -> list[int]:
        """Delete runs, with the texts that no other run uses, and return their ids."""
        # All are found first: deleting one changes what `last~1` means.
        found = {run.id: run for run in map(self._whole, removed)}
        for run in found.values():
            if run.status == "running":
                hint = f"Stop it first with 'runtally cancel {run.id}'."
                raise InputError(f"run {run.id} is still running", hint=hint)
        with self._store() as store:
            for run in found.values():
                runs.remove_run(store, run)
            runs.free_space(store)
        return list(found)

    def tool(self, evaluator: str, name: str, /, **options: Any) -> Any:
        """Run one of an evaluator's own tools, and return what its `--json` prints."""
        tools = {tool.name: tool for tool in load_evaluator(evaluator).tools}
        if name not in tools:
            raise InputError(f"{evaluator} has no tool '{name}'", hint=suggest(name, tools))
        return tools[name].run(read_options(tools[name].options, options), self._context()).data

    def _item_source(self, name: str) -> "ItemSource | None":
        """Join an evaluator's items to the store, since analysis knows no evaluator."""
        from runtally.analysis.duckdb.items import ItemSource

        if name not in evaluator_names() or (evaluator := load_evaluator(name)).items is None:
            return None
        return ItemSource(
            name,
            evaluator.items,
            str(evaluator_version(name)),
            lambda run: evaluator.read_items(view_of(self.path, run)),
        )

    def _breakdowns(
        self, chosen: Sequence[RunSelection], seeds: bool | None, **which: str | None
    ) -> dict[str, Sequence[Breakdown]]:
        from runtally.analysis.breakdowns import read_breakdowns

        for run, _ in chosen:
            self._whole(run).require_group(which["group"])
        source = self._item_source(chosen[0][0].evaluator)
        return read_breakdowns(self.path, chosen, source, seeds, **which)

    def _changed_items(self, case: str, chosen: Sequence[RunSelection]) -> list[ItemChange]:
        from runtally.analysis.diff.items import changed_items

        run_warnings([run for run, _ in chosen])  # It refuses runs of different evaluators.
        if (changes := compare_items(self.path, case, chosen)) is not None:
            return changes
        source = self._item_source(chosen[0][0].evaluator)
        return changed_items(self.path, source, case, chosen) if source else []

    def _analysed(self, run: Run) -> Run:
        return with_analysis(self.path, run, holds_together, case_pairing, read_basis)

    def _context(self) -> Context:
        return Context(self.folder, load_config(self._config or find_config(self.folder)))

    def _store(self, run: Run | None = None) -> AbstractContextManager[Store]:
        return open_store_of(self.path, run) if run else open_store(self.path)

    def _resolve(self, reference: Reference) -> RunSelection:
        return self._resolve_all([reference])[0]

    def _resolve_all(
        self, references: Sequence[Reference], seeds: bool | None = False
    ) -> list[RunSelection]:
        if not references:
            raise InputError("name at least one run")
        names = [name if isinstance(name, Run) else str(name) for name in references]
        with self._store() as store:
            found = resolve_all(store, names, self.folder, seeds)
        return [(self._analysed(run), system) for run, system in found]

    def _whole(self, reference: Reference) -> Run:
        run, system = self._resolve(reference)
        if system is not None:
            raise InputError("this acts on a whole run", hint=f"Leave out ':{system}'.")
        if run.source:
            hint = f"Bring it in first with 'runtally import {run.name}'."
            raise InputError("this acts on a run in the store, not on a file", hint=hint)
        return run

    def _export(
        self, chosen: Sequence[Reference], form: str, out: _Path, force: bool
    ) -> ToolOutput:
        from runtally.exports import export_runs

        target = locate(self.folder, os.fspath(out))
        return export_runs(self.path, self._resolve_all(chosen), form, target, force=force)


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _positive(last: int) -> int:
    if last < 1:
        raise InputError(f"the number of runs must be 1 or more, not {last}")
    return last
