"""The bytes that the app sends to a terminal of 80x24: for each move, and while idle.

Usage: python benchmarks/app_bytes.py STORE [--run 1]

The run should have many systems. A move's bytes are all that follow its key, the detail's too.
"""

import argparse
import re
import statistics
import sys
from pathlib import Path

from terminal import App

from runtally import Workbench

MOST_BYTES = 1500
IDLE_SECONDS = 5


def moves(app: App, count: int) -> list[int]:
    sizes = []
    for _ in range(count):
        before = app.received
        app.press("j")
        app.settle(0.5)
        sizes.append(app.received - before)
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("--run", type=int, default=1)
    arguments = parser.parse_args()
    runs = Workbench(arguments.store).runs()
    place = [run.id for run in runs].index(arguments.run)
    with App("--db", arguments.store) as app:
        app.wait_for("Started")
        for _ in range(place):
            app.press("j")
        app.press("\r", "[Scores]")
        while not re.search(r"\d to \d", app.screen):
            app.settle(1)
        scores = moves(app, len(runs[place].systems) - 1)
        app.press("C", "worst")
        app.settle(1)
        cases = moves(app, 25)
        before = app.received
        app.settle(IDLE_SECONDS)
        idle = app.received - before
    for name, sizes in (("scores", scores), ("cases", cases)):
        print(f"a move in {name}: median {statistics.median(sizes):.0f}, most {max(sizes)} bytes")
    print(f"idle for {IDLE_SECONDS} s: {idle} bytes")
    if idle or max(scores) > MOST_BYTES:
        sys.exit(f"over the budget: {MOST_BYTES} bytes for a move in scores, and none while idle")


if __name__ == "__main__":
    main()
