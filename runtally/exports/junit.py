"""Runs as JUnit XML, which CI servers show as a list of tests.

A CI server follows a test by its suite, class and name, so none of those holds a run's id.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from runtally.plugin.display import plain
from runtally.records.cases import CaseFilter, Result
from runtally.records.runs import Run
from runtally.store.cases import matching_results
from runtally.store.run_names import RunSelection

_OUTCOMES = {"fail": "failure", "error": "error", "skip": "skipped"}
_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def as_junit(store_path: Path, chosen: Sequence[RunSelection]) -> bytes:
    """Write a test suite for each system, with a test for each case and each limit.

    A run with limits fails here exactly when one of them is broken. Without limits, each failed
    case is a failure. An unfinished run adds an error, so that it is never green.
    """
    root = Element("testsuites", name="runtally")
    seen: Counter[str] = Counter()
    for run, picked in chosen:
        for system in [picked] if picked else run.systems:
            name = f"{run.evaluator} {system}"
            seen[name] += 1
            name += f" ({seen[name]})" if seen[name] > 1 else ""
            _fill_suite(
                SubElement(root, "testsuite", name=_xml_safe(name)), store_path, run, system
            )
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def _fill_suite(suite: Element, store_path: Path, run: Run, system: str) -> None:
    facts = {"basis": run.basis().statement, "coverage": str(run.coverage(system) or "")}
    if any(facts.values()):
        properties = SubElement(suite, "properties")
        for name, value in facts.items():
            if value:
                SubElement(properties, "property", name=name, value=_xml_safe(value))
    limited = [group for group, info in run.layout.groups.items() if info.limit is not None]
    for result in matching_results(store_path, run, CaseFilter([system])):
        groups = result.group_counts or [result.case.group]
        tolerated = bool(limited) and not any((system, g) in run.breaches for g in groups)
        _add_result(suite, result, tolerated=tolerated)
    for group in limited:
        test = _add_test(suite, f"{system}.{group}", "is within its limit")
        if reason := run.breaches.get((system, group)):
            _add_outcome(test, "failure", f"{system} {reason}")
    for warning in run.partial_warnings:
        _add_outcome(_add_test(suite, system, "the run is finished"), "error", warning)
    suite.set("tests", str(len(suite.findall("testcase"))))
    for total, outcome in _TOTALS.items():
        suite.set(total, str(len(suite.findall(f"testcase/{outcome}"))))


def _add_result(suite: Element, result: Result, *, tolerated: bool) -> None:
    case = result.case
    test = _add_test(
        suite, f"{result.system}.{case.group}".rstrip("."), f"{case.key} {case.name}".rstrip()
    )
    test.set("time", f"{result.seconds or 0:.3f}")
    if tolerated and result.status in ("fail", "error"):
        remark = f"{result.status}, which breaks no limit: {result.message}"
        SubElement(test, "system-out").text = _xml_safe(remark)
    elif outcome := _OUTCOMES.get(result.status):
        _add_outcome(test, outcome, result.message or result.status)


def _add_test(suite: Element, classname: str, name: str) -> Element:
    return SubElement(suite, "testcase", classname=_xml_safe(classname), name=_xml_safe(name))


def _add_outcome(test: Element, outcome: str, reason: str) -> None:
    # Jenkins shows the attribute, and GitLab the text.
    SubElement(test, outcome, message=_xml_safe(reason)).text = _xml_safe(reason)


def _xml_safe(text: str) -> str:
    """Replace the characters that XML has no way to write."""
    return re.sub("[\ufffe\uffff]", "\ufffd", plain(text).plain)
