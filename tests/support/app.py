"""Driving the app with real keys, and reading its screen as text."""

import asyncio
import html
import re
import time

from rich.cells import cell_len

from runtally.tui.app import RuntallyApp
from runtally.tui.background import unfinished_jobs
from support import spelling_files

# A run of text in a screenshot: where it begins, how wide its characters are in all, and its line.
_SVG_TEXT = re.compile(
    r'<text [^>]* x="([\d.]+)" [^>]* textLength="([\d.]+)" clip-path="[^"]*-line-(\d+)\)">([^<]*)'
)


class Driver:
    """A user of the app, who presses keys and waits for words to appear."""

    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def text(self):
        """The screen's lines, read from a screenshot, which is Textual's public way to them."""
        width, height = self.app.size
        lines = [""] * height
        for x, length, y, escaped in _SVG_TEXT.findall(self.app.export_screenshot(simplify=True)):
            text = html.unescape(escaped.replace("&#160;", " ")).removesuffix("\n")
            if text:
                column = round(float(x) / float(length) * len(text))
                lines[int(y)] += " " * (column - cell_len(lines[int(y)])) + text
        return "\n".join(line + " " * (width - cell_len(line)) for line in lines)

    async def do(self, keys, *wanted, **how):
        """Press some keys, which spaces separate, and wait for these words."""
        await self.press(*keys.split())
        await self.sees(*wanted, **how)

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def until(self, condition, patience=30):
        """The limit only turns a hang into a failure."""
        deadline, pause = time.monotonic() + patience, 0.02
        while not condition():
            assert time.monotonic() < deadline, self.text
            await self.pilot.pause(pause)
            pause = min(pause * 1.5, 0.2)  # Looking takes time from what is waited for.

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

    try:
        asyncio.run(run())
    finally:
        for job in unfinished_jobs():
            job.join(60)


def field_of(systems):
    """Options for the spelling evaluator, on 60 words in two groups.

    Team N spells the first 2N words more and more wrongly. The best, team1, alone misses `k40`.
    """
    gold = {f"k{n}": f"{'neg' if n < 12 else 'rest'} words" for n in range(60)}
    mistakes = {
        f"team{number}": {f"k{n}": "words"[: 4 - n % 5] + "x" for n in range(2 * number)}
        for number in range(systems, 0, -1)
    }
    mistakes["team1"]["k40"] = "wxxxx"
    return spelling_files(gold, **mistakes)
