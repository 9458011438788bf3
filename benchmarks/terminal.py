"""The real command on a pseudo-terminal of 80x24, on Linux, for the benchmarks beside this file."""

import codecs
import contextlib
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
ROWS, COLUMNS = 24, 80
# A move to a place, a move to the right, any other code, or text.
TOKEN = re.compile(
    r"\x1b\[(\d+);(\d+)H|\x1b\[(\d+)C|\x1b\[[^@-~]*[@-~]|\x1b\][^\x07]*\x07|([^\x1b\r\n]+)"
)


class App:
    """The app sends only the cells that change, so words are looked for on a copy of the screen."""

    def __init__(self, *arguments: object) -> None:
        self._terminal, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        streams = {"stdin": far_end, "stdout": far_end, "stderr": far_end}
        # 24-bit colours are the longest to send.
        environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        command = [BIN / "runtally", *map(str, arguments)]
        self.received, self.cpu_when_painted = 0, 0.0
        self._lines = [" " * COLUMNS] * ROWS
        self._row = self._column = 0
        self._decode, self._unread = codecs.getincrementaldecoder("utf-8")().decode, ""
        self.started = time.perf_counter()
        self._process = subprocess.Popen(command, env=environment, **streams)
        os.close(far_end)

    @property
    def screen(self) -> str:
        return "\n".join(self._lines)

    def __enter__(self) -> "App":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._terminal)

    def send(self, key: str) -> None:
        os.write(self._terminal, key.encode())

    def press(self, key: str, words: str = "") -> float:
        """Seconds from a key to the end of the first frame after it, or the first with `words`."""
        pressed = time.perf_counter()
        self.send(key)
        if not self._read(20):
            sys.exit(f"the app did not answer {key!r}:\n{self.screen}")
        return self.wait_for(words) - pressed

    def wait_for(self, words: str) -> float:
        """The time of the last byte of the frame that has these words."""
        while words not in self.screen:
            if not self._read(60):
                sys.exit(f"the app never showed '{words}':\n{self.screen}")
        painted = time.perf_counter()
        while self._read(0.002):
            painted = time.perf_counter()
        self.cpu_when_painted = self.cpu_seconds()
        self.settle()
        return painted

    def quit(self) -> float:
        """Seconds from `q` to the end of the process."""
        pressed = time.perf_counter()
        self.send("q")
        with contextlib.suppress(OSError):  # Linux's way of saying that the far end has closed.
            while self._read(60):
                pass
        self._process.wait()
        return time.perf_counter() - pressed

    def settle(self, quiet_seconds: float = QUIET_SECONDS) -> None:
        while self._read(quiet_seconds):
            pass

    def cpu_seconds(self) -> float:
        """The time that the thread which answers keys has spent on a core."""
        return int(Path(f"/proc/{self._process.pid}/schedstat").read_bytes().split()[0]) / 1e9

    def peak_mebibytes(self) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text(encoding="utf-8")
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024

    def _read(self, patience: float) -> bytes:
        ready = select.select([self._terminal], [], [], patience)[0]
        data = os.read(self._terminal, 1 << 16) if ready else b""
        self.received += len(data)
        self._draw(self._unread + self._decode(data))
        return data

    def _draw(self, sent: str) -> None:
        """Put text on the copy of the screen. A code that was cut off waits for its end."""
        cut = re.search(r"\x1b(\[[^@-~]*)?\Z", sent)
        sent, self._unread = (sent[: cut.start()], cut[0]) if cut else (sent, "")
        for row, column, right, text in TOKEN.findall(sent):
            if row:
                self._row, self._column = int(row) - 1, int(column) - 1
            line, end = self._lines[self._row], self._column + len(text)
            self._lines[self._row] = line[: self._column] + text + line[end:]
            self._column = end + int(right or 0)
