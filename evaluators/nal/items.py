"""The rows of the SQL view `nal_conclusions`, rebuilt from the stored output of each test."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from runtally.evaluators.nal.reasoners.dialect import Dialect, all_dialects
from runtally.evaluators.nal.reasoners.logs import (
    LoggedOutput,
    read_log,
    sentinel_remnant,
    without_babelnar_prefixes,
)
from runtally.evaluators.nal.reasoners.protocol import ConfiguredDialect
from runtally.evaluators.nal.reasoners.session import LOG_GAP
from runtally.evaluators.nal.running.conclusions import (
    CONCLUSION_TYPES,
    Conclusion,
    conclusion_of,
    derived,
)
from runtally.plugin import Result, RunView, System


def read_conclusions(view: RunView) -> Iterator[list[dict[str, Any]]]:
    """Yield the rows of each result that has a log: one for each distinct conclusion."""
    systems = {system.name: system for system in view.run.layout.systems}
    remnants = _sentinel_remnants(view)
    for result in view.read_results():
        if _stdout(result):
            yield conclusion_rows(systems[result.system], result, remnants.get(result.system))


def conclusion_rows(
    system: System, result: Result, remnant: re.Pattern[str] | None
) -> list[dict[str, Any]]:
    """Make the rows of one result, given what `sentinel_remnant` finds in its system's logs."""
    log = without_babelnar_prefixes(_stdout(result)) if is_imported(result) else _stdout(result)
    dialect = _recorded_dialect(system) or _likeliest_dialect(log)
    outputs = read_log(log, dialect, remnant)
    return _rows(result, outputs, dialect, log_is_cut=bool(LOG_GAP.search(log)))


def _stdout(result: Result) -> str:
    return (result.logs or {}).get("stdout", "")


def is_imported(result: Result) -> bool:
    """Tell whether a result comes from one of BabelNAR's files."""
    return "babelnar" in (result.detail or {})


def _recorded_dialect(system: System) -> Dialect | None:
    """Return the dialect in which a system was spoken to. An imported one's may be unknown."""
    if "protocol" in system.info:
        return ConfiguredDialect(system.info["protocol"])
    return all_dialects().get(system.info.get("dialect") or system.info.get("kind") or "")


def _likeliest_dialect(log: str) -> Dialect:
    """Return the built-in dialect that finds the most conclusions in a log."""
    return max(
        all_dialects().values(),
        key=lambda dialect: sum(
            logged.output.type in CONCLUSION_TYPES for logged in read_log(log, dialect, None)
        ),
    )


def _sentinel_remnants(view: RunView) -> dict[str, re.Pattern[str] | None]:
    """Find each system's `sentinel_remnant`. A log that ends in a crash would not tell it."""
    remnants: dict[str, re.Pattern[str] | None] = {}
    for result in view.read_results():
        if is_imported(result) or len(remnants) == len(view.run.layout.systems):
            break
        if result.status != "error" and (log := _stdout(result)):
            remnants.setdefault(result.system, sentinel_remnant(log))
    return remnants


def _rows(
    result: Result, outputs: Iterable[LoggedOutput], dialect: Dialect, *, log_is_cut: bool
) -> list[dict[str, Any]]:
    """Make a row of each conclusion's first appearance, and count its repeats in that row."""
    detail = result.detail or {}
    checks = [check for check in detail.get("checks", ()) if check["output"]]
    ran_no_cycles = detail.get("cycles") == 0
    rows: dict[Conclusion, dict[str, Any]] = {}
    truth_values: Counter[tuple[object, ...]] = Counter()
    for output, cycle, is_exact in derived(outputs, detail, dialect):
        conclusion = conclusion_of(output, dialect)
        if conclusion not in rows:
            sentence = conclusion.kind, conclusion.term, conclusion.punctuation, conclusion.tense
            truth_values[sentence] += 1
            rows[conclusion] = conclusion._asdict() | {
                "system": result.system,
                "position": result.case.position,
                "number": len(rows) + 1,
                "nth": truth_values[sentence],
                "cycle": 0 if ran_no_cycles else cycle,
                "cycle_is_exact": is_exact or ran_no_cycles,
                "times": 0,
                "met": None if is_imported(result) else False,
                "met_lines": [],
                "log_is_cut": log_is_cut,
            }
        row = rows[conclusion]
        row["times"] += 1
        if met := [check["line"] for check in checks if check["output"] == output.line.strip()]:
            row["met"], row["met_lines"] = True, sorted({*row["met_lines"], *met})
    return list(rows.values())
