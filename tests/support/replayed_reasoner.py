"""Replays a wire capture of OpenNARS or PyNARS, however the cycles are divided into batches.

What a batch of cycles printed is released when the last cycle of that batch has been asked for.
"""

import re
import sys
from pathlib import Path

greeting, inputs, batches = [], [], []
printed, clock, announcement = greeting, 0, None
for entry in Path(sys.argv[1]).read_text(encoding="utf-8").split("\n"):
    text = entry[2:]
    if entry.startswith(">") and text.isdigit() and text != "0":
        clock += int(text)
        batches.append((clock, printed := []))
    elif entry.startswith(">") and text != "0" and not text.startswith("'sync"):
        inputs.append((text, printed := []))
    elif re.search(r"(?i)info.*run\w* \d+ cycles", text):
        announcement = re.sub(r"\d+ cycles", "{} cycles", text)
    elif entry.startswith("<") and not text.startswith("ECHO: 'sync"):
        printed.append(text)

print(*greeting, sep="\n", flush=True)
clock = 0
for line in map(str.strip, sys.stdin):
    if line.startswith("'sync"):
        print(f"ECHO: {line}")
    elif line.startswith("*volume") and not (inputs and inputs[0][0] == line):
        pass
    elif line.isdigit():
        print(announcement.format(line))
        clock += int(line)
        while batches and batches[0][0] <= clock:
            print(*batches.pop(0)[1], sep="\n")
    else:
        recorded, replies = inputs.pop(0)
        if line != recorded:
            sys.exit(f"sent {line!r}, but the capture has {recorded!r}")
        print(*replies, sep="\n")
    sys.stdout.flush()
