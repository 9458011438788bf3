"""Deduction alone, one link a cycle, over the default protocol. Arguments give it faults."""

import re
import sys
import threading
import time
from pathlib import Path

known = set()
asked = set()
ending = " {3 : 1;2}" * ("stamped" in sys.argv) + " (by rule 7)" * ("chatty" in sys.argv)
idle = 0
if "moody" in sys.argv:  # Every other process wastes its first cycle.
    with Path("starts").open("a") as starts:
        idle = starts.tell() % 2
        starts.write("x")


def cycle():
    new = {(a, d) for a, b in list(known) for c, d in list(known) if b == c} - known
    known.update(new)
    for subject, predicate in sorted(new):
        if "quiet" not in sys.argv:
            print(f"OUT: <{subject} --> {predicate}>.{ending}", flush=True)
        elif (subject, predicate) in asked:
            print(f"ANSWER: <{subject} --> {predicate}>.", flush=True)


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
    elif question := re.match(r"<(\w+) --> (\w+)>\?", line):
        asked.add(question.groups())
    elif line.startswith("'"):
        if "deaf" in sys.argv:
            break
        print(line)
    sys.stdout.flush()
