import sqlite3
from contextlib import closing
from unittest import mock

import pytest
from rich.cells import cell_len
from support import wait_until
from support.app import drive
from support.brat import DEMO_RUN, corpus, counts_of, words_in

pytestmark = pytest.mark.slow


async def open_panel(app):
    await app.sees("rover ✓ finished")
    await app.press("enter")
    await app.sees("t Ties")
    await app.press("t")
    await app.sees("F1 against the reference")


def test_decide_edit_undo_quit_reopen_rerun_and_export(bench, monkeypatch):
    monkeypatch.setenv("RUNTALLY_USER", "first")
    bench.run("rover", **DEMO_RUN)

    async def first_sitting(app):
        await open_panel(app)
        await app.sees("8 of 8 ties open", "marche:1", "avenue Victor Hugo", "regles")
        await app.press("m", *"street", "enter", "1")
        await app.sees("✓ LIEU “avenue Victor Hugo”", "7 of 8 ties open", "Côtes-du-Rhône")
        await app.press("n")
        await app.sees("6 of 8 ties open")
        await app.press("u")
        await app.sees("Undone", "7 of 8 ties open", "marche:2")
        await app.press("l")
        await app.sees("4 ORG 5 PROD")
        await app.press("l", *"VIN", "enter")
        await app.sees("Make the new label 'VIN'?")
        await app.press("y")
        await app.sees("✓ VIN “Côtes-du-Rhône”")
        await app.press("1")
        await app.sees("✓ LIEU “musée des Confluences”", "musee:2")
        await app.press("e", "right", "right", "right", "enter")
        await app.sees("✓ PROD “Vingt Mille Lieues sous les mers”")
        await app.press("u", "r", "space")
        await app.sees("deferred 1", "4 of 8 ties open", "Belle Étoile")
        await app.press("q")
        await app.sees("Record a new run")
        await app.press("n")

    async def second_sitting(app):
        await open_panel(app)
        await app.sees("[ties 3]", "deferred 1", "decided 4", "Belle Étoile")
        await app.press("a", "full_stop", "full_stop", "full_stop", "1")
        await app.sees("47-51")
        await app.press("x", "left_square_bracket", "5", "enter")
        await app.sees("✓ PROD “cargo Belle Étoile”")
        await app.press("down", "enter", "n")
        await app.sees("Nothing is left in 'ties'", "Enter goes on to", "1 of 8 ties open")
        await app.press("1", "escape")
        await app.sees("Record a new run")
        await app.press("y")
        await app.sees("Run 2 will have the new scores")

    drive(bench, first_sitting)
    drive(bench, second_sitting)
    wait_until(lambda: bench.show(2).status == "finished")
    rerun = bench.run("rover", **DEMO_RUN)
    assert bench.show(2).metrics == rerun.metrics
    assert counts_of(rerun, "rover", "ties") == [1, 8]
    report = bench.export(rerun, format="brat", out="out")
    assert (report["decisions"], report["ties"]["open"]) == (7, 1)
    assert words_in("out/marche.ann")[2:5] == [
        *("LIEU avenue Victor Hugo", "LIEU Vaucluse", "VIN Côtes-du-Rhône")
    ]
    assert "PROD Vingt Mille Lieues sous les mers" in words_in("out/musee.ann")
    assert words_in("out/port.ann")[1:6] == [
        *("PROD cargo Belle Étoile", "LIEU Saint-Nazaire", "LIEU Cherbourg", "DATE 12 mars"),
        "LIEU golfe de Gascogne",
    ]
    (made,) = bench.ties(rerun, queue="decided")[0]["decisions"]
    assert (made["by"], made["note"]) == ("first", "street")


def test_readings_line_up_under_wide_text_and_blind_mode_hides_the_systems(bench):
    text = "[red]我们\x1b[2J去了北京大学🎉和上海。\n"
    bench.run("rover", **corpus(text, alpha=["ORG 北京大学"], beta=["LOC 北京", "[b]X 大学🎉"]))

    async def journey(app):
        await open_panel(app)
        await app.sees("[red]我们␛[2J", "LOC + [b]X", "alpha")
        rows = app.text.split("\n")
        top = next(number for number, row in enumerate(rows) if "北京" in row)
        column = cell_len(rows[top].split("北京")[0])
        assert [row[column : column + 10] for row in rows[top + 1 : top + 3]] == [
            *("└──┘└────┘", "└──────┘  ")
        ]
        await app.press("b")
        await app.sees("blind", "system 1", without=["alpha", "beta"])

    drive(bench, journey)


