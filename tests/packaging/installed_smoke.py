"""Run by test_install.py after the demo: the installed SQL and style sheet are there too."""

import asyncio

from runtally.browser import Browser
from runtally.tui.app import RuntallyApp


async def open_app(bench):
    app = RuntallyApp(bench)
    async with app.run_test():
        assert app.stylesheet.rules


bench = Browser()
run = bench.show("last")
assert {made.status for made in bench.runs()} == {"finished"}
assert bench.diff(run, run).summary.same == run.done
bench.export(run, format="html", out="report.html")
asyncio.run(open_app(bench))
