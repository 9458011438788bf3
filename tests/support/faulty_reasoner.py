"""Speaks ONA's protocol well enough to go wrong on cue: the input's subject names the fault."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

if "refuse" in sys.argv:
    sys.exit("cannot load the rule table")

for line in sys.stdin:
    line = line.strip()
    if line.startswith("//"):
        print(f"Comment: {line[2:]}", flush=True)
    elif line == "*stats":
        print("countConceptsMatchedTotal:\t0")
    elif line.startswith("<crash"):
        print("out of concepts", file=sys.stderr, flush=True)
        os._exit(7)
    elif line.startswith("<hang") and not Path("released").exists():
        grandchild = subprocess.Popen([sys.executable, "-c", "import signal; signal.pause()"])
        Path("pids.tmp").write_text(f"{os.getpid()} {grandchild.pid}")
        Path("pids.tmp").rename("pids")
        threading.Event().wait()
    elif line.startswith("<flood"):
        while True:
            print("x" * 100_000, end="")
    elif line.startswith("<chatter"):
        while True:
            print("Comment: still thinking", flush=True)
            time.sleep(0.01)
    elif line.startswith("<arguments"):
        print(*sys.argv)
    elif line.startswith("<escape"):
        sys.stdout.buffer.write(b"\x1b[2J[bold]wiped\xff\n")
    elif line.startswith("<"):
        print(f"Input: {line}")
