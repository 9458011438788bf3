"""The Python API. The command line and the app are both built on it."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runtally.inputs.config import find_config, load_config
from runtally.inputs.options import read_options
from runtally.inputs.paths import locate
from runtally.inputs.text import hash_file
from runtally.plugin import Context, Review, ToolOutput
from runtally.records.breakdowns import Breakdown, Finding
from runtally.records.cases import ALL, STATUSES, CaseFilter, CaseView, Result
from runtally.records.errors import InputError, suggest
from runtally.records.runs import Input, Run
from runtally.runner.detached import resume_detached, start_detached
from runtally.runner.execute import OnProgress, resume_run, start_run
from runtally.runner.registry import load_evaluator
from runtally.runner.request import JOBS, build_request, import_request, rescore_request
from runtally.runner.stored import export_run, review_run, run_view, text_reader
from runtally.store import cases, runs
from runtally.store.database import Store, find_store, open_store
from runtally.store.liveness import Liveness
from runtally.store.slices import tag_breakdowns

if TYPE_CHECKING:
    from runtally.store.diff import Diff

# An id, a UUID, a label, `last` or `last~2`, with `:SYSTEM` where one system may be picked.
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
        return start_run(self.path, request, on_progress)

    def resume(
        self,
        run: Reference,
        *,
        jobs: int | None = None,
        detach: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Run:
        """Finish an interrupted or failed run, unless its inputs have changed."""
        jobs = read_options([JOBS], {"jobs": jobs})["jobs"]
        run_id = self._whole(run).id
        if detach:
            return self.show(resume_detached(self.path, run_id, jobs))
        return resume_run(self.path, run_id, jobs, on_progress)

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
        request = rescore_request(self._whole(run), label, note)
        if detach:
            return self.show(start_detached(self.path, request))
        return start_run(self.path, request, on_progress)

    def cancel(self, run: Reference) -> None:
        """Ask a running run to stop. It keeps what is done, and can be resumed."""
        found = self._whole(run)
        if found.status != "running":
            raise InputError(f"run {found.id} is {found.status}, not running")
        Liveness(self.path, found.uuid).request_cancel()

    def runs(self, search: str = "", *, limit: int | None = None) -> list[Run]:
        """Newest first. `search` looks at evaluator, status, label, note and systems."""
        with self._store() as store:
            return runs.read_runs(store, runs.run_ids(store, search)[:limit])

    def show(self, run: Reference) -> Run:
        """A run with its metrics; with `RUN:SYSTEM`, those of that system alone."""
        found, system = self._resolve(run)
        if system is None:
            return found
        systems = [known for known in found.layout.systems if known.name == system]
        return replace(
            found,
            layout=replace(found.layout, systems=systems),
            tallies=[tally for tally in found.tallies if tally.system == system],
        )

    def inputs(self, run: Reference) -> list[Input]:
        """The files that a run read, with their hashes."""
        with self._store() as store:
            return runs.read_inputs(store, self._resolve(run)[0].id)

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
    ) -> Iterator[Result]:
        """The results that pass every filter, read a page at a time in the order of the cases."""
        found, system = self._resolve(run)
        statuses = [status] if isinstance(status, str) else list(status)
        for name in statuses:
            if name not in STATUSES:
                raise InputError(f"there is no status '{name}'", hint=suggest(name, STATUSES))
        found.require_group(group)
        with self._store() as store:
            if case is not None and not cases.case_positions(store, found, CaseFilter(key=case)):
                hint = f"'runtally cases {found.id}' lists them."
                raise InputError(f"run {found.id} has no case '{case}'", hint=hint)
            systems = [system] if system else []
            wanted = CaseFilter(systems, statuses, group, case, tag, search, worst_first)
            positions = cases.case_positions(store, found, wanted)
        return cases.each_result(self.path, found, positions, wanted, logs=logs)

    def breakdowns(
        self, run: Reference, *, group: str | None = None, by: str | None = None
    ) -> dict[str, Sequence[Breakdown]]:
        """Each system's tables: the evaluator's own, or else the main metric by each tag."""
        found = self.show(run)
        found.require_group(group)
        evaluator = load_evaluator(found.evaluator)
        if by or not evaluator.has_breakdowns:
            tables: dict[str, Sequence[Breakdown]] = {
                system: tag_breakdowns(
                    found, system, self.cases(f"{found.uuid}:{system}", group=group), group, by
                )
                for system in found.systems
            }
            if not any(tables.values()):
                lacking = f"the tag '{by}'" if by else "a tag that tells them apart"
                raise InputError(f"none of these cases has {lacking}, so there is no breakdown")
            return tables
        view = run_view(self.path, found.id, None if group in (None, ALL) else [str(group)])
        return {system: evaluator.break_down(view, system) for system in found.systems}

    def cases_behind(self, run: Reference, system: str, finding: Finding) -> Iterator[Result]:
        """A system's results on the cases that a row of a breakdown stands for."""
        found, _ = self._resolve(f"{self._resolve(run)[0].uuid}:{system}")
        return cases.each_result(self.path, found, finding.positions, CaseFilter([system]))

    def diff(self, *compared: Reference, level: int = 2) -> "Diff":
        """Compare the systems of one run, or several runs system by system."""
        from runtally.store.diff import Diff  # DuckDB is slow to import.

        if not compared:
            raise InputError("name at least one run to compare")
        chosen = [self._resolve(reference) for reference in compared]
        with self._store() as store:
            return Diff(store, chosen, level)

    def ties(
        self, run: Reference, *, queue: str | None = None, blind: bool = False
    ) -> list[dict[str, Any]]:
        """What `runtally ties --json` prints: the open ties, or another queue."""
        review = review_run(self.path, self._whole(run), None)
        return list(review.listing(queue, blind=blind).data)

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

    def export(self, run: Reference, *, format: str, out: _Path, force: bool = False) -> Any:
        """Write a run out as files, and return what the command's `--json` prints."""
        target = locate(self.folder, os.fspath(out))
        return export_run(self.path, self._whole(run), format, target, force=force).data

    def import_(
        self, file: _Path, *, label: str | None = None, note: str | None = None
    ) -> list[Run]:
        """The runs in a file of results. Any that were imported before are not added again."""
        path = locate(self.folder, os.fspath(file))
        with self._store() as store:
            known = runs.imported_run(store, hash_file(path).sha256)
        return [known or start_run(self.path, import_request(path, self.folder, label, note))]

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
        return list(found)

    def tool(self, evaluator: str, name: str, /, **options: Any) -> Any:
        """Run one of an evaluator's own tools, and return what its `--json` prints."""
        tools = {tool.name: tool for tool in load_evaluator(evaluator).tools}
        if name not in tools:
            raise InputError(f"{evaluator} has no tool '{name}'", hint=suggest(name, tools))
        return tools[name].run(read_options(tools[name].options, options), self._context()).data

    def _context(self) -> Context:
        return Context(self.folder, load_config(self._config or find_config(self.folder)))

    def _store(self) -> AbstractContextManager[Store]:
        return open_store(self.path)

    def _resolve(self, reference: Reference) -> tuple[Run, str | None]:
        with self._store() as store:
            return runs.resolve(
                store, reference.uuid if isinstance(reference, Run) else str(reference)
            )

    def _whole(self, reference: Reference) -> Run:
        run, system = self._resolve(reference)
        if system is not None:
            raise InputError("this acts on a whole run", hint=f"Leave out ':{system}'.")
        return run


