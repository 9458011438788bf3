"""Running another program and talking to it in lines. It never outlives runtally."""

import contextlib
import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from threading import Event
from typing import IO, cast

# When we die, however we die, this shell's input closes and it ends its own process group.
_GUARD = ("/bin/sh", "-c", "read line; kill -KILL 0")
STOP_CHECK_SECONDS = 0.05
_EXIT_WAIT_SECONDS = 1.0


class ChildFault(Exception):
    """The child could not start, ended, hung or printed without end."""


class Stopped(Exception):
    """The run was asked to stop while we waited for the child."""


class Child:
    """A running program, in a process group of its own, with limits on its time and output.

    Until `limit` is called, it has 60 seconds and 1 MiB. Call `close` when done with it.

    Args:
        command: The program and its arguments.
        folder: Its working directory, or None for ours.
        stop: When this is set, any wait for the program ends with `Stopped`.
        shares_stderr: Pass its standard error on to ours, instead of keeping it for `take_stderr`.

    Raises:
        ChildFault: It could not be started.
    """

    def __init__(
        self,
        command: Sequence[str],
        folder: Path | None,
        stop: Event,
        *,
        shares_stderr: bool = False,
    ) -> None:
        self.stop = stop
        self._shares_stderr = shares_stderr
        self._outgoing = bytearray()
        self._unread = bytearray()
        self._stderr = bytearray()
        self.limit(seconds=60, output_bytes=1 << 20)
        self._guard = subprocess.Popen(
            _GUARD,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        try:
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                env=_environment([*command, str(folder)]),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                process_group=self._guard.pid,
            )
        except OSError as error:
            self._guard.communicate()
            raise ChildFault(f"could not start {command[0]}: {error.strerror}") from error
        process = self._process
        self.pid = process.pid
        self._pipes = cast("list[IO[bytes]]", [process.stdin, process.stdout, process.stderr])
        self._in, self._out, self._err = (pipe.fileno() for pipe in self._pipes)
        self._selector = selectors.DefaultSelector()
        for descriptor in (self._in, self._out, self._err):
            os.set_blocking(descriptor, False)
        for descriptor in (self._out, self._err):
            self._selector.register(descriptor, selectors.EVENT_READ)

    def limit(self, *, seconds: float, output_bytes: int) -> None:
        """Set the time and the output that the child may use from now on."""
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._output_limit = output_bytes
        self._printed = 0

    def send(self, lines: Sequence[str]) -> None:
        """Send lines to its standard input, without blocking. Any rest is written during reads."""
        self._outgoing += "".join(f"{line}\n" for line in lines).encode()
        self._write()

    def read_until(self, marker: str) -> str:
        """Wait for a line that holds `marker`, and return all output up to that line's end.

        Raises:
            ChildFault: The program ended first, or broke a limit.
            Stopped: The run was asked to stop.
        """
        wanted = marker.encode()
        searched = 0
        while True:
            found = self._unread.find(wanted, searched)
            if found >= 0 and (end := self._unread.find(b"\n", found + len(wanted) - 1)) >= 0:
                return self._take(self._unread, end + 1)
            searched = found if found >= 0 else max(0, len(self._unread) - len(wanted))
            self._wait()

    def take_stdout(self) -> str:
        """Return the output that was received but not yet returned, as after a crash."""
        return self._take(self._unread, len(self._unread))

    def take_stderr(self) -> str:
        """Return what it has written to standard error since the last call."""
        if self._err in self._selector.get_map():
            self._read(self._err)
        return self._take(self._stderr, len(self._stderr))

    def close(self) -> None:
        """Kill the program and its process group. A second call does nothing."""
        # The guard is not reaped yet, so the group's id cannot have passed to a stranger.
        if self._guard.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._guard.pid, signal.SIGKILL)
            self._process.kill()  # It may have left the group.
            self._process.wait()
            self._guard.communicate()
            self._selector.close()
            for pipe in self._pipes:
                pipe.close()

    def _wait(self) -> None:
        """Move data through the pipes for a moment, or raise if there is no more to wait for."""
        if self.stop.is_set():
            raise Stopped
        if self._printed > self._output_limit:
            raise ChildFault(f"printed more than {self._output_limit / (1 << 20):g} MiB")
        if self._out not in self._selector.get_map():
            raise ChildFault(self._describe_exit())
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise ChildFault(f"did not finish within {self._seconds:g} s")
        ready = self._selector.select(min(left, STOP_CHECK_SECONDS))
        for key, _ in ready:
            if key.fd == self._in:
                self._write()
            else:
                self._read(key.fd)
        if not ready and self._process.poll() is not None and not self._read(self._out):
            raise ChildFault(self._describe_exit())  # A grandchild holds the pipe open.

    def _describe_exit(self) -> str:
        try:
            status = self._process.wait(_EXIT_WAIT_SECONDS)
        except subprocess.TimeoutExpired:
            return "closed its output"
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"

    def _read(self, descriptor: int) -> bool:
        """Read what is waiting in one pipe, and tell whether there was anything."""
        try:
            data = os.read(descriptor, 1 << 20)
        except BlockingIOError:
            return False
        if not data:
            self._selector.unregister(descriptor)
        if descriptor == self._out:
            self._unread.extend(data)
        elif self._shares_stderr:
            # Through us: from its own process group, writing to a terminal could stop it.
            with contextlib.suppress(OSError):
                print(data.decode(errors="replace"), end="", file=sys.stderr, flush=True)
        else:
            self._stderr.extend(data)
        self._printed += len(data)
        return bool(data)

    def _write(self) -> None:
        try:
            del self._outgoing[: os.write(self._in, self._outgoing)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._outgoing.clear()  # Reading will find out how it ended.
        watched = self._in in self._selector.get_map()
        if self._outgoing and not watched:
            self._selector.register(self._in, selectors.EVENT_WRITE)
        elif watched and not self._outgoing:
            self._selector.unregister(self._in)

    @staticmethod
    def _take(buffer: bytearray, size: int) -> str:
        text = buffer[:size].decode(errors="replace")
        del buffer[:size]
        return text


def _environment(paths: Sequence[str]) -> dict[str, str] | None:
    """Return the child's environment, or None to inherit ours.

    Under LC_ALL=C, Java cannot open a file whose name is not ASCII, so that locale is replaced.
    """
    if os.environ.get("LC_ALL") in ("C", "POSIX") and not "".join(paths).isascii():
        return os.environ | {"LC_ALL": "C.UTF-8"}
    return None
