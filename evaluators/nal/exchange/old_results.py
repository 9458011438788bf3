"""Turning BabelNAR's results into a run, and a run into BabelNAR's results."""

import re
import shlex
from collections.abc import Generator, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from threading import Event

from runtally.evaluators.nal.exchange.result_files import (
    BabelNarResult,
    read_result_file,
    write_csv,
    write_json,
)
from runtally.evaluators.nal.metrics import COUNTS, PASS_RATE
from runtally.evaluators.nal.reasoners.dialect import all_dialects
from runtally.evaluators.nal.suite.loading import NO_LEVEL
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
    """Plan a run that records a result file's contents, or return None if it is not BabelNAR's.

    Raises:
        InputError: The file is malformed or empty, or has two results for one test and reasoner.
    """
    entries = read_result_file(data, path)
    if entries is None:
        return None
    if not entries:
        raise InputError("holds no result", where=path)
    found = {(entry.group, entry.test, entry.reasoner): entry for entry in entries}
    if len(found) < len(entries):
        twice = next(
            entry
            for entry in entries
            if found[entry.group, entry.test, entry.reasoner] is not entry
        )
        raise InputError(f"has two results for {twice.test} on {twice.reasoner}", where=path)
    cases = _cases(entries)
    reasoners = list(dict.fromkeys(entry.reasoner for entry in entries))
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
    """Write a run to one .json or .csv file, or to both in the folder `out` under BabelNAR's names.

    Raises:
        InputError: A file exists and `force` is not set, or is one of the run's inputs.
    """
    writers = {".json": write_json, ".csv": write_csv}
    moment = datetime.fromisoformat(view.run.started_at).astimezone().strftime("%Y%m%d%H%M%S")
    named = [out / f"group_result-{moment}.test{suffix}" for suffix in writers]
    targets = [out] if out.suffix.lower() in writers else named
    check_targets(targets, [Path(file.path) for file in view.inputs], force=force)
    entries = list(_exported_results(view))
    write_files({target: writers[target.suffix.lower()](entries) for target in targets})
    listed = [str(target) for target in targets]
    summary = plain(f"Wrote {counted(len(entries), 'result')} to {' and '.join(listed)}.")
    return ToolOutput(
        summary, {"files": listed, "results": len(entries)}, view.run.partial_warnings
    )


def _cases(entries: Sequence[BabelNarResult]) -> dict[tuple[str, str], Case]:
    """Make a case for each group and test name. `NAL-2.10 ...` gets the key `2.10`."""
    cases: dict[tuple[str, str], Case] = {}
    keys = set()
    for group, test in dict.fromkeys((entry.group, entry.test) for entry in entries):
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
    """Return the dialect with this title, if any, so that diff can pair it with our own runs."""
    return next((d.name for d in all_dialects().values() if d.title.lower() == name.lower()), None)


def _result(entry: BabelNarResult | None, reasoner: str, case: Case) -> Result:
    if entry is None:
        return Result(reasoner, case, "error", None, message="the file has no such result")
    fields = entry.fields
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


def _exported_results(view: RunView) -> Iterator[BabelNarResult]:
    """Yield a run's results in BabelNAR's terms. Imported ones come back as they were."""
    commands = {s.name: shlex.join(s.info.get("command", ())) for s in view.run.layout.systems}
    for result in view.read_results():
        if result.counts is None:
            continue
        case, logs = result.case, result.logs or {}
        outputs = {name: logs[log] for name, log in _LOGS.items() if log in logs}
        if kept := (result.detail or {}).get("babelnar"):
            yield BabelNarResult(
                case.detail["group"], case.detail["name"], result.system, kept | outputs
            )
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
        yield BabelNarResult(case.group, name, result.system, fields)
