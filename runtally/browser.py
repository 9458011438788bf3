"""The workbench as the command line and the app use it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from runtally.plugin import Context, Review, ToolOutput
from runtally.records.cases import CaseFilter, CaseView, Result
from runtally.records.errors import InputError, StoreError
from runtally.records.runs import Run
from runtally.runner.context import review_run, text_reader
from runtally.runner.resuming import trust_notice
from runtally.store import cases, runs
from runtally.store.run_names import RunSelection
from runtally.workbench import Reference, Workbench


class Browser(Workbench):
    """What the command line and the app need besides: paging and rendering. Not public."""

    def context(self) -> Context:
        return self._context()

    def review(self, run: Reference, by: str | None = None) -> Review:
        return review_run(self.path, self._whole(run), by)

    def trust_notice(self, run: Reference) -> str | None:
        """What to show before asking whether to resume it, if the run is not the user's own."""
        return trust_notice(self._whole(run))

    def exported(self, chosen: Sequence[Reference], form: str, out: str, force: bool) -> ToolOutput:
        return self._export(chosen, form, out, force)

    def run_ids(self, search: str) -> list[int]:
        with self._store() as store:
            return runs.run_ids(store, search)

    def runs_by_id(self, ids: Sequence[int]) -> list[Run]:
        with self._store() as store:
            return [self._analysed(run) for run in runs.read_runs(store, ids)]

    def case_positions(self, run: Run, wanted: CaseFilter) -> Sequence[int]:
        with self._store() as store:
            return cases.case_positions(store, run, wanted)

    def results_at(self, run: Run, positions: Sequence[int]) -> list[Result]:
        with self._store() as store:
            return cases.results_at(store, run, positions, CaseFilter())

    def case_versions(self, key: str, sources: Sequence[RunSelection]) -> list[CaseView]:
        """A case with these systems' results, once for each content that it has had."""
        several = len({run.name for run, _ in sources}) > 1
        versions: dict[str, list[Result]] = {}
        for run, system in sources:
            wanted = CaseFilter([system] if system else [], key=key)
            for result in cases.matching_results(self.path, run, wanted, logs=True):
                name = f"{run.name}:{result.system}" if several else result.system
                versions.setdefault(result.case.fingerprint, []).append(
                    replace(result, system=name)
                )
        if not versions:
            raise InputError(f"there is no case '{key}'", hint="'runtally cases RUN' lists them.")
        held_by = [run for run, _ in sources]
        return [self.case_view(results, *held_by) for results in versions.values()]

    def case_view(self, results: Sequence[Result], *held_by: Run) -> CaseView:
        """A text is named by its hash, so any of the runs' stores that has it will do."""
        one_for_each_store = {run.source: run for run in held_by}.values()
        *others, last = (text_reader(self.path, run) for run in one_for_each_store)

        def read(digest: str) -> bytes:
            for reader in others:
                with suppress(StoreError):
                    return reader(digest)
            return last(digest)

        return CaseView(results[0].case, results, read)

    def revision(self) -> object:
        """A cheap value that changes when the store does, or when a run's process dies."""
        try:
            file = self.path.stat()
        except OSError:
            return None
        with self._store() as store:
            return file.st_mtime_ns, file.st_size, runs.open_runs(store)
