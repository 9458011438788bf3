"""Showing one test in full: what each reasoner made of each expectation, then the script."""

from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from runtally.plugin import CaseView, Result
from runtally.plugin.display import counted, duration, grid, plain, status_text, steps_text


def render_test(view: CaseView) -> RenderableType:
    """Lay out a test's verdicts, the evidence for each expectation, and its numbered script."""
    parts: list[RenderableType] = []
    for result in view.results:
        parts += [_verdict(result), Padding(_checks(result), (0, 0, 1, 2), expand=False)]
    if "script" not in view.case.detail:
        return Group(*parts, plain("Imported: the script is not known.", "dim"))
    script = view.read_text(view.case.detail["script"]).decode()
    return Group(*parts, plain(view.case.detail["path"], "bold"), _listing(script))


def _verdict(result: Result) -> Text:
    facts = [f"steps {steps_text(result.steps)}" if result.steps else "", duration(result.seconds)]
    return Text("  ").join(
        [plain(result.system, "bold"), status_text(result.status), *map(Text, filter(None, facts))]
    )


def _checks(result: Result) -> Table:
    """List each expectation with the line that met it, or else the nearest line."""
    rows = grid()
    checks: list[dict[str, Any]] = (result.detail or {}).get("checks", [])
    for check in checks:
        line = f"line {check['line']}"
        if check["met"]:
            rows.add_row(status_text("pass", line), plain(check["expected"]))
            cycle = check["first_cycle"]
            when = "printed" if cycle is None else f"cycle {cycle}"
            if check["output"]:
                rows.add_row(Text(f"  {when}", "dim"), plain(check["output"], "dim"))
        elif check["met"] is None:
            rows.add_row(status_text("skip", line), plain(f"{check['expected']} (not reached)"))
        else:
            rows.add_row(status_text("fail", line), plain(check["expected"], "bold"))
            spent = counted(result.detail["cycles"], "cycle")
            rows.add_row(
                "  nearest", plain(check["nearest"] or f"nothing with this term in {spent}")
            )
    repeated = "repeats" in (result.detail or {})
    if result.message:
        rows.add_row("note" if repeated else "reason", plain(result.message))
    return rows


def _listing(script: str) -> Table:
    rows = grid()
    for number, line in enumerate(script.split("\n"), 1):
        if line.strip():
            comment = line.startswith("'") and not line.startswith("''")
            rows.add_row(Text(f"{number:>3}", "dim"), plain(line, "dim" if comment else ""))
    return rows
