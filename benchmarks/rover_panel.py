"""From a key to its paint in the tie panel: the real command, on a pseudo-terminal of 80x24.

Usage: python benchmarks/rover_panel.py DATA [--keys 300]

DATA has ref/ with the texts, and sys1/, sys2/ and sys3/. A key counts as painted at the last byte
of the frame that answers it, so the time includes saving the decision to the disk.
"""

import argparse
import statistics
import tempfile
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

from measuring import BIN, measure
from terminal import App

KEYS = {"1": "choose", "2": "choose", "n": "no entity", " ": "defer", "u": "undo", "r": "redo"}
# The panel's last row of its own.
LAST_ROW = "F1 against the reference"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keys", type=int, default=300)
    arguments = parser.parse_args()
    folders = [arguments.data / name for name in ("ref", "sys1", "sys2", "sys3")]
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        runtally = [BIN / "runtally", "--db", Path(scratch, "runs.db")]
        measure(*runtally, "run", "rover", *folders, "--vote", "region")
        with App(*runtally[1:], "ties", "last") as panel:
            print(f"opens in {panel.wait_for(LAST_ROW) - panel.started:.1f} s")
            for key in islice(cycle(KEYS), arguments.keys):
                times[KEYS[key]].append(1000 * panel.press(key))
        listed = measure(*runtally, "ties", "last", "--json", "--queue", "decided").printed
    times["all"] = [value for values in times.values() for value in values]
    print("ms         median     95%  longest")
    for name, values in times.items():
        high = statistics.quantiles(values, n=20)[-1]
        print(f"{name:10} {statistics.median(values):6.1f} {high:7.1f} {max(values):8.1f}")
    print(f"{len(listed.splitlines())} regions were decided in the store")


if __name__ == "__main__":
    main()
