"""Prints given lines at given cycles, over the default protocol. Each argument is CYCLE=LINE."""

import sys

script = [argument.split("=", 1) for argument in sys.argv[1:]]
cycle = 0
for line in map(str.strip, sys.stdin):
    if line.isdigit():
        for when, text in script:
            if cycle < int(when) <= cycle + int(line):
                print(text) if text != "crash" else sys.exit(3)
        cycle += int(line)
    else:
        print(line if line.startswith("'") else f"IN: {line}")
    sys.stdout.flush()
