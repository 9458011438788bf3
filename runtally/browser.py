"""The workbench with the extra reads that the command line and the app share."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace

from runtally.analysis.case_order import order_cases
from runtally.plugin import Context, Review, ToolOutput
from runtally.records.breakdowns import Breakdown
from runtally.records.cases import CaseFilter, CaseView, Result
from runtally.records.errors import InputError, StoreError
from runtally.records.items import ItemChange
from runtally.records.metrics import Metric
from runtally.records.pruning import Pruning
from runtally.records.runs import Run
from runtally.runner.context import review_run, text_reader
from runtally.runner.registry import load_evaluator
from runtally.runner.resuming import require_resumable, trust_notice
from runtally.runner.retrying import require_retriable
from runtally.store import cases, runs
from runtally.store.run_names import RunSelection
from runtally.workbench import Workbench
from runtally.workbench.base import Reference


class Browser(Workbench):
    """A `Workbench` that can also page through long lists and gather a case for display.

    It is not part of the public API.
    """

    def context(self) -> Context:
        """Return the folder and the freshly read configuration, for a tool or a form."""
        return self._context()

    def for_demo(self, evaluator: str) -> "Browser":
        """Return a workbench on this store, with the configuration of an evaluator's `demos`."""
        story, bench = load_evaluator(evaluator).demo_story, copy(self)
        if story and story.config:
            bench._config = story.config
        return bench

    def review(self, run: Reference, by: str | None = None) -> Review:
        """Open a run's ties for the person `by`, who is by default the current user."""
        return review_run(self.path, self._whole(run), by)

    def trust_notice(self, run: Reference, *, retry: bool = False) -> str | None:
        """Describe what resuming or retrying a run would execute, unless it is the user's own.

        Raises:
            InputError: It cannot be resumed, or retried, so that there is nothing to ask.
        """
        found = self._whole(run)
        (require_retriable if retry else require_resumable)(found)
        return trust_notice(found)

    def exported(self, chosen: Sequence[Reference], form: str, out: str, force: bool) -> ToolOutput:
        """Export runs as `export` does, and return the summary and warnings to show as well."""
        return self._export(chosen, form, out, force)

    def carry_out(self, planned: Pruning) -> Pruning:
        """Delete what a dry run of `prune` has shown to the user, and nothing more."""
        return self._carry_out(planned)

    def run_ids(self, search: str) -> list[int]:
        """List the ids of the runs that match every word of `search`, newest first."""
        with self._store() as store:
            return runs.run_ids(store, search)

    def runs_by_id(self, ids: Sequence[int]) -> list[Run]:
        """Read a page of runs, leaving out any that was removed since it was listed."""
        with self._store() as store:
            return [self._analysed(run) for run in runs.read_runs(store, ids)]

    def case_positions(self, run: Run, wanted: CaseFilter) -> Sequence[int]:
        """List the positions of the cases that pass a filter, to page through with `results_at`."""
        with self._store() as store:
            return cases.case_positions(store, run, wanted)

    def worst_first(
        self,
        run: Run,
        metric: Metric,
        positions: Sequence[int],
        systems: Sequence[str],
        rival: str | None = None,
    ) -> Sequence[int]:
        """Sort cases, which must be in the order of their severity, as `order_cases` does."""
        return order_cases(self.path, run, metric, positions, systems, rival)

    def results_at(
        self, run: Run, positions: Sequence[int], systems: Sequence[str] = ()
    ) -> list[Result]:
        """Read these systems' results, or all, on the cases at these positions, without logs."""
        with self._store() as store:
            return cases.results_at(store, run, positions, CaseFilter(systems))

    def case_versions(self, key: str, sources: Sequence[RunSelection]) -> list[CaseView]:
        """Gather the results on one case from several runs or systems, with their logs.

        Returns:
            A view for each content (fingerprint) that the case has in those runs. If there are
            several runs, the systems are named `RUN:SYSTEM`.

        Raises:
            InputError: None of the runs has a case with this key.
        """
        several = len({run.name for run, _ in sources}) > 1
        versions: dict[str, list[Result]] = {}
        keys = self._own_keys(key, [run for run, _ in sources])
        for run, system in (source for source in sources if keys[source[0].name] is not None):
            wanted = CaseFilter([system] if system else [], key=keys[run.name])
            for result in cases.matching_results(self.path, run, wanted, logs=True):
                name = f"{run.name}:{result.system}" if several else result.system
                versions.setdefault(result.case.fingerprint, []).append(
                    replace(result, system=name)
                )
        if not versions:
            raise InputError(f"there is no case '{key}'", hint="'runtally cases RUN' lists them.")
        held_by = [run for run, _ in sources]
        return [self.case_view(results, *held_by) for results in versions.values()]

    def case_key(self, name: str, run: Run) -> str:
        """Return the key of the run's case that has `name` as its id, or else `name` itself."""
        with suppress(InputError), self._store(run) as store:
            return cases.find_key(store, run, name)
        return name

    def items_between(self, key: str, sources: Sequence[RunSelection]) -> list[ItemChange]:
        """Do as `changed_items`, for runs that have been read already."""
        return self._changed_items(key, sources)

    def selections(self, references: Sequence[Reference], seeds: bool | None) -> list[RunSelection]:
        """Find each whole run, with the system or configuration that its reference picks."""
        return self._resolve_all(references, seeds)

    def breakdowns_of(
        self,
        chosen: Sequence[RunSelection],
        seeds: bool | None = None,
        *,
        group: str | None = None,
        by: str | None = None,
        of: str | None = None,
    ) -> dict[str, Sequence[Breakdown]]:
        """Do as `breakdowns`, for some systems of runs that have been read already."""
        return self._breakdowns(chosen, seeds, group=group, by=by, of=of)

    def case_view(self, results: Sequence[Result], *held_by: Run) -> CaseView:
        """Wrap the results on one case for `Evaluator.render`.

        Args:
            results: At least one result, all on the same case.
            held_by: The runs that they come from. A text is read from the first store that has it.
        """
        one_for_each_store = {run.source: run for run in held_by}.values()
        *others, last = (text_reader(self.path, run) for run in one_for_each_store)

        def read(digest: str) -> bytes:
            for reader in others:
                with suppress(StoreError):
                    return reader(digest)
            return last(digest)

        return CaseView(results[0].case, results, read)

    def revision(self) -> object:
        """Return a value that changes when the store does, or when a run's process dies.

        It is cheap, so the app polls it to know when to refresh.
        """
        try:
            file = self.path.stat()
        except OSError:
            return None
        with self._store() as store:
            return file.st_mtime_ns, file.st_size, runs.open_runs(store)

    def _own_keys(self, key: str, held_by: Sequence[Run]) -> Mapping[str, str | None]:
        """Find each run's own key for the case that a diff of them calls `key`."""
        if len({run.layout.signature for run in held_by}) == 1:
            return {run.name: key for run in held_by}
        from runtally.analysis.duckdb.session import Session  # DuckDB is slow to import.
        from runtally.analysis.duckdb.versions import own_keys

        return own_keys(Session(self.path), held_by, key)
