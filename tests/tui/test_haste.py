"""Keys that arrive in a burst, as over a slow link, and answers that arrive too late."""

import asyncio
import threading

import pytest
from support import spelling_files
from support.app import drive
from textual import events
from textual.widgets import Static

from runtally.tui.screens.base import WorkbenchScreen
from runtally.tui.screens.dialogs import Help
from runtally.tui.screens.run.scores import ScoresTab
from runtally.tui.screens.runs import RunsScreen

GAPS = pytest.mark.parametrize("gap", [0, 0.01, 0.04, 0.1])


async def burst(user, keys, gap=0):
    """Unlike `press`, it does not wait for the app to settle."""
    for key in keys.split():
        user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await asyncio.sleep(gap)


class LateAnswer(WorkbenchScreen):
    HELP = "It leaves when it is answered."

    def __init__(self, bench):
        super().__init__(bench)
        self.may_answer = threading.Event()
        self.answers = []

    def compose(self):
        yield Static("waiting")

    def on_mount(self):
        self.background("late", self.may_answer.wait, self.take)

    def take(self, answer):
        self.answers.append(answer)
        self.leave()

    async def on_unmount(self):
        """Here the widgets are gone, and the screen is not yet detached."""
        self.may_answer.set()
        await asyncio.sleep(0.3)


def test_a_closing_screen_gets_no_answer(bench):
    async def journey(user):
        await user.app.push_screen(late := LateAnswer(bench))
        await user.app.pop_screen()
        await user.sees("No runs yet")
        assert (late.may_answer.is_set(), late.answers) == (True, [])

    drive(bench, journey)


def test_a_late_answer_closes_its_own_screen_and_not_the_help_over_it(bench):
    async def journey(user):
        await user.app.push_screen(late := LateAnswer(bench))
        await user.press("?")
        late.may_answer.set()
        await user.until(lambda: late.answers)
        assert isinstance(user.app.screen, Help)
        await user.press("escape")
        await user.sees("No runs yet")

    drive(bench, journey)


@GAPS
def test_a_form_that_is_started_before_it_is_drawn_keeps_its_options(bench, gap):
    first = bench.run("spelling", case="fold", **spelling_files(one={}))

    async def journey(user):
        await user.sees("finished")
        await burst(user, "n")
        await user.until(lambda: not isinstance(user.app.screen, RunsScreen))
        await asyncio.sleep(gap)
        await burst(user, "ctrl+r")
        await user.sees("Run 2", "finished", patience=120)

    drive(bench, journey)
    assert bench.show(2).options == first.options


@GAPS
def test_a_form_may_be_left_before_it_is_drawn(bench, gap):
    bench.run("spelling", **spelling_files(one={}))

    async def journey(user):
        await user.sees("finished")
        await burst(user, "n")
        await user.until(lambda: not isinstance(user.app.screen, RunsScreen))
        await asyncio.sleep(gap)
        await burst(user, "escape")
        await user.sees("1 run", without=["New run"])

    drive(bench, journey)


def test_a_row_that_is_chosen_twice_opens_or_closes_one_screen(bench):
    bench.run("spelling", **spelling_files(one={}))

    async def twice(user):
        table = user.app.screen.table
        table.action_choose()
        table.action_choose()

    async def journey(user):
        await user.sees("finished")
        await twice(user)
        await user.sees("[Scores]")
        await user.press("m")
        await user.sees("› Metrics", "likeness")
        await twice(user)
        await user.sees("[Scores]")
        assert [type(screen) for screen in user.app.screen_stack[1:]] == [RunsScreen, ScoresTab]

    drive(bench, journey)


def test_a_value_that_cannot_be_shown_is_an_error_and_no_crash(bench):
    async def journey(user):
        await user.press("s")
        await user.sees("F2 runs")
        await user.press(*"SELECT DATE '20000-01-01'", "enter")
        await user.sees("a value cannot be shown")

    drive(bench, journey)


def test_a_key_waits_for_the_screen_that_it_is_meant_for(bench):
    bench.run("spelling", **spelling_files(one={}))

    async def journey(user):
        await user.sees("finished")
        await burst(user, "d slash")
        await user.until(lambda: user.app.screen.filter_bar.has_class("-open"))
        await user.sees("Diff")

    drive(bench, journey)


@pytest.mark.parametrize("gap", [0, 0.03])
def test_tabs_may_be_turned_and_left_faster_than_they_are_drawn(bench, gap):
    bench.run("spelling", **spelling_files(one={}, two={"a": "x"}))

    async def journey(user):
        await user.do("", "finished")
        await user.do("enter", "[Scores]")
        await burst(user, "C d b i v right_square_bracket left_square_bracket S C d", gap)
        await user.sees("[Diff]", "1 regressed")
        tabs = list(user.app.screen.shared.screens.values())
        await burst(user, "escape escape", gap)
        await user.sees("1 run")
        await user.until(lambda: not any(tab.is_attached for tab in tabs))
        assert [type(screen) for screen in user.app.screen_stack[1:]] == [RunsScreen]

    drive(bench, journey)


def test_a_newer_move_cancels_the_details_before_it(bench, monkeypatch):
    bench.run("spelling", **spelling_files(one={}))
    may_read, asked, view = threading.Event(), [], bench.case_view

    def slow_view(results, run):
        asked.append(results[0].case.key)
        may_read.wait(60)
        return view(results, run)

    monkeypatch.setattr(bench, "case_view", slow_view)

    async def journey(user):
        await user.do("", "finished")
        await user.do("enter enter", "›a apple")
        await user.until(lambda: asked)
        await user.do("j j j", "›d axe", "reading…")
        may_read.set()
        await user.sees("one wrote axe")

    drive(bench, journey)
    assert asked == ["a", "d"]