class Browser(Workbench):
    """What the command line and the app need besides: paging and rendering. Not public."""

    def context(self) -> Context:
        return self._context()

    def review(self, run: Reference, by: str | None = None) -> Review:
        return review_run(self.path, self._whole(run), by)

    def exported(self, run: Reference, form: str, out: str, *, force: bool) -> ToolOutput:
        return export_run(self.path, self._whole(run), form, locate(self.folder, out), force=force)

    def run_ids(self, search: str) -> list[int]:
        with self._store() as store:
            return runs.run_ids(store, search)

    def runs_by_id(self, ids: Sequence[int]) -> list[Run]:
        with self._store() as store:
            return runs.read_runs(store, ids)

    def case_positions(self, run: Run, wanted: CaseFilter) -> Sequence[int]:
        with self._store() as store:
            return cases.case_positions(store, run, wanted)

    def results_at(self, run: Run, positions: Sequence[int]) -> list[Result]:
        with self._store() as store:
            return cases.results_at(store, run, positions, CaseFilter())

    def case_view(self, results: Sequence[Result]) -> CaseView:
        return CaseView(results[0].case, results, text_reader(self.path))

    def revision(self) -> object:
        """A cheap value that changes when the store does, or when a run's process dies."""
        try:
            file = self.path.stat()
        except OSError:
            return None
        with self._store() as store:
            return file.st_mtime_ns, file.st_size, runs.open_runs(store)
