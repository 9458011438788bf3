"""Trends, significance, SQL and editing, by their keys."""

from pathlib import Path

import pytest
from rich.text import Text
from support import spelling_files
from support.app import drive

from runtally.tui.widgets.fitting import shortened
from runtally.tui.widgets.sorting import sort_key


@pytest.fixture
def history(bench):
    gold = {f"k{n}": f"{'neg' if n < 12 else 'rest'} word" for n in range(60)}
    for wrong in ([], [*range(10), 50]):
        bench.run("spelling", **spelling_files(gold, one={f"k{n}": "x" for n in wrong}))
    return bench


def test_from_a_drop_in_the_trend_to_the_case_that_began_to_fail(history):
    async def journey(app):
        await app.sees("2 runs")
        await app.press("t")
        await app.sees("accuracy spelling", "▼ worse, p <0.001", "[2]")
        await app.press("d")
        await app.sees("worse, beyond chance", "neg holds -16.67 of the -18.33 pts", "11 cases")
        await app.press("w")
        await app.sees("neg -16.67 100.00% 16.67% 12")
        await app.press("enter")
        await app.sees("10 cases in neg")
        await app.press("m")
        await app.sees("in rest 100.00% 97.92% -2.08")
        await app.press("escape", "escape")
        await app.sees("11 cases", "1:one wrote word")
        await app.press("enter")
        await app.sees("1:one wrote word", "2:one wrote x", "h History")
        await app.press("h")
        await app.sees("failing since run 2")

    drive(history, journey)


def test_sql_shows_rows_and_errors(history):
    async def journey(app):
        await app.sees("2 runs")
        await app.press("s")
        await app.sees("F2 runs an example")
        await app.press(*"FROM nil", "enter")
        await app.sees("Error: the query failed")
        await app.press("f2", "f2")
        await app.sees("3 rows", "2 one fail 11")

    drive(history, journey)


def test_sql_lists_every_view_on_a_small_screen(bench):
    async def journey(app):
        await app.press("s")
        await app.sees("F2 runs an example", "runs run, evaluator", without=["spurious_relations"])
        await app.press("tab", "end")
        await app.sees("spurious_relations")
        await app.press("tab", *"SELECT 7", "enter")
        await app.sees("1 row", without=["spurious_relations"])
        await app.press("ctrl+u", "enter")
        await app.sees("F2 runs an example", "run, system, key", without=["1 row"])

    drive(bench, journey, size=(80, 16))


def test_runs_are_sorted_copied_edited_ranked_and_exported(history):
    async def journey(app):
        await app.sees("2 runs", "› 2")
        await app.press(">")
        await app.sees("↑Run", "› 1")
        await app.press("y", "e", *"first", "enter")
        assert app.app.clipboard.startswith("1\tspelling")
        await app.sees("first one 100.00%")
        await app.press("B")
        await app.sees("(baseline) first", "› 1")
        await app.press("X", *"a.html", "enter")
        await app.until(Path("a.html").exists)
        await app.press("space", "b")
        await app.sees("1 first 100.00*", "2 one 81.67")

    drive(history, journey)
    assert history.show("baseline").label == "first"


def test_seeds_are_compared_together_or_singly_and_epochs_make_a_curve(bench):
    gold = {f"k{n}": "g word" for n in range(60)}
    wrong = {"epoch1-seed1": 30, "epoch1-seed2": 34, "epoch2-seed1": 3, "epoch2-seed2": 5}
    systems = {name: {f"k{n}": "x" for n in range(count)} for name, count in wrong.items()}
    bench.run("spelling", **spelling_files(gold, **systems))

    async def journey(app):
        await app.sees("1 run")
        await app.press("u")
        await app.sees("● epoch*", "46.67% ± 4.71%")
        await app.press("escape", "d")
        await app.sees("epoch1 → epoch2: accuracy +46.67", "2 seeds a side", "System epoch1 epoch2")
        await app.press("o", *"likeness", "enter")
        await app.sees("epoch1 → epoch2: likeness")
        await app.press("u", *"nothing", "enter")
        await app.sees("no case has the tag 'nothing'")
        await app.press("s")
        await app.sees("epoch1-seed1 → epoch1-seed2: likeness")

    drive(bench, journey, size=(160, 30))


def test_cells_sort_by_what_they_show():
    for ordered in (
        ["9/90 10.00%", "1/2 50.00%", "n/a"],
        ["900 ms", "1.20 s"],
        ["-3.00", "+0.50", "+12.00"],
        ["NAL-2", "NAL-10"],
    ):
        assert sorted([*ordered[1:], ordered[0]], key=sort_key) == ordered


@pytest.mark.parametrize(
    ("width", "shown"), [(21, "best 55.22% of twenty"), (18, "best 55.22% of tw…"), (9, "best…")]
)
def test_a_text_is_cut_anywhere_but_in_a_figure(width, shown):
    assert shortened(Text("best 55.22% of twenty"), width).plain == shown
