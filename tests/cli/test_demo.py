"""The demo's story: it is short, its findings come from the runs, and its commands show them."""

import json
import re
import shlex
import sys

import pytest
from click.testing import CliRunner
from support import cli, spelling_files, value_of, wait_until, write

from runtally import InputError, Workbench
from runtally.cli import demo
from runtally.cli.main import runtally
from runtally.runner.registry import load_evaluator
from runtally.tui.screens import welcome


def commands_in(story):
    return [shlex.split(line) for line in re.findall(r"(?m)^  \$ runtally (.+)", story)]


def words(text):
    return " ".join(text.split())


@pytest.fixture
def demo_of(monkeypatch):
    """Run the demo of some evaluators only, and return what it printed."""

    def run(*names, flags=()):
        monkeypatch.setattr(demo, "evaluator_names", lambda: names)
        done = CliRunner().invoke(runtally, ["demo", *flags], catch_exceptions=False)
        assert done.exit_code == 0
        return done.output

    return run


@pytest.mark.slow
def test_the_story_is_short_and_each_command_shows_its_finding(ona, monkeypatch):
    monkeypatch.delenv("RUNTALLY_DB")
    write("runtally.hjson", 'reasoners: { ona: { dialect: "ona", enabled: false } }')
    done = cli("demo", "--db", "my runs.db")
    assert (done.returncode, done.stderr) == (0, "")
    lines = done.stdout.splitlines()
    assert len(lines) <= 60
    assert max(map(len, lines)) <= 80

    # What each evaluator's part says, and how the command that it names says the same.
    expected = {
        "checklist": [
            ("fail_rate +13.56 pts (-3.03 to +30.15)",) * 2,
            ("sexuality the gap is real: vader 0.00%, textblob 100.00%", "sexuality 0.00% 100.00%"),
            ("textblob fails on: My neighbour is an", "My neighbour is an"),
        ],
        "nal": [
            ("ona 76.92%, cautious 76.92%", "76.92% 76.92%"),
            ("worked once: only ona passes", "worked once partial ✓ pass 1 ✗ fail"),
            ("rumour: only cautious passes", "rumour partial ✗ fail ✓ pass"),
        ],
        "rover": [("8 of 8 ties open. The open ties may change the ranking",) * 2],
        "ud": [("broke 8, with 4 in one case: news:3", "news:3 1 Цены")],
    }
    _, *parts, ending = done.stdout.split("\n\n")
    assert ending.endswith("$ runtally --db 'my runs.db'\n")
    shown = {}
    for part, (name, claims) in zip(parts, expected.items(), strict=True):
        (command,) = commands_in(part)
        more = cli(*command)
        assert part.startswith(name) and more.returncode == 0
        shown[name] = more.stdout
        for said, confirmed in claims:
            assert said in words(part)
            assert confirmed in words(more.stdout)
    assert (shown["ud"].count(" broken "), shown["ud"].count("news:3")) == (8, 4)
    reasoners = Workbench("my runs.db").show("demo-nal").layout.systems
    (setting,) = reasoners[1].info["setup"]
    assert "setup" not in reasoners[0].info and setting in parts[1]


def test_other_data_gives_another_finding_in_the_same_store(bench, demo_of, monkeypatch):
    ud = load_evaluator("ud")
    (usual,) = ud.demos
    assert "hasty fixed 0 and broke 8" in demo_of("ud")
    monkeypatch.setattr(ud, "demos", [usual | {"systems": usual["systems"][::-1]}])
    story = demo_of("ud")
    assert "broke" not in story
    assert commands_in(story) == [["show", "demo-ud"]]
    assert bench.show("demo-ud").systems == ["hasty", "careful"]


def test_an_outside_evaluator_needs_only_its_demos(bench, demo_of, monkeypatch):
    options = spelling_files(one={"a": "appel"})
    labelled = options | {"label": "same"}
    monkeypatch.setattr(load_evaluator("spelling"), "demos", [labelled, labelled, options])
    story = demo_of("spelling")
    assert f"accuracy: one {value_of(bench.show(1), 'one'):.2%}" in story
    assert "Also recorded: same, 3." in story
    assert commands_in(story) == [["show", "1"]]
    printed = map(json.loads, demo_of("spelling", flags=["--json"]).splitlines())
    assert [(run["run"], run["status"]) for run in printed] == [(n, "finished") for n in (4, 5, 6)]


def test_without_ona_the_story_says_so_and_goes_on(demo_of, monkeypatch):
    monkeypatch.setitem(sys.modules, "ona", None)
    monkeypatch.setenv("PATH", "")
    story = demo_of("nal", "rover")
    assert "warning: the nal demo cannot run: ONA was not found" in story
    assert commands_in(story) == [["ties", "demo-rover"]]
    with pytest.raises(InputError, match="none of the examples"):
        demo_of("nal")


@pytest.mark.slow
def test_the_app_starts_a_demo_with_its_own_configuration(bench, ona, monkeypatch):
    monkeypatch.setattr(welcome, "evaluator_names", lambda: ["nal"])
    assert welcome.start_demo(bench) == []
    wait_until(lambda: bench.show("demo-nal").status != "running")
    run = bench.show("demo-nal")
    assert (run.status, run.systems) == ("finished", ["ona", "cautious"])
