"""Driving the app with real keys, and reading its screen as text."""

import asyncio
import time

from runtally.tui.app import RuntallyApp


class Driver:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def until(self, condition, patience=30):
        """The limit only turns a hang into a failure."""
        deadline = time.monotonic() + patience
        while not condition():
            assert time.monotonic() < deadline, self.text
            await self.pilot.pause(0.02)

    async def sees(self, *wanted, without=(), patience=30):
        """Runs of spaces count as one."""

        def shown():
            text = " ".join(self.text.split())
            return all(words in text for words in wanted) and not any(w in text for w in without)

        await self.until(shown, patience)


def drive(bench, journey, size=(80, 24)):
    async def run():
        async with RuntallyApp(bench).run_test(size=size, notifications=True) as pilot:
            await journey(Driver(pilot))

    asyncio.run(run())
