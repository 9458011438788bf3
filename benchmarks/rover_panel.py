"""From a key to its paint in the tie panel: the real command, on a pseudo-terminal of 80x24.

Usage: python benchmarks/rover_panel.py DATA [--keys 300]

DATA has ref/ with the texts, and sys1/, sys2/ and sys3/. A key counts as painted at the last byte
of the frame that answers it, so the time includes saving the decision to the disk.
"""

import argparse
import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

from measuring import BIN, measure

KEYS = {"1": "choose", "2": "choose", "n": "no entity", " ": "defer", "u": "undo", "r": "redo"}
# The panel's last row of its own, which ends each frame.
FRAME_END = b"F1 against the reference"
QUIET_SECONDS = 0.1


def last_byte_of_frame(terminal: int) -> float:
    seen = b""
    while FRAME_END not in seen:
        if not select.select([terminal], [], [], 60)[0]:
            sys.exit("the panel did not answer")
        seen += os.read(terminal, 1 << 16)
    painted = time.perf_counter()
    while select.select([terminal], [], [], 0.002)[0]:
        os.read(terminal, 1 << 16)
        painted = time.perf_counter()
    while select.select([terminal], [], [], QUIET_SECONDS)[0]:
        os.read(terminal, 1 << 16)
    return painted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keys", type=int, default=300)
    arguments = parser.parse_args()
    folders = [arguments.data / name for name in ("ref", "sys1", "sys2", "sys3")]
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        runtally = [BIN / "runtally", "--db", Path(scratch, "runs.db")]
        measure(*runtally, "run", "rover", *folders)
        terminal, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        started = time.perf_counter()
        streams = {"stdin": far_end, "stdout": far_end, "stderr": far_end}
        environment = os.environ | {"TERM": "xterm-256color"}
        with subprocess.Popen([*runtally, "ties", "last"], env=environment, **streams) as panel:
            try:
                print(f"opens in {last_byte_of_frame(terminal) - started:.1f} s")
                for key in islice(cycle(KEYS), arguments.keys):
                    pressed = time.perf_counter()
                    os.write(terminal, key.encode())
                    times[KEYS[key]].append(1000 * (last_byte_of_frame(terminal) - pressed))
            finally:
                panel.kill()
        listed = measure(*runtally, "ties", "last", "--json", "--queue", "decided").printed
    times["all"] = [value for values in times.values() for value in values]
    print("ms         median     95%  longest")
    for name, values in times.items():
        high = statistics.quantiles(values, n=20)[-1]
        print(f"{name:10} {statistics.median(values):6.1f} {high:7.1f} {max(values):8.1f}")
    print(f"{len(listed.splitlines())} regions were decided in the store")


if __name__ == "__main__":
    main()
