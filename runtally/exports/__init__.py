"""Writing runs out as files, for `runtally export`.

`export_runs` checks the target and picks the writer for a format: `results` (JSON, CSV, Parquet),
`junit`, `tables` (Markdown, LaTeX) or `report` (HTML, with `charts`). The format `store` is written
by `store.transfer`, and an evaluator may have formats of its own.
"""

import shutil
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from runtally.analysis.tables.entrants import TableOptions
from runtally.analysis.tables.ranking import Ranking, rank
from runtally.exports import junit, report, results, tables
from runtally.plugin import ToolOutput
from runtally.plugin.display import counted, plain
from runtally.plugin.files.outputs import (
    STANDARD_OUTPUT,
    check_targets,
    refuse_standard_output,
    write_files,
)
from runtally.records.errors import InputError, suggest
from runtally.records.runs import Run
from runtally.runner.context import export_run
from runtally.runner.registry import load_evaluator
from runtally.store.database import open_store_of
from runtally.store.run_names import RunSelection
from runtally.store.runs import read_inputs
from runtally.store.transfer import write_store

_STORE = "store"
_BINARY = (_STORE, "parquet")


def _ranked(
    write: Callable[[Sequence[Ranking]], str], store_path: Path, chosen: Sequence[RunSelection]
) -> bytes:
    return write([rank(store_path, chosen, TableOptions())]).encode()


_WRITERS: dict[str, Callable[[Path, Sequence[RunSelection]], bytes]] = {
    "json": results.as_json,
    "csv": results.as_csv,
    "parquet": results.as_parquet,
    "junit": junit.as_junit,
    "markdown": partial(_ranked, tables.markdown),
    "latex": partial(_ranked, tables.latex),
    "html": lambda store_path, chosen: report.page(store_path, chosen).encode(),
}


def export_runs(
    store_path: Path, chosen: Sequence[RunSelection], form: str, out: Path | None, *, force: bool
) -> ToolOutput:
    """Write runs to `out` in one format, and return a summary of what was written.

    Args:
        store_path: The user's store.
        chosen: The runs, each whole or with one of its systems.
        form: The format's name.
        out: Where to write, or None for standard output. It is never a store in use or an input.
        force: Replace a file that is there.

    Raises:
        InputError: The format is unknown or does not take these runs, or `out` may not be written.
    """
    chosen = list({(run.name, system): (run, system) for run, system in chosen}.values())
    runs = list({run.name: run for run, _ in chosen}.values())
    if form not in _WRITERS:
        _require_whole(chosen, form)
    if out is None:
        return _to_standard_output(store_path, chosen, runs, form)
    if form not in (_STORE, *_WRITERS):
        return export_run(store_path, runs[0], form, out, force=force)
    inputs = []
    for run in runs:
        with open_store_of(store_path, run) as store:
            inputs += [file.path for file in read_inputs(store, run.id)]
    stores = [run.source for run in runs if run.source]
    check_targets([out], [store_path, *stores, *map(Path, inputs)], force=force)
    made: dict[str, object] = {"files": [str(out)], "runs": [run.id for run in runs]}
    what = counted(len(runs), "run")
    if form == _STORE:
        decisions = write_store(store_path, runs, out)
        made["decisions"] = decisions
        what += f" and {counted(decisions, 'decision')}" if decisions else ""
    else:
        write_files({out: _WRITERS[form](store_path, chosen)})
    warnings = [warning for run in runs for warning in run.partial_warnings]
    return ToolOutput(plain(f"Wrote {what} to {out}."), made, warnings)


def _to_standard_output(
    store_path: Path, chosen: Sequence[RunSelection], runs: Sequence[Run], form: str
) -> ToolOutput:
    """Write the bytes that a file would get. There is no summary, which would be mixed in."""
    if form not in (_STORE, *_WRITERS):
        refuse_standard_output(STANDARD_OUTPUT, f"{form}, which may be several files,")
    # A notebook's output, like a terminal, takes only text.
    takes_bytes = hasattr(sys.stdout, "buffer") and not sys.stdout.isatty()
    if form in _BINARY and not takes_bytes:
        hint = "Redirect the output, or choose another --format."
        raise InputError(f"the format {form} is binary, so it cannot be shown", hint=hint)
    sys.stdout.flush()
    if form == _STORE:
        with TemporaryDirectory() as folder:
            write_store(store_path, runs, copy := Path(folder, "runs.db"))
            with copy.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
    elif takes_bytes:
        sys.stdout.buffer.write(_WRITERS[form](store_path, chosen))
    else:
        text = _WRITERS[form](store_path, chosen).decode()
        # Users' text must not drive a terminal.
        sys.stdout.write(plain(text.replace("\r\n", "\n")).plain if sys.stdout.isatty() else text)
    sys.stdout.flush()
    warnings = [warning for run in runs for warning in run.partial_warnings]
    return ToolOutput("", {"files": [], "runs": [run.id for run in runs]}, warnings)


def _require_whole(chosen: Sequence[RunSelection], form: str) -> None:
    """Check that the runs can be exported as a store, or in their evaluator's own format."""
    for run, system in chosen:
        if form != _STORE:
            own = [export.format for export in load_evaluator(run.evaluator).exports]
            if form not in own:
                message = f"{run.evaluator} runs cannot be exported as '{form}'"
                raise InputError(message, hint=suggest(form, [_STORE, *_WRITERS, *own]))
            if len(chosen) > 1 or run.source:
                raise InputError(f"{form} takes one run, which is in the store")
        elif run.status == "running":
            hint = f"Wait for it, or stop it with 'runtally cancel {run.id}'."
            raise InputError(f"run {run.name} is still running", hint=hint)
        if system:
            raise InputError(f"{form} takes whole runs", hint=f"Leave out ':{system}'.")
