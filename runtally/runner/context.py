"""Handing an evaluator what the store keeps for it, since it may not open the store itself."""

import getpass
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from runtally.plugin import Context, Evaluator, Review, ToolOutput
from runtally.plugin.config import Config
from runtally.plugin.options import Options, read_options
from runtally.records.basis import Basis
from runtally.records.cases import CaseFilter, Result
from runtally.records.errors import InputError
from runtally.records.items import ItemChange
from runtally.records.metrics import Metric
from runtally.records.run_view import RunView
from runtally.records.runs import IMPORTED, Run
from runtally.runner.registry import evaluator_names, load_evaluator
from runtally.store.cases import matching_results
from runtally.store.database import open_store, open_store_of
from runtally.store.decisions import StoredDecisions
from runtally.store.prediction_cache import StoredCache
from runtally.store.runs import read_all_records, read_inputs, read_records, read_run
from runtally.store.texts import read_text


def store_context(
    path: Path,
    evaluator: str,
    folder: Path,
    config: Config,
    *,
    resuming: bool = False,
    read_only: bool = False,
) -> Context:
    """Make the `Context` for a run, with the decisions and the cache of the store at `path`."""

    def records_of(run: Run) -> dict[str, Any]:
        with open_store(path, read_only=read_only) as store:
            return read_records(store, run.id)

    def all_records(name: str) -> list[Any]:
        with open_store(path, read_only=read_only) as store:
            return read_all_records(store, evaluator, name)

    decisions = StoredDecisions(path, evaluator, read_only)
    return Context(
        folder,
        config,
        decisions,
        resuming,
        StoredCache(path),
        read_records=records_of,
        read_all_records=all_records,
    )


def text_reader(store_path: Path, run: Run) -> Callable[[str], bytes]:
    """Return a function that reads a text, by its digest, from the store that holds `run`."""

    def read(digest: str) -> bytes:
        with open_store_of(store_path, run) as store:
            return read_text(store, digest)

    return read


def run_view(path: Path, run_id: int) -> RunView:
    """Open a stored run for its evaluator. Its results and texts are read only on demand."""
    with open_store(path) as store:
        run = read_run(store, run_id)
    return view_of(path, run)


def view_of(path: Path, run: Run) -> RunView:
    """Do as `run_view` for a whole run that has been read, perhaps from an exported store."""
    with open_store_of(path, run) as store:
        records, inputs = read_records(store, run.id), read_inputs(store, run.id)

    def results() -> Iterator[Result]:
        return matching_results(path, run, CaseFilter(), logs=True)

    def texts(digests: Iterable[str]) -> dict[str, bytes]:
        with open_store_of(path, run) as store:
            return {digest: read_text(store, digest) for digest in digests}

    return RunView(records, text_reader(path, run), run, inputs, results, texts)


def compare_items(
    path: Path, key: str, chosen: Sequence[tuple[Run, str | None]]
) -> list[ItemChange] | None:
    """Ask an evaluator which items of one case differ between systems.

    Args:
        path: The user's store.
        key: The case.
        chosen: Runs of one evaluator, each whole or with one system.

    Returns:
        None unless the evaluator is installed and has an `ItemTable.compare`.
    """
    name = chosen[0][0].evaluator
    table = load_evaluator(name).items if name in evaluator_names() else None
    if table is None or table.compare is None:
        return None
    several = len({run.name for run, _ in chosen}) > 1
    outputs = {}
    for run, one in chosen:
        wanted = CaseFilter([one] if one else [], key=key)
        for result in matching_results(path, run, wanted, logs=True):
            system = run.layout.systems[run.systems.index(result.system)]
            outputs[f"{run.name}:{system.name}" if several else system.name] = system, result
    return table.compare(outputs)


def review_run(path: Path, run: Run, by: str | None) -> Review:
    """Open a run's ties for the person `by`, who is by default the current user.

    Raises:
        InputError: Its evaluator has no ties.
    """
    evaluator, options, context = _reopen(path, run)
    review = evaluator.review(run_view(path, run.id), options, context, _author_name(by))
    if review is None:
        raise InputError(f"{run.evaluator} runs have no ties", hint="Name a rover run.")
    return review


def export_run(path: Path, run: Run, form: str, out: Path, *, force: bool) -> ToolOutput:
    """Write a run to `out` in `form`, which must be one of its evaluator's own formats."""
    evaluator, options, context = _reopen(path, run)
    exports = {export.format: export for export in evaluator.exports}
    return exports[form].write(run_view(path, run.id), options, context, out, force)


def read_basis(store_path: Path, run: Run, metric: Metric) -> Basis:
    """Ask a run's evaluator, if it is installed here, what the scores by a metric rest on."""
    if run.evaluator not in evaluator_names():
        return Basis()
    path = run.source or store_path
    context = store_context(
        path, run.evaluator, Path(run.provenance.folder), Config(), read_only=bool(run.source)
    )
    return load_evaluator(run.evaluator).basis(run, metric, context)


def conflicting_decisions(path: Path, run: Run) -> set[str]:
    """Ask a run's evaluator, if it is installed here, which decisions on its texts conflict."""
    if run.evaluator not in evaluator_names():
        return set()
    context = store_context(path, run.evaluator, Path(run.provenance.folder), Config())
    return load_evaluator(run.evaluator).conflicting_decisions(run, context)


def _reopen(path: Path, run: Run) -> tuple[Evaluator, Options, Context]:
    """Return a stored run's evaluator, with the options and the context to give it."""
    evaluator = load_evaluator(run.evaluator)
    context = store_context(path, run.evaluator, Path(run.provenance.folder), Config())
    options = {} if IMPORTED in run.options else read_options(evaluator.options, run.options)
    return evaluator, options, context


def _author_name(given: str | None) -> str:
    try:
        return (given or os.environ.get("RUNTALLY_USER") or getpass.getuser()).strip()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return f"uid {os.getuid()}"
