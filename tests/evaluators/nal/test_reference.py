"""BabelNAR's 114 tests against the reference results."""

import csv
import json
import os
import sys
from pathlib import Path

import pytest
from support import SUPPORT, write

from runtally.evaluators.nal.suite import gather_tests

JARS = {"opennars-1.5.8": "158", "opennars-3.0.4": "304", "opennars-3.1.2": "312"}


@pytest.fixture
def data(shared_data):
    return shared_data / "nal"


def table(path):
    with path.open(encoding="utf-8") as file:
        return {row["test"]: row for row in csv.DictReader(file)}


def joined(numbers):
    return ";".join(map(str, numbers or ()))


def verdicts(results):
    return {r.case.key: (str(r.status == "pass").lower(), joined(r.steps)) for r in results}


def expected_verdicts(data, name):
    rows = table(data / "expected" / f"{name}.csv")
    return {test: (row["passed"], row["steps"]) for test, row in rows.items()}


def check_whole_suite(bench, data, name, reasoner):
    listed = table(data / "expected" / "tests.csv")
    suite = [data / "babelnar" / "config" / "test_nal" / f"{test}.hjson" for test in listed]
    results = {r.case.key: r for r in bench.cases(bench.run("nal", suite=suite, reasoner=reasoner))}
    assert len(results) == 114
    assert verdicts(results.values()) == expected_verdicts(data, name)
    assert [r.message for r in results.values() if r.status == "error"] == []
    assert all(results[test].case.group == row["group"] for test, row in listed.items())
    for test, row in table(data / "expected" / "first_seen" / f"{name}.csv").items():
        found = joined(check["first_cycle"] for check in results[test].detail["checks"])
        assert (test, found) == (test, row["first_seen_cycle"])


def test_ona(bench, data, ona):
    check_whole_suite(bench, data, "ona-0.9.2", "ona")


@pytest.mark.parametrize("name", JARS)
def test_live_opennars(bench, data, name):
    checkout = os.environ.get("RUNTALLY_BABELNAR")
    if not checkout:
        pytest.skip("RUNTALLY_BABELNAR does not name a checkout of the BabelNAR test suite")
    launch = Path(checkout, "config", f"launch_opennars_{JARS[name]}.hjson")
    check_whole_suite(bench, data, name, launch)


@pytest.mark.parametrize("name", JARS)
def test_recorded_opennars(bench, data, name):
    captures = (data / "transcripts" / name).glob("[0-9]*.txt")
    results = []
    for capture in captures:
        command = [sys.executable, str(SUPPORT / "replayed_reasoner.py"), str(capture)]
        config = {"reasoners": {"replay": {"dialect": name, "command": command}}}
        write("runtally.hjson", json.dumps(config))
        script = data / "babelnar" / "nal" / "single_step" / f"{capture.stem}.nal"
        results += bench.cases(bench.run("nal", suite=script))
    assert len(results) == 7
    assert [result.message for result in results if result.status == "error"] == []
    assert verdicts(results).items() <= expected_verdicts(data, name).items()


def test_every_shipped_script_parses(bench, data):
    tests = gather_tests([str(data / "babelnar")], bench.context(), keep_going=False)
    assert len(tests) == 122
    assert [test.fault for test in tests if test.fault] == []