def test_another_person_s_decision_arrives_and_a_conflict_is_settled(bench):
    text = "From Paris to New York.\n"
    run = bench.run(
        "rover", **corpus(text, a=["PER Paris", "LOC New"], b=["LOC Paris", "LOC York"])
    )

    async def journey(app):
        await open_panel(app)
        bench.decide(run, [bench.ties(run)[0] | {"choose": 1, "note": "the city"}], by="other")
        await app.sees("other is deciding here too", "LOC “Paris” the city")
        await app.press("2")
        await app.sees("Someone else decided “Paris” otherwise", "conflicts 1", "[ties 2]")
        await app.press("shift+tab")
        await app.sees("These decisions differ", "3 of 3 ties open")
        await app.press("2")
        await app.sees("2 of 3 ties open", "Nothing is left in 'conflicts'")
        await app.press("slash", *"york", "enter")
        await app.sees("[ties 1]", "/york")
        await app.press("e", "left_square_bracket")
        await app.sees("This replaces (o keeps): LOC “New”")
        await app.press("enter")
        await app.sees("0 of 3 ties open")

    drive(bench, journey)
    bench.export(run, format="brat", out="out")
    assert words_in("out/doc.ann") == ["PER Paris", "LOC New York"]


def test_a_decision_that_cannot_be_saved_is_not_shown_as_made(bench):
    bench.run("rover", **DEMO_RUN)
    with closing(sqlite3.connect(bench.path)) as connection:
        connection.execute(
            "CREATE TRIGGER full BEFORE INSERT ON decisions BEGIN SELECT raise(FAIL, 'full'); END"
        )

    async def journey(app):
        await open_panel(app)
        await app.press("1")
        await app.sees("Not saved: full", "8 of 8 ties open", "marche:1")

    drive(bench, journey)


def test_a_decision_is_copied_to_the_places_that_stay_ticked_and_undone_at_once(bench):
    text = "Oslo is far. Rome won. To Rome. In Rome. ROME\n"
    places = ["0 4", "13 17", "26 30", "35 39", "41 45"]
    run = bench.run(
        "rover", **corpus(text, a=[f"LOC {p}" for p in places], b=[f"ORG {p}" for p in places])
    )

    async def journey(app):
        await open_panel(app)
        await app.sees("A tie. LOC “Oslo” scores 0.50", "may change the ranking by agreement")
        await app.press("tab")
        await app.sees("[priority 5]", "disputed in 3 other places")
        await app.press("down", "i")
        await app.sees("Same string ORG “Rome”", "2 of 3 other places ticked", "[ ] ≠", "In Rome")
        await app.press("space", "enter")
        await app.sees("✓ ORG “Rome”, here and in 1 other place", "[priority 3]")
        assert [region["start"] for region in bench.ties(run, queue="decided")] == [13, 35]
        await app.press("u")
        await app.sees("Undone in 2 places", "[priority 5]")

    drive(bench, journey)


def test_each_decision_in_a_conflict_has_a_key(bench):
    run = bench.run("rover", **corpus("From Paris.\n", a=["PER Paris"], b=["LOC Paris"]))
    (region,) = bench.ties(run)
    for name, label in (("ann", "CITY"), ("bob", "TOWN")):
        bench.decide(run, [region | {"spans": [{"label": label, "start": 5, "end": 10}]}], by=name)

    async def journey(app):
        await open_panel(app)
        await app.sees("CITY decided by ann", "[4] └───┘ TOWN decided by bob")
        await app.press("4")
        await app.sees("✓ TOWN “Paris”", "0 of 1 ties open")

    drive(bench, journey)


def test_scores_show_coverage_and_what_they_rest_on_until_a_decision_is_counted(bench):
    corpus("Oslo.\n", "one", ann=["LOC Oslo"], bob=["PER Oslo"])
    inputs = corpus("Bergen.\n", "two", ann=["LOC Bergen"], cyd=["LOC Bergen"])
    bench.run("rover", **inputs | {"systems": ["ann", "bob", "cyd"]}, missing="partial")

    async def journey(app):
        shown = ("Coverage", "1 of 2 texts", "agreement with the pooled vote", "1 of 1 tie")
        await app.sees(*shown)
        await app.do("enter", "[Scores]", *shown)
        await app.do("t", "F1 against the reference")
        await app.do("1 escape", "Record a new run")
        await app.do("n", "[Scores]", "1 decision made")

    drive(bench, journey)


def test_quitting_after_a_rescore_names_the_new_run_on_the_terminal(bench):
    bench.run("rover", **corpus("From Paris.\n", a=["PER Paris"], b=["LOC Paris"]))

    async def journey(app):
        await open_panel(app)
        await app.do("1 q", "Record a new run")
        with mock.patch.object(app.app, "exit") as leave:
            await app.press("y")
            await app.until(lambda: leave.called)
        assert "'runtally show 2'" in leave.call_args.kwargs["message"]

    drive(bench, journey)
    wait_until(lambda: bench.show(2).status == "finished")
