"""Deduction alone, one link a cycle, over the default protocol. Arguments give it faults."""

import re
import sys
import threading
import time
from pathlib import Path

known = set()
idle = 0
if "moody" in sys.argv:  # Every other process wastes its first cycle.
    with Path("starts").open("a") as starts:
        idle = starts.tell() % 2
        starts.write("x")


def cycle():
    new = {(a, d) for a, b in list(known) for c, d in list(known) if b == c} - known
    known.update(new)
    for subject, predicate in sorted(new):
        print(f"OUT: <{subject} --> {predicate}>.", flush=True)


def run_freely():
    while True:
        time.sleep(0.05)
        cycle()


if "free-running" in sys.argv:
    threading.Thread(target=run_freely, daemon=True).start()

for line in map(str.strip, sys.stdin):
    if line.isdigit():
        for _ in range(int(line) - idle):
            cycle()
        idle = 0
    elif belief := re.match(r"<(\w+) --> (\w+)>\.", line):
        known.add(belief.groups())
        print(f"IN: {line}")
    elif line.startswith("'"):
        print(line)
    sys.stdout.flush()
