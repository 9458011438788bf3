"""BabelNAR's 114 tests against the reference results."""

import csv
import json
import os
import sys
from pathlib import Path

import pytest
from support import SUPPORT, write

from runtally.evaluators.nal.suite.loading import gather_tests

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


@pytest.mark.slow
def test_ona(bench, data, ona):
    check_whole_suite(bench, data, "ona-0.9.2", "ona")


@pytest.mark.parametrize("name", JARS)
def test_live_opennars(bench, data, name):
    checkout = live("RUNTALLY_BABELNAR", "a checkout of the BabelNAR test suite")
    launch = Path(checkout, "config", f"launch_opennars_{JARS[name]}.hjson")
    check_whole_suite(bench, data, name, launch)


def live(variable, what):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name {what}")
    return os.environ[variable]


def check_native_style(bench, data, project, reasoner):
    with (data / "expected" / "native_styles.csv").open(encoding="utf-8") as file:
        rows = [list(row.values()) for row in csv.DictReader(file)]
    found = [
        [
            f"{project}/{r.case.key}.nal",
            str(r.status == "pass").lower(),
            str(sum(met)),
            str(len(met)),
        ]
        for r in bench.cases(bench.run("nal", suite=data / project, reasoner=reasoner))
        for met in [[check["met"] for check in r.detail["checks"]]]
    ]
    # The table was measured on the shell's own spelling, in which no absolute time matches.
    timed = ("opennars/nal7.6.nal", "opennars/nal8.add.nal")
    assert sorted(found) == [
        [name, "true", total, total] if name in timed else [name, passed, met, total]
        for name, _, passed, met, total in rows
        if name.startswith(f"{project}/")
    ]


def test_ona_s_own_tests(bench, data, ona):
    check_native_style(bench, data, "ona", "ona")


def test_live_stock_opennars(bench, data):
    jar = live("RUNTALLY_STOCK_JAR", "a stock OpenNARS 3.0.4 jar")
    check_whole_suite(bench, data, "opennars-3.0.4", jar)
    check_native_style(bench, data, "opennars", jar)


def test_live_pynars(bench, data):
    entry = {"path": live("RUNTALLY_PYNARS", "a checkout of OpenNARS-4")}
    entry["python"] = os.environ.get("RUNTALLY_PYNARS_PYTHON", sys.executable)
    write("runtally.hjson", json.dumps({"reasoners": {"pynars": entry}}))
    suite = data / "babelnar" / "nal" / "single_step"
    run = bench.run("nal", suite=suite, skip="6.[a-z]*", timeout=20)
    assert verdicts(bench.cases(run)) == expected_verdicts(data, "opennars-4")


def replay(capture, dialect):
    command = [sys.executable, str(SUPPORT / "replayed_reasoner.py"), str(capture)]
    config = {"reasoners": {"replay": {"dialect": dialect, "command": command}}}
    write("runtally.hjson", json.dumps(config))


@pytest.mark.parametrize("name", ["1.0", "1.7", "2.13", "4.0", "5.13", "6.17"])
def test_opennars_s_own_tests_on_recorded_output(bench, data, name):
    """The captures were made with budgets, so only the conditions are the file's."""
    capture = data / "transcripts" / "opennars-3.0.4" / f"{name}.txt"
    replay(capture, "opennars-stock")
    inputs = [line[2:] for line in capture.read_text("utf-8").split("\n") if line.startswith("> $")]
    own = (data / "opennars" / f"nal{name}.nal").read_text("utf-8").split("\n")
    write("t.nal", "\n".join([*inputs, *(line for line in own if line.startswith("''output"))]))
    (result,) = bench.cases(bench.run("nal", suite="t.nal"))
    assert (result.status, result.message) == ("pass", "")


@pytest.mark.parametrize(
    ("name", "dialect"),
    [*zip(JARS, JARS, strict=True), ("opennars-3.0.4", "opennars-stock"), ("opennars-4", "pynars")],
)
def test_recorded_reasoners(bench, data, name, dialect):
    captures = (data / "transcripts" / name).glob("[0-9]*.txt")
    results = []
    for capture in captures:
        replay(capture, dialect)
        script = data / "babelnar" / "nal" / "single_step" / f"{capture.stem}.nal"
        results += bench.cases(bench.run("nal", suite=script))
    assert len(results) == 7
    assert [result.message for result in results if result.status == "error"] == []
    assert verdicts(results).items() <= expected_verdicts(data, name).items()


def test_every_shipped_script_parses(bench, data):
    tests = gather_tests([str(data / "babelnar")], bench.context(), keep_going=False)
    assert len(tests) == 122
    assert [test.fault for test in tests if test.fault] == []
