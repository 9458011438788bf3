"""Answers from background work that arrive as their screen closes."""

import asyncio
import threading

from support.app import drive
from textual.widgets import Static

from runtally.tui.screens.base import WorkbenchScreen


class LateAnswer(WorkbenchScreen):
    def __init__(self, bench):
        super().__init__(bench)
        self.may_answer = threading.Event()
        self.answers = []

    def compose(self):
        yield Static("waiting", classes="title")

    def on_mount(self):
        self.background("late", self.may_answer.wait, self.answers.append)

    async def on_unmount(self):
        self.may_answer.set()
        await asyncio.sleep(0.3)  # The widgets are gone, and the screen is not yet detached.


def test_a_closing_screen_gets_no_answer(bench):
    screens = []

    async def journey(user):
        screens.append(LateAnswer(bench))
        await user.app.push_screen(screens[0])
        await user.sees("waiting")
        await user.app.pop_screen()
        await user.sees("No runs yet")

    drive(bench, journey)
    assert screens[0].may_answer.is_set()
    assert screens[0].answers == []
