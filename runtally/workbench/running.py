"""The part of the workbench that makes runs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from runtally.plugin.options import read_options
from runtally.records.errors import InputError, suggest
from runtally.records.runs import Run
from runtally.runner.detached import resume_detached, start_detached
from runtally.runner.execute import OnProgress, resume_run, start_run
from runtally.runner.registry import load_evaluator
from runtally.runner.request import (
    JOBS,
    SCHEDULER,
    Request,
    build_request,
    rescore_request,
    retry_request,
)
from runtally.runner.resuming import require_resumable, trust_notice
from runtally.runner.retrying import require_retriable
from runtally.store.liveness import Liveness
from runtally.workbench.base import Reference, WorkbenchBase

if TYPE_CHECKING:
    from runtally.runner.bisect import Bisection, Step


class Running(WorkbenchBase):
    """Starts, resumes and stops runs, and runs the evaluators' own tools."""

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
        return self._start(request, detach, on_progress)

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
        require_resumable(found)
        _require_trusted(found, trust)
        if detach:
            return self.show(resume_detached(self.path, found.id, **how))
        return self._analysed(resume_run(self.path, found.id, **how, on_progress=on_progress))

    def retry(
        self,
        run: Reference,
        *,
        trust: bool = False,
        detach: bool = False,
        on_progress: OnProgress | None = None,
        **options: Any,
    ) -> Run:
        """Record a new run that asks again for a finished run's errors, and copies the rest.

        The first run is unchanged. `trust` is as for `resume`, and the options are the command's:
        `timeout`, `label`, `note`, `jobs` and `scheduler`.

        Raises:
            InputError: The run is unfinished or has no errors, or its inputs have changed.
        """
        found = self._whole(run)
        require_retriable(found)
        _require_trusted(found, trust)
        # A label names the run that began last, and must not be taken from a later one.
        label = found.label if found.label and self._whole(found.label).id == found.id else ""
        return self._start(retry_request(found, options, label), detach, on_progress)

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
        return self._start(request, detach, on_progress)

    def cancel(self, run: Reference) -> None:
        """Ask a running run to stop. It keeps what is done, and can be resumed."""
        found = self._whole(run)
        if found.status != "running":
            raise InputError(f"run {found.id} is {found.status}, not running")
        Liveness(self.path, found.uuid).request_cancel()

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

    def tool(self, evaluator: str, name: str, /, **options: Any) -> Any:
        """Run one of an evaluator's own tools, and return what its `--json` prints."""
        tools = {tool.name: tool for tool in load_evaluator(evaluator).tools}
        if name not in tools:
            raise InputError(f"{evaluator} has no tool '{name}'", hint=suggest(name, tools))
        return tools[name].run(read_options(tools[name].options, options), self._context()).data

    def _start(self, request: Request, detach: bool, on_progress: OnProgress | None) -> Run:
        if detach:
            return self.show(start_detached(self.path, request))
        return self._analysed(start_run(self.path, request, on_progress))


def _require_trusted(run: Run, trust: bool) -> None:
    if (notice := trust_notice(run)) and not trust:
        raise InputError(f"{notice}\nNothing was run", hint="If you trust it, add --trust.")
