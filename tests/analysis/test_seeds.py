"""Seeds of one configuration, in diffs, tables, trends and curves."""

import csv
import json
import random
import statistics
from itertools import combinations
from pathlib import Path

import pytest
from support import cli, write_rows

from runtally import InputError
from runtally.records.seeds import split_seed

GOLD = {f"k{n}": "g word" for n in range(200)}


def run(bench, mistakes, **options):
    """Each system, by its name, is given as its number of mistakes. They fall at random."""
    systems = []
    for name, count in mistakes.items():
        wrong = random.Random(f"{name} {count}").sample(list(GOLD), count)
        answers = dict.fromkeys(GOLD, "word") | dict.fromkeys(wrong, "x")
        systems.append(write_rows(f"{name}.tsv", answers))
    return bench.run("spelling", gold=write_rows("gold.tsv", GOLD), systems=systems, **options)


def seeds(name, *mistakes):
    return {f"{name}/seed{number}": count for number, count in enumerate(mistakes, 1)}


@pytest.mark.parametrize(
    ("name", "usual", "loose"),
    [
        ("base/seed3", ("base", 3), ("base", 3)),
        ("lr0.1_seed=12/pred", ("lr0.1/pred", 12), ("lr0.1/pred", 12)),
        ("seed-7/base", ("base", 7), ("base", 7)),
        ("base-s3", ("base-s3", None), ("base", 3)),
        ("base_run3", ("base_run3", None), ("base", 3)),
        ("linseed3", ("linseed3", None), ("linseed3", None)),
        ("seed3b", ("seed3b", None), ("seed3b", None)),
    ],
)
def test_which_names_hold_a_seed(name, usual, loose):
    assert [split_seed(name, how) for how in (None, True, False)] == [usual, loose, (name, None)]


def test_a_lucky_seed_is_no_better_method(bench):
    run(bench, seeds("base", 20, 70, 45) | seeds("same", 60, 25, 35) | seeds("poor", 120, 135, 125))
    found = json.loads(cli("diff", 1, "--metric", "accuracy", "--json").stdout)
    overall = [m for m in found["metrics"] if m["group"] == "all"]
    assert [(m["base"], m["system"], m["test"], m["verdict"]) for m in overall] == [
        ("base", "same", "seeds", None),
        ("base", "poor", "seeds", "worse"),
    ]
    assert (overall[0]["before"], overall[0]["after"]) == pytest.approx((0.775, 0.8))
    assert "over 3 seeds a side and 200 cases" in cli("diff", "1:base", "1:poor").stdout
    assert bench.diff("1:base/seed1", "1:same/seed1").pairs[0].overall.verdict == "worse"
    assert len(bench.diff(1, seeds=False).pairs) == 8


def test_two_seeds_of_one_configuration_get_no_verdict(bench):
    run(bench, seeds("base", 20, 70))
    done = cli("diff", 1, "--fail-on-significant-drop")
    assert (done.returncode, "are seeds of one configuration" in done.stdout) == (0, True)
    assert "worse" not in done.stdout
    assert (
        "worse, beyond chance (p < 0.001), for these two outputs"
        in cli("diff", 1, "--no-seeds").stdout
    )


def test_runs_are_compared_configuration_by_configuration(bench):
    run(bench, seeds("a", 20, 70, 45) | seeds("b", 20, 25, 22))
    run(bench, seeds("b", 90, 95, 97) | seeds("a", 60, 70))
    diff = bench.diff(1, 2)
    assert [(p.label, p.overall.verdict) for p in diff.pairs] == [
        ("1:a → 2:a", None),
        ("1:b → 2:b", "worse"),
    ]
    assert [(m.base.system, m.other.system) for m in diff.pairs[0].matches][1] == ("a/seed2",) * 2
    assert diff.pairs[0].matches[1].summary.same == 200
    assert diff.gaps() == ["run 2 lacks the system a/seed3 of run 1"]
    drops = {point.system for point in bench.trend("accuracy").points if point.significant_drop}
    assert drops == {"b/seed1", "b/seed2", "b/seed3"}


def test_seeds_may_be_runs_with_labels(bench):
    for label, count in (seeds("base", 20, 30, 25) | seeds("new", 90, 99, 95)).items():
        run(bench, {"model": count}, label=label)
    diff = bench.diff(*range(1, 7))
    assert ([(p.label, p.overall.verdict) for p in diff.pairs], diff.gaps()) == (
        [("base → new", "worse")],
        [],
    )
    assert [(row.label, row.seeds) for row in bench.table(*range(1, 7)).standings] == [
        ("base", 3),
        ("new", 3),
    ]


