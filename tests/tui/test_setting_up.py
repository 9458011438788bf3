"""The first screen, the form, and what a user sets once."""

import shlex

import pytest
from support import cli, spelling_files, write
from support.app import drive

from runtally.plugin.options import Option
from runtally.records.errors import InputError
from runtally.runner.registry import load_evaluator
from runtally.runner.request import run_options
from runtally.tui.screens import welcome
from runtally.tui.settings import action_names, read_keymap
from runtally.tui.widgets.path_input import PathSuggester
from runtally.views.commands import run_command


@pytest.mark.slow
def test_an_empty_store_offers_the_demo(bench, monkeypatch):
    monkeypatch.setattr(welcome, "evaluator_names", lambda: ["ud"])

    async def journey(user):
        await user.sees("›Try the demo", "runtally demo", without=["d Diff"])
        await user.do("enter", "demo-ud", "1 careful 98.39%", "d Diff", patience=120)

    drive(bench, journey)
    assert len(bench.runs()) == len(load_evaluator("ud").demos)


@pytest.mark.slow
def test_the_form_completes_paths_folds_the_rest_and_shows_its_command(bench):
    spelling_files(**{"my one": {"a": "APPLE"}, "my two": {}})

    async def journey(user):
        await user.sees("No runs yet")
        await user.do("n", "runtally run checklist")
        await user.do(
            "enter s p e l l enter", "runtally run spelling", "5 more options", without=["hold"]
        )
        await user.do("down m tab", "my one.tsv my two.tsv")
        await user.do("o tab tab g tab", "runtally run spelling 'my one.tsv' --gold gold.tsv")
        await user.do("down down enter", "hold")
        await user.do("down enter down enter", "--case fold")
        await user.press("ctrl+y")
        assert cli(*shlex.split(user.app.clipboard)[1:]).returncode == 0

    drive(bench, journey)
    assert bench.scores(1)[0].value == 1


@pytest.mark.parametrize(
    ("typed", "many", "added"),
    [
        ("da", False, "ta/"),
        ("data/", False, "it's "),
        ("x name=data/i", True, "t\\'s\\ "),
        ("data/it\\'s\\ b", True, ".txt"),
        ("data/.", False, "hidden"),
        ("", False, ""),
        ("x ", True, ""),
        ("'open da", True, "ta/"),
        ("gone/x", False, ""),
        ("~nobody-at-all/x", False, ""),
    ],
)
def test_a_path_is_completed_as_far_as_it_is_certain(tmp_path, typed, many, added):
    for name in ("it's a.txt", "it's b.txt", ".hidden"):
        write(f"data/{name}", "")
    assert PathSuggester(tmp_path, many=many).ending(typed) == added


def test_a_command_keeps_odd_values_apart_from_flags_and_hides_secrets():
    given = {"systems": ["-a", "b c"], "gold": ["g", "h"], "strict": True, "note": "-n"}
    assert run_command("ud", run_options("ud"), given) == (
        "runtally run ud --gold g --gold h --strict --note=-n -- -a 'b c'"
    )
    key = Option("key", "", secret=True)
    assert run_command("x", [key], {"key": "hunter2"}) == "runtally run x --key SECRET"


def test_keys_are_remapped_and_the_theme_is_remembered(bench, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    write("runtally.hjson", 'keys: { sql: ["f5", ";"], down: "ctrl+n" }')

    async def first(user):
        await user.sees("›Try the demo")
        await user.do("ctrl+n", "›Start a run", "f5 SQL")
        await user.do("s j", "›Start a run")
        await user.do("semicolon", "F2 runs")
        await user.do("ctrl+p t h e m e", "Change the current theme")
        await user.do("enter", "gruvbox")
        await user.do("n o r d", "nord", without=["gruvbox"])
        await user.press("enter")
        await user.until(lambda: user.app.theme == "nord")

    async def second(user):
        assert user.app.theme == "nord"
        # Where the message wraps depends on the length of the file's path.
        await user.sees("unknown", "'dwon'", "Try the demo")

    drive(bench, first)
    write("runtally.hjson", 'keys: { dwon: "x" }')
    drive(bench, second)


@pytest.mark.parametrize("value", ['"pagedwn"', '""', "[]", "true", '"a b"', '{ a: "b" }'])
def test_a_key_that_does_not_exist_is_refused_with_its_line(bench, value):
    write("runtally.hjson", f"keys: {{\n  quit: {value}\n}}")
    with pytest.raises(InputError, match=r"runtally.hjson:2: .* is no key"):
        read_keymap(bench.context().config)
    assert {"quit", "next-tab", "defer", "complete"} <= action_names()
