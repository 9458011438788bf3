import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import asdict

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import GOLD, spelling_files

from runtally import InputError


def changes(diff):
    return {difference.case: difference.change for difference in diff.differences()}


def overall(diff, name="accuracy"):
    return next(d for d in diff.pairs[0].deltas if (d.name, d.group) == (name, "all"))


def test_one_run_compares_its_systems_level_by_level(bench):
    one = {"a": "appel", "c": "sew", "d": "!error"}
    bench.run("spelling", **spelling_files(one=one, two={"b": "pier", "c": "x", "d": "x"}))
    diff = bench.diff(1)
    assert changes(diff) == {"a": "partial", "b": "partial", "c": "score", "d": "status"}
    assert changes(bench.diff(1, level=1)).keys() == {"a", "b"}
    assert (diff.summary.fixed, diff.summary.regressed, diff.summary.changed) == (1, 1, 2)
    diff.select(2, "TOOL score")
    assert changes(diff) == {"c": "score"}


def test_runs_are_paired_by_system_name(bench):
    bench.run("spelling", **spelling_files(one={}, two={"a": "x"}, old={}))
    bench.run("spelling", **spelling_files(two={}, one={"b": "x", "c": "x"}))
    diff = bench.diff(1, 2)
    found = [
        (p.base.label, p.other.label, p.summary.fixed, p.summary.regressed) for p in diff.pairs
    ]
    assert found == [("1:one", "2:one", 0, 2), ("1:two", "2:two", 1, 0)]
    assert diff.warnings == ["left out, since no other run has a system of that name: 1:old"]
    assert changes(bench.diff("1:two", "2:one")) == {
        "a": "fixed",
        "b": "regressed",
        "c": "regressed",
    }


def test_what_cannot_be_compared_is_refused(bench):
    bench.run("spelling", **spelling_files(one={}))
    bench.run("spelling", **spelling_files(two={}, three={}))
    with pytest.raises(InputError, match="nothing to compare"):
        bench.diff(1)
    with pytest.raises(InputError, match="no system name in common"):
        bench.diff(1, 2)


def test_a_changed_case_is_no_regression_and_stays_out_of_the_delta(bench):
    bench.run("spelling", **spelling_files(one={"c": "x"}))
    gold = {key: line for key, line in GOLD.items() if key != "e"}
    bench.run(
        "spelling", **spelling_files(gold | {"a": "fruit plum", "f": "tool file"}, one={"a": "x"})
    )
    diff = bench.diff(1, 2)
    assert changes(diff) == {"a": "edited", "c": "fixed", "e": "removed", "f": "added"}
    assert (overall(diff).before, overall(diff).after) == (2 / 3, 1)
    assert "different signatures: gold (" in diff.warnings[0]
    assert "share 3 of 6 cases" in diff.warnings[1]


def test_a_missing_input_leaves_the_groups_that_both_have_and_fails_the_gate(bench):
    bench.run("spelling", **spelling_files(one={"a": "x", "b": "x", "c": "x"}))
    bench.run("spelling", **spelling_files(one={"a": "!absent", "b": "!absent"}))
    diff = bench.diff(1, 2)
    assert {delta.group for delta in diff.pairs[0].deltas} == {"tool", "all"}
    assert overall(diff).delta == pytest.approx(1 / 3)
    assert diff.summary.regressed == 0
    assert diff.gate_failures() == ["2:one has no value for accuracy, likeness"]


def test_a_system_that_was_dead_both_times_fails_the_gate(bench):
    files = spelling_files(one=dict.fromkeys(GOLD, "!error"))
    diff = bench.diff(bench.run("spelling", **files), bench.run("spelling", **files))
    assert diff.gate_failures() == ["2:one answered no case"]


GENERATED_RUNS = st.dictionaries(
    st.integers(0, 15).map(lambda n: f'k"{n},\\ж'),
    st.tuples(
        st.sampled_from(["g", "h", "g", "h", "g+h"]),
        st.sampled_from(["word", "word", "ward", "!error", "!skip"]),
    ),
    min_size=1,
)


@settings(
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(GENERATED_RUNS, GENERATED_RUNS)
def test_counts_and_deltas_equal_a_plain_recount(bench, first, second):
    runs = []
    for cases in (first, second):
        gold = {key: f"{group} word" for key, (group, _) in cases.items()}
        answers = {key: answer for key, (_, answer) in cases.items()}
        runs.append(bench.run("spelling", **spelling_files(gold, one=answers)))
    old, new = ({result.case.key: result for result in bench.cases(run)} for run in runs)
    shared = old.keys() & new.keys()
    moves = Counter((old[key].status, new[key].status) for key in shared)
    diff = bench.diff(*runs)
    expected = {
        "fixed": moves["fail", "pass"] + moves["error", "pass"],
        "regressed": moves["pass", "fail"] + moves["pass", "error"],
        "added": len(new.keys() - shared),
        "removed": len(old.keys() - shared),
    }
    assert expected.items() <= asdict(diff.summary).items()
    assert sum(asdict(diff.summary).values()) == len(old | new)
    assert Counter(expected) <= Counter(changes(diff).values())
    gained = sum(new[key].counts[0] - old[key].counts[0] for key in shared)
    assert overall(diff).delta == (pytest.approx(gained / len(shared)) if shared else None)


def test_steps_come_before_time_and_time_must_leave_the_noise(bench):
    bench.run("spelling", **spelling_files(one={}, two={}))
    measured = {0: ("[2]", 9.0), 10: ("[1]", 3.0), 20: ("[1]", 1.4), 30: ("[1]", 0.004)}
    with closing(sqlite3.connect(bench.path)) as connection, connection:
        connection.execute(
            "UPDATE results SET steps = '[1]', seconds = iif(position = 30, 0.001, 1)"
        )
        connection.executemany(
            "UPDATE results SET steps = ?, seconds = ? WHERE system = 1 AND position = ?",
            [(*values, position) for position, values in measured.items()],
        )
    diff = bench.diff(1, level=3)
    assert [(d.case, d.level, d.time_ratio) for d in diff.differences()] == [
        ("a", 2, None),
        ("b", 3, 3.0),
    ]
    assert [effort.steps for effort in diff.efforts.values()] == [5, 6]
