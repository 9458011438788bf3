"""The rows of the SQL view `nal_conclusions`, rebuilt from the stored output of each test."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from runtally.evaluators.nal.narsese.canonical import canonical_text
from runtally.evaluators.nal.narsese.matching import standard_tense
from runtally.evaluators.nal.narsese.syntax import Term
from runtally.evaluators.nal.reasoners.dialect import Dialect, all_dialects
from runtally.evaluators.nal.reasoners.logs import (
    LoggedOutput,
    read_log,
    sentinel_remnant,
    without_babelnar_prefixes,
)
from runtally.evaluators.nal.reasoners.protocol import ConfiguredDialect
from runtally.evaluators.nal.reasoners.session import LOG_GAP
from runtally.evaluators.nal.suite.expectation import Output
from runtally.plugin import Result, RunView, System

_CONCLUSION_TYPES = ("OUT", "ANSWER", "EXE", "ACHIEVED", "ANTICIPATE")
# All that follows the label of a line that ends in OpenNARS's stamp, {cycle : evidence}.
_STAMPED = re.compile(r"[^:]*:(.* \{-?[0-9][^{}]*:[^{}]*\})\s*")
# Any budget and dt, then the term, then its punctuation with any tense and truth value.
_ANY_SENTENCE = re.compile(
    r"((?:\$[0-9.; ]*\$ *)?(?:dt=\S+ +)?)([^%]+)([.?!@](?: +:\S+:)?(?: +%.*%)?)"
)


class _Conclusion(NamedTuple):
    """What a line says, without its budget, evidence and time. Each field is a column."""

    kind: str
    term: str
    punctuation: str | None = None
    tense: str | None = None
    frequency: float | None = None
    confidence: float | None = None
    dt: float | None = None


def read_conclusions(view: RunView) -> Iterator[list[dict[str, Any]]]:
    """Yield the rows of each result that has a log: one for each distinct conclusion."""
    dialects = {system.name: _recorded_dialect(system) for system in view.run.layout.systems}
    remnants = _sentinel_remnants(view)
    for result in view.read_results():
        if not (log := _stdout(result)):
            continue
        if _is_imported(result):
            log = without_babelnar_prefixes(log)
        dialect = dialects[result.system] or _likeliest_dialect(log)
        outputs = read_log(log, dialect, remnants.get(result.system))
        yield _rows(result, outputs, dialect, log_is_cut=bool(LOG_GAP.search(log)))


def _stdout(result: Result) -> str:
    return (result.logs or {}).get("stdout", "")


def _is_imported(result: Result) -> bool:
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
            logged.output.type in _CONCLUSION_TYPES for logged in read_log(log, dialect, None)
        ),
    )


def _sentinel_remnants(view: RunView) -> dict[str, re.Pattern[str] | None]:
    """Find each system's `sentinel_remnant`. A log that ends in a crash would not tell it."""
    remnants: dict[str, re.Pattern[str] | None] = {}
    for result in view.read_results():
        if _is_imported(result) or len(remnants) == len(view.run.layout.systems):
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
    rows: dict[_Conclusion, dict[str, Any]] = {}
    truth_values: Counter[tuple[object, ...]] = Counter()
    for output, cycle, is_exact in _derived(outputs, checks, dialect):
        conclusion = _conclusion(output, dialect)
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
                "met": None if _is_imported(result) else False,
                "met_lines": [],
                "log_is_cut": log_is_cut,
            }
        row = rows[conclusion]
        row["times"] += 1
        if met := [check["line"] for check in checks if check["output"] == output.line.strip()]:
            row["met"], row["met_lines"] = True, sorted({*row["met_lines"], *met})
    return list(rows.values())


def _derived(
    outputs: Iterable[LoggedOutput], checks: list[dict[str, Any]], dialect: Dialect
) -> Iterator[LoggedOutput]:
    """Keep the outputs that are conclusions, and add any of the checks' that a cut log lost.

    OpenNARS 3.0 prints each input again as `OUT`, with the same stamp. That is no conclusion,
    unless the trial took it for one.
    """
    evidence = dict.fromkeys(check["output"] for check in checks)
    found, inputs = set(), set()
    for logged in outputs:
        kind, line = logged.output.type, logged.output.line.strip()
        stamped = _STAMPED.fullmatch(line) if line.endswith("}") else None
        if stamped and kind == "IN":
            inputs.add(stamped[1])
        is_echo = stamped and kind == "OUT" and stamped[1] in inputs
        if line in evidence:
            found.add(line)
        if kind in _CONCLUSION_TYPES and (line in evidence or not is_echo):
            yield logged
    for line in evidence:
        lost = None if line in found else dialect.parse_output(line)
        if lost and lost.type in _CONCLUSION_TYPES:
            yield LoggedOutput(lost, None, False)


def _conclusion(output: Output, dialect: Dialect) -> _Conclusion:
    if output.operation:
        return _Conclusion(output.type, _term_text(output.operation, dialect))
    narsese = output.narsese.strip()
    if sentence := output.sentence:
        term = _term_text(sentence.term, dialect)
    else:
        # Reasoners do derive malformed terms. Such a term stays as printed; the rest can be read.
        parts = _ANY_SENTENCE.fullmatch(narsese)
        sentence = Output(output.type, "", f"{parts[1]}x{parts[3]}").sentence if parts else None
        if not (parts and sentence):
            return _Conclusion(output.type, narsese or output.line.strip())
        term = parts[2]
    frequency, confidence = [*map(float, sentence.truth), None, None][:2]
    return _Conclusion(
        output.type,
        term,
        sentence.punctuation or None,
        standard_tense(sentence.tense) or None,
        frequency,
        confidence,
        float(sentence.offset) if sentence.offset else None,
    )


# A reasoner derives the same few terms again and again.
@lru_cache(maxsize=4096)
def _term_text(term: Term, dialect: Dialect) -> str:
    return canonical_text(dialect.normalise(term))
