"""The real command on a pseudo-terminal of 80x24, for the benchmarks beside this file."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

from measuring import BIN

QUIET_SECONDS = 0.1


class App:
    def __init__(self, *arguments: object) -> None:
        self._terminal, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        streams = {"stdin": far_end, "stdout": far_end, "stderr": far_end}
        environment = os.environ | {"TERM": "xterm-256color"}
        command = [BIN / "runtally", *map(str, arguments)]
        self.started = time.perf_counter()
        self._process = subprocess.Popen(command, env=environment, **streams)
        os.close(far_end)

    def __enter__(self) -> "App":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._terminal)

    def send(self, key: str) -> None:
        os.write(self._terminal, key.encode())

    def press(self, key: str, words: str = "›") -> float:
        """Seconds from a key to the end of the frame that has these words."""
        pressed = time.perf_counter()
        self.send(key)
        return self.wait_for(words) - pressed

    def wait_for(self, words: str) -> float:
        """The time of the last byte of the frame that has these words."""
        seen = b""
        while words.encode() not in seen:
            if not (more := self._read(20)):
                sys.exit(f"the app never showed '{words}'")
            seen += more
        painted = time.perf_counter()
        while self._read(0.002):
            painted = time.perf_counter()
        self.settle()
        return painted

    def settle(self) -> None:
        while self._read(QUIET_SECONDS):
            pass

    def peak_mebibytes(self) -> float:
        """Linux only."""
        status = Path(f"/proc/{self._process.pid}/status").read_text(encoding="utf-8")
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024

    def _read(self, patience: float) -> bytes:
        ready = select.select([self._terminal], [], [], patience)[0]
        return os.read(self._terminal, 1 << 16) if ready else b""
