"""Between BabelNAR's results and our runs."""

import re
import shlex
from collections.abc import Generator, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from threading import Event

from runtally.evaluators.nal.dialect import all_dialects
from runtally.evaluators.nal.metrics import COUNTS, PASS_RATE
from runtally.evaluators.nal.result_files import Cell, read_cells, write_csv, write_json
from runtally.evaluators.nal.suite import NO_LEVEL
from runtally.plugin import (
    ALL,
    UNKNOWN_CONTENT,
    Batch,
    Case,
    Context,
    Input,
    InputError,
    Layout,
    Options,
    Plan,
    Result,
    RunView,
    System,
    Task,
    ToolOutput,
    digest,
)
from runtally.plugin.display import counted, plain
from runtally.plugin.files.outputs import check_targets, write_files

TIMER = "BabelNAR recorded its kill timer as each test's time, so that is not the reasoner's speed"
_OUTSIDE = "NAL测试 extern/"
_NUMBERED = re.compile(r"NAL-([0-9][\w.-]*)(?:\s|$)", re.ASCII)
_LOGS = {"output_std": "stdout", "output_err": "stderr"}


def plan_import(data: bytes, path: Path) -> Plan | None:
    cells = read_cells(data, path)
    if cells is None:
        return None
    if not cells:
        raise InputError("holds no result", where=path)
    found = {(cell.group, cell.test, cell.reasoner): cell for cell in cells}
    if len(found) < len(cells):
        twice = next(
            cell for cell in cells if found[cell.group, cell.test, cell.reasoner] is not cell
        )
        raise InputError(f"has two results for {twice.test} on {twice.reasoner}", where=path)
    cases = _cases(cells)
    reasoners = list(dict.fromkeys(cell.reasoner for cell in cells))
    results = [
        _result(found.get((*names, reasoner)), reasoner, case)
        for names, case in cases.items()
        for reasoner in reasoners
    ]

    def run(stop: Event) -> Generator[Batch, None, None]:
        yield Batch(results)

    lacking = dict.fromkeys(result.system for result in results if result.counts is None)
    return Plan(
        Layout(
            [System(name, {"kind": _kind(name), "caveat": TIMER}) for name in reasoners],
            COUNTS,
            [PASS_RATE],
            {"tests": f"{len(cases)} of unknown content, run by BabelNAR"},
        ),
        [Input(str(path), digest(data))],
        [Task("import", run)],
        len(results),
        [TIMER, *(f"{name} lacks some tests, so it has no overall rate" for name in lacking)],
    )


def export_results(
    view: RunView, options: Options, context: Context, out: Path, force: bool
) -> ToolOutput:
    """To one .json or .csv file, or to both in a folder, named as BabelNAR names them."""
    assert view.run
    writers = {".json": write_json, ".csv": write_csv}
    moment = datetime.fromisoformat(view.run.started_at).astimezone().strftime("%Y%m%d%H%M%S")
    named = [out / f"group_result-{moment}.test{suffix}" for suffix in writers]
    targets = [out] if out.suffix.lower() in writers else named
    check_targets(targets, [Path(file.path) for file in view.inputs], force=force)
    cells = list(_cells(view))
    write_files({target: writers[target.suffix.lower()](cells) for target in targets})
    listed = [str(target) for target in targets]
    summary = plain(f"Wrote {counted(len(cells), 'result')} to {' and '.join(listed)}.")
    return ToolOutput(summary, {"files": listed, "results": len(cells)}, view.run.partial_warnings)


def _cases(cells: Sequence[Cell]) -> dict[tuple[str, str], Case]:
    cases: dict[tuple[str, str], Case] = {}
    keys = set()
    for group, test in dict.fromkeys((cell.group, cell.test) for cell in cells):
        numbered = _NUMBERED.match(test)
        key = numbered[1] if numbered else test.removeprefix(_OUTSIDE)
        if key in keys:
            key = f"{key} ({len(cases) + 1})"
        keys.add(key)
        ours = NO_LEVEL if group in (ALL, "") else group
        detail = {"group": group, "name": test}
        cases[group, test] = Case(key, ours, len(cases), UNKNOWN_CONTENT, test, None, detail)
    return cases


def _kind(name: str) -> str | None:
    """The dialect that one of our own runs would have, so that diff can pair the two."""
    return next((d.name for d in all_dialects().values() if d.title.lower() == name.lower()), None)


def _result(cell: Cell | None, reasoner: str, case: Case) -> Result:
    if cell is None:
        return Result(reasoner, case, "error", None, message="the file has no such result")
    fields = cell.fields
    logs = {log: fields[name] for name, log in _LOGS.items() if fields.get(name)}
    return Result(
        reasoner,
        case,
        "pass" if fields["success"] else "fail",
        (int(fields["success"]), 1),
        steps=fields.get("success_cycles", []),
        seconds=fields.get("time_diff"),
        # All that export needs, less the outputs, which are kept compressed as logs.
        detail={"babelnar": {k: "" if _LOGS.get(k) in logs else v for k, v in fields.items()}},
        logs=logs,
    )


def _cells(view: RunView) -> Iterator[Cell]:
    assert view.run
    commands = {s.name: shlex.join(s.info.get("command", ())) for s in view.run.layout.systems}
    for result in view.read_results():
        if result.counts is None:
            continue
        case, logs = result.case, result.logs or {}
        outputs = {name: logs[log] for name, log in _LOGS.items() if log in logs}
        if kept := (result.detail or {}).get("babelnar"):
            yield Cell(case.detail["group"], case.detail["name"], result.system, kept | outputs)
            continue
        # BabelNAR knows only success and failure, so the reason for any other end goes here.
        reason = (
            f"{result.status}: {result.message}\n" if result.status in ("skip", "error") else ""
        )
        fields = {
            "success": result.status == "pass",
            "success_cycles": list(result.steps or ()),
            "launch_cmd_args": commands[result.system],
            "output_std": outputs.get("output_std"),
            "output_err": outputs.get("output_err", "") + reason,
            "time_diff": result.seconds or 0.0,
        }
        name = f"NAL-{case.key} {case.name}".strip()
        numbered = _NUMBERED.match(name)
        name = name if numbered and numbered[1] == case.key else _OUTSIDE + case.key
        yield Cell(case.group, name, result.system, fields)
