"""Showing one test: first what went wrong, then what was met, and last the script."""

from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from runtally.plugin import CaseView, Result
from runtally.plugin.display import counted, duration, grid, plain, status_text, steps_text

_WORST_FIRST = ("fail", "error", "skip", "pass")


def render_test(view: CaseView) -> RenderableType:
    """Lay out a test's verdicts, the evidence for each expectation, and its numbered script."""
    parts: list[RenderableType] = []
    for result in sorted(view.results, key=lambda result: _WORST_FIRST.index(result.status)):
        checks: list[dict[str, Any]] = (result.detail or {}).get("checks", [])
        rows = Padding(_evidence(result, checks), (0, 0, 1, 2), expand=False)
        parts += [_verdict(result, checks), rows]
    if "script" not in view.case.detail:
        return Group(*parts, plain("Imported: the script is not known.", "dim"))
    script = view.read_text(view.case.detail["script"]).decode()
    return Group(*parts, _listing(script), plain(view.case.detail["path"], "dim"))


def _verdict(result: Result, checks: list[dict[str, Any]]) -> Text:
    """Put a result on one line: who, its status with the cause, and its steps and time."""
    causes = (check.get("cause") for check in checks if result.status == "fail")
    words = ": ".join(filter(None, [result.status, next(filter(None, causes), None)]))
    facts = [f"steps {steps_text(result.steps)}" if result.steps else "", duration(result.seconds)]
    start = [plain(result.system, "bold"), status_text(result.status, words)]
    return Text("  ").join([*start, *(Text(fact, "dim") for fact in facts if fact)])


def _evidence(result: Result, checks: list[dict[str, Any]]) -> Table:
    """List the unmet expectations with their nearest lines, then the others."""
    rows = grid()
    unmet = [check for check in checks if check["met"] is False]
    # The message of a diagnosed failure says what the rows do, unless repeats have added to it.
    is_told = result.status == "fail" and any(check.get("cause") for check in unmet)
    if result.message and not is_told:
        rows.add_row("note" if result.status == "pass" else "reason", plain(result.message))
    for check in unmet:
        rows.add_row(status_text("fail", f"line {check['line']}"), plain(check["expected"], "bold"))
        nothing = f"nothing with this term in {counted(result.detail['cycles'], 'cycle')}"
        rows.add_row("  nearest", plain(check["nearest"] or nothing))
        if check.get("note"):
            rows.add_row("  why", plain(check["note"], "yellow"))
    for check in (check for check in checks if check["met"] is not False):
        line, expected = f"line {check['line']}", plain(check["expected"])
        if check["met"] is None:
            rows.add_row(status_text("skip", line), expected + Text(" (not reached)", "dim"))
            continue
        rows.add_row(status_text("pass", line), expected)
        when = "printed" if check["first_cycle"] is None else f"cycle {check['first_cycle']}"
        if check["output"]:
            rows.add_row(Text(f"  {when}", "dim"), plain(check["output"], "dim"))
    if is_told and "repeats" in result.detail:
        rows.add_row("note", plain(result.message))
    return rows


def _listing(script: str) -> Table:
    rows = grid()
    for number, line in enumerate(script.split("\n"), 1):
        if line.strip():
            comment = line.startswith("'") and not line.startswith("''")
            rows.add_row(Text(f"{number:>3}", "dim"), plain(line, "dim" if comment else ""))
    return rows