def test_a_table_gives_mean_and_deviation_in_every_format(bench):
    run(bench, seeds("base", 20, 70, 45) | {"old-s1": 100, "old-s2": 110})
    base, *rest = bench.table(1).standings
    assert (base.system, base.seeds, base.value, base.sd) == (
        "base",
        3,
        pytest.approx(0.775),
        pytest.approx(0.125),
    )
    assert [(row.system, row.seeds, row.sd) for row in rest] == [
        ("old-s1", 1, None),
        ("old-s2", 1, None),
    ]
    assert [row.seeds for row in bench.table(1, seeds=True).standings] == [3, 2]
    assert len(bench.table(1, seeds=False).standings) == 5
    shown = {
        "text": "77.50 ± 12.50*",
        "markdown": "**77.50** ± 12.50",
        "latex": r"\textbf{77.50} $\pm$ 12.50",
    }
    for form, figure in shown.items():
        assert figure in cli("table", 1, "--format", form).stdout
    row = next(csv.DictReader(cli("table", 1, "--format", "csv").stdout.splitlines()))
    assert (row["System"], row["seeds"], float(row["sd"])) == ("base", "3", pytest.approx(0.125))
    bench.export(1, format="html", out="a.html")
    assert "77.50 ± 12.50" in Path("a.html").read_text()


def test_a_curve_follows_the_number_that_varies(bench):
    run(bench, {"v2-epoch10": 20, "v2-epoch2": 60, "rules": 5} | seeds("v2-epoch1", 100, 80))
    found = json.loads(cli("curve", 1, "--json").stdout)
    assert [(p["system"], p["x"], p["value"]) for p in found["points"]] == [
        ("v2-epoch1", 1, pytest.approx(0.55)),
        ("v2-epoch2", 2, 0.7),
        ("v2-epoch10", 10, 0.9),
    ]
    assert found["warnings"] == ["left out, having no number that varies: rules"]
    assert "55.00% ± 7.07%" in cli("curve", 1).stdout
    run(bench, {"a-lr3e-5": 1, "a-lr0.01": 2, "b-500k": 3, "b-1.5M": 4})
    points = [(p.series, p.x) for p in bench.curve(2).points]
    assert points == [("a-lr*", 3e-5), ("a-lr*", 0.01), ("b-*", 500_000), ("b-*", 1_500_000)]
    run(bench, seeds("base", 1, 2))
    with pytest.raises(InputError, match="no two of these systems differ in a number"):
        bench.curve(3)
    assert [point.x for point in bench.curve(3, seeds=False).points] == [1, 2]


def test_a_paper_s_experiments(bench, shared_data):
    folder = shared_data / "ud" / "experiments"
    expected = json.loads((folder / "expected.json").read_text())
    gold = next(folder.glob("treebank/*/*-test.conllu.gz"))
    for pattern in ("exp/*/seed*", "ckpt/*"):
        assert cli("run", "ud", "--gold", gold, *sorted(folder.glob(pattern))).returncode == 0
    rows = {row.system: row for row in bench.table(1).standings}
    for name, own in expected["configurations"].items():
        assert (rows[name].value, rows[name].sd) == pytest.approx(
            (own["mean"], own["sd"]), abs=1e-6
        )
        assert rows[name].sd == pytest.approx(statistics.stdev(own["LAS"]), abs=1e-6)
    verdicts = {pair.label: pair.overall.verdict for pair in bench.diff(1, metrics="LAS").pairs}
    assert verdicts == {"base → swap": "better", "base → wide": None}
    for one, other in list(combinations(range(1, 6), 2))[:2]:
        assert (
            not bench.diff(f"1:base/seed{one}", f"1:base/seed{other}", metrics="LAS")
            .pairs[0]
            .overall.verdict
        )
    curve = {str(point.x): point.value for point in bench.curve(2).points}
    assert curve == pytest.approx(expected["checkpoints"], abs=1e-6)


def test_runs_that_are_seeds_are_not_ranked_against_each_other(bench):
    for label, count in (seeds("base", 20, 90) | {"base/seed3": 30}).items():
        run(bench, {"model": count}, label=label)
    assert bench.diff(1, 2).pairs[0].overall.verdict is None
    assert not any(point.significant_drop for point in bench.trend("accuracy").points)
    (reason,) = bench.diff(1, 2).gate_failures(significant=True)
    assert "one seed a side cannot tell" in reason
    assert bench.diff(2, 1).gate_failures(significant=True) == []
    run(bench, {"model": 25}, label="base/seed3")
    assert "a seed of base occurs twice" in bench.table(1, 2, 3, 4).warnings[-1]


def test_seeds_of_runs_with_different_labels_stay_apart(bench):
    run(bench, {"m/seed1": 10, "m/seed2": 12}, label="ours")
    run(bench, {"m/seed3": 50, "m/seed4": 52}, label="theirs")
    assert [(row.label, row.seeds) for row in bench.table(1, 2).standings] == [
        ("ours", 2),
        ("theirs", 2),
    ]
    assert len(bench.trend("accuracy", systems="m").points) == 4
