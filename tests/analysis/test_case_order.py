"""Cases in the order of how bad they are, or of how far one system lies behind another."""

import json

import pytest
from support import cli, spelling_files
from support.brat import DEMO_RUN

from runtally.records.errors import InputError
from runtally.runner.registry import load_evaluator


def grades(run, results):
    """Each case's main metric by system, worked out in Python. No entity at all counts as 1."""
    found = {}
    for result in results:
        value = run.layout.main_metric.value(
            dict(zip(run.layout.counts, result.counts, strict=True))
        )
        found.setdefault(result.case.key, {})[result.system] = 1 if value is None else value
    return found


@pytest.mark.parametrize(
    ("evaluator", "one", "other"), [("ud", "careful", "hasty"), ("rover", "neuronal", "lexique")]
)
def test_the_orders_follow_the_metric_on_each_case(bench, evaluator, one, other):
    run = bench.run(
        evaluator, **(DEMO_RUN if evaluator == "rover" else load_evaluator("ud").demos[0])
    )
    known = grades(run, bench.cases(run))
    gaps = {key: round(own[one] - own[other], 9) for key, own in known.items()}
    assert len(set(gaps.values())) > 2

    severities = [result.severity or 0 for result in bench.cases(f"1:{other}", worst_first=True)]
    assert len(set(severities)) > 2 and severities == sorted(severities, reverse=True)
    losing = grades(run, bench.cases(f"1:{one}", loses_to=other))
    assert [gaps[key] for key in losing] == sorted(gaps.values())

    diff = bench.diff(f"1:{other}", f"1:{one}")
    for first, sign in (("losses", -1), ("gains", 1)):
        diff.select(2, first=first)
        sizes = [max(sign * gaps[difference.case], 0) for difference in diff.differences()]
        assert sizes == sorted(sizes, reverse=True)
    assert len(set(sizes)) > 2


def test_without_severities_the_main_metric_puts_the_worst_first(bench):
    bench.run("spelling", **spelling_files(one={"b": "!skip", "d": "x", "e": "!absent"}))
    assert [result.case.key for result in bench.cases(1, worst_first=True)][:3] == ["b", "d", "e"]
    bench.run("spelling", **spelling_files(one={"d": "x"}, two={"b": "x"}))
    assert [result.case.key for result in bench.cases("2:one", worst_first=True)] == [*"dabce"]


def test_the_command_lists_both_systems_and_needs_both_named(bench):
    bench.run("ud", **load_evaluator("ud").demos[0])
    printed = cli("cases", "1:hasty", "--loses-to", "careful", "--limit", 2, "--json").stdout
    worst = next(bench.cases("1:hasty", loses_to="careful")).case.key
    rows = [(row["case"], row["system"]) for row in map(json.loads, printed.splitlines())]
    assert rows == [(worst, "careful"), (worst, "hasty")]
    with pytest.raises(InputError, match="which system loses"):
        bench.cases(1, loses_to="careful")
    with pytest.raises(InputError, match="Did you mean 'careful'"):
        bench.cases("1:hasty", loses_to="carful")
