from pathlib import Path

import pytest
from rich.cells import cell_len
from support import GOLD, spelling_files, write
from support.app import drive

pytestmark = pytest.mark.slow


def test_from_an_empty_store_to_a_finished_nal_run(bench, ona):
    async def journey(user):
        await user.sees("No runs yet", "Start a run on your own files")
        assert not bench.path.exists()
        await user.press("j", "enter")
        await user.sees("New run", "runtally run checklist")
        await user.press("enter", *"nal", "enter")
        await user.sees("reasoner")
        await user.press("down", *"gone.nal", "ctrl+r")
        await user.sees("Error:", "does not exist")
        await user.press("ctrl+u", "down", "down", "ctrl+o")
        await user.sees("[ ] 1.5 conversion")
        await user.press("slash", *"1. duction", "enter")
        await user.sees("1.3 induction", without=["conversion"])
        await user.press("space", "j", "space", "enter")
        await user.sees("runtally run nal --only 1.1 1.3")
        await user.press("ctrl+r")
        await user.sees("✓ finished", "pass_rate 2/2 100.00%")
        await user.press("enter")
        await user.sees("1.3 induction ✓ pass 1;1")
        await user.press("enter")
        await user.sees("OUT <copper --> conductor>. %0.90;0.65%", "l Logs")
        await user.press("l")
        await user.sees("stdin", "*volume=100")
        await user.press("l")
        await user.sees("stdout", "Derived:")

    drive(bench, journey)
    assert bench.show(1).options["only"] == ["1.1", "1.3"]


def test_a_job_is_followed_cancelled_and_resumed(bench):
    spelling_files(one={})
    job = 'evaluator: "spelling", gold: "gold.tsv", systems: "one.tsv", hold: "hold"'
    write("runtally.hjson", f"jobs: {{ nightly: {{ {job} }} }}")
    hold = Path(write("hold", ""))

    async def journey(user):
        await user.sees("No runs yet")
        await user.press("n")
        await user.sees("model")
        await user.press("enter", "end", "enter")
        await user.sees("runtally run nightly", without=["model"])
        await user.press("ctrl+r")
        await user.sees("running 2/5", "scores are partial", "c Cancel")
        await user.press("c")
        await user.sees("interrupted 2/5", "r Resume")
        await user.press("escape")
        await user.sees("1 run", "interrupted 2/5")
        hold.unlink()
        await user.press("r")
        await user.sees("finished", "one 100.00%")

    try:
        drive(bench, journey)
    finally:
        hold.unlink(missing_ok=True)
    assert (bench.show("nightly").status, bench.show("nightly").done) == ("finished", 5)


def test_runs_appear_live_and_are_filtered_compared_and_deleted(bench):
    bench.run("spelling", label="before", **spelling_files(one={"c": "sew"}))

    async def journey(user):
        await user.sees("before")
        await user.press("d")
        await user.sees("nothing to compare", "mark them with space")
        await user.press("escape")
        bench.run("spelling", label="after", **spelling_files(one={"a": "appel", "c": "x"}))
        await user.sees("› 1 spelling", "after")
        await user.press("space", "k", "d")
        await user.sees("0 fixed, 1 regressed", "a apple ✓ pass ✗ fail regressed", "fail score")
        await user.press("1")
        await user.sees("1 case ·", "up to level 1", without=["fail score"])
        await user.press("i", "G")
        await user.sees("all 4/5 80.00% 3/5 60.00%")
        await user.press("escape", "enter")
        await user.sees("1:one wrote apple", "2:one wrote appel")
        await user.press("escape", "escape", "slash", *"befo", "enter")
        await user.sees("1 run", without=["after"])
        await user.press("x", "n", "x")
        await user.sees("Delete run 1 for good?")
        await user.press("y")
        await user.sees("No run matches")
        await user.press("escape")
        await user.sees("after")

    drive(bench, journey)
    assert [run.label for run in bench.runs()] == ["after"]


def test_long_lists_are_paged_and_filtered(bench, monkeypatch):
    gold = {f"k{n}": "g word" for n in range(2000)}
    bench.run("spelling", **spelling_files(gold, one={"k1234": "ward"}))
    fetched, read = [], bench.results_at
    monkeypatch.setattr(
        bench, "results_at", lambda *given: fetched.extend(given[1]) or read(*given)
    )

    async def journey(user):
        await user.sees("finished")
        await user.press("enter")
        await user.sees("accuracy", "1999/2000")
        await user.press("m")
        await user.sees("Metrics", "likeness")
        await user.press("j", "enter")
        await user.sees("System likeness")
        await user.do(
            "enter", "2000 cases · worst likeness first", "›k1234 word ▆ 75", "one wrote ward"
        )
        await user.do("o", "in order", "›k0 ")
        await user.do("G", "›k1999")
        await user.do("s", "1 case · not passed", "›k1234 word")

    drive(bench, journey)
    assert len(fetched) < 500


def test_users_text_is_shown_as_it_is_and_wide_text_lines_up(bench):
    nasty = "[b]x[/]\x1b[2J"
    gold = GOLD | {"中文": "fruit 苹果", nasty: "fruit яблоко"}
    bench.run("spelling", label=nasty, **spelling_files(gold, one={}))

    async def journey(user):
        await user.sees("[b]x[/]␛[2J")
        await user.press("enter")
        await user.sees("[Scores]")
        await user.press("enter")
        await user.sees("[b]x[/]␛[2J яблоко", "苹果")
        rows = [row for row in user.text.split("\n") if "✓ pass" in row]
        assert len(rows) == len(gold)
        assert len({cell_len(row[: row.index("✓")]) for row in rows}) == 1
        assert "\x1b" not in user.text

    drive(bench, journey)


def test_help_and_the_palette_offer_the_screens_keys(bench):
    async def journey(user):
        await user.sees("No runs yet")
        await user.press("question_mark")
        await user.sees("n Start a run. new-run")
        await user.do("G", "↓ j Down")
        await user.press("escape", "ctrl+p", *"New")
        await user.sees("Start a run.")
        await user.press("enter")
        await user.sees("New run", "suite")

    drive(bench, journey)
    assert not bench.path.exists()
