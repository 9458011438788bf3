"""Talking to a running reasoner.

Each exchange ends with a sentinel: a line that changes nothing, and whose reply shows that the
reasoner has dealt with all before it. So no timer is needed.
"""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event

from runtally.evaluators.nal.reasoners.dialect import without_colour
from runtally.evaluators.nal.reasoners.java import lower_main_thread
from runtally.evaluators.nal.reasoners.launching import Reasoner
from runtally.evaluators.nal.suite.expectation import Output
from runtally.plugin.processes import Child, ChildFault

# The longest of BabelNAR's tests prints about a tenth of this.
OUTPUT_LIMIT = 64 << 20
_KEPT_AT_EACH_END = 4 << 20
_LEAST_START_SECONDS = 10.0
_MOST_SECONDS_ASIDE = 10.0
# Finds the note of `Session.run_cycles` in a log.
CYCLES_NOTE = re.compile(r"^\[runtally asked for cycles: ([0-9]+)\]$", re.MULTILINE)
# Finds the note that stands for the middle of a very long log.
LOG_GAP = re.compile(r"\n\[runtally left out [0-9]+ characters\]\n")


class Session:
    """A reasoner's process, which serves one test after another.

    Call `begin` before each test, `exchange` during it, `end` after it, and `close` at last.

    Args:
        reasoner: What to start.
        timeout: The seconds that one test may take.
        stop: When this is set, any wait for the reasoner ends with `Stopped`.

    Attributes:
        dialect: The reasoner's.
        seconds: The time spent waiting for it in the current test.
        outputs: What it has printed in the current test.
        setup: The lines that must follow each reset.
        settings: Those lines, and the settings that the current test has sent.
    """

    def __init__(self, reasoner: Reasoner, timeout: float, stop: Event) -> None:
        self.dialect = reasoner.dialect
        self.setup = reasoner.setup
        self.settings: list[str] = []
        self._reasoner = reasoner
        self._timeout = timeout
        self._stop = stop
        self._child: Child | None = None
        self._sentinels = 0
        self._reused = False
        # Whether a used process ended before it could show that the test was unaffected.
        self._is_in_doubt = False
        self.seconds = 0.0
        self.outputs: list[Output] = []
        self._logs: dict[str, list[str]] = {}
        self._clear()

    def begin(self) -> None:
        """Make the reasoner ready for a test: reset its process if possible, or else start one.

        Raises:
            ChildFault: It does not start.
        """
        self._reused, self._is_in_doubt = self._reset(), False
        if not self._reused:
            self._clear()
            self._start()
        self._clear()
        self.settings = [*self.setup]
        self._limit(self._timeout)

    def exchange(self, lines: Sequence[str]) -> list[Output]:
        """Send lines, and return all that the reasoner printed in answer to them.

        Raises:
            ChildFault: It crashed, ran out of time or printed too much.
        """
        assert self._child
        self._sentinels += 1
        sentinel, reply = self.dialect.sentinel(self._sentinels)
        self._logs["stdin"] += [f"{line}\n" for line in lines]
        started = time.perf_counter()
        try:
            self._child.send([*lines, sentinel])
            printed = self._child.read_until(reply)
        finally:
            self.seconds += time.perf_counter() - started
        printed = printed[: printed.rindex(reply)]
        complaints = self._child.take_stderr()
        # What stands before the reply on its line must not run into the next exchange's first line.
        self._logs["stdout"].append(printed.removesuffix("\n") + "\n" if printed else "")
        self._logs["stderr"].append(complaints)
        outputs = [self.dialect.parse_output(line) for line in _lines(printed)]
        outputs += [Output("ERROR", line) for line in _lines(complaints)]
        replies = [output for output in outputs if output]
        self.outputs += replies
        return replies

    def run_cycles(self, count: int) -> list[Output]:
        """Exchange the line that runs cycles, and note it in the log if the reasoner will not."""
        if self.dialect.announcement is None:
            self._logs["stdout"].append(f"[runtally asked for cycles: {count}]\n")
        return self.exchange([self.dialect.cycles_command(count)])

    def ask_again(self, questions: Sequence[str]) -> list[Output]:
        """Fetch answers, if the reasoner does not volunteer them, and keep the user's settings."""
        lines = self.dialect.ask_again(questions) if questions else ()
        touched = {line.partition("=")[0] for line in lines if "=" in line and line[0] == "*"}
        kept = [line for line in self.settings if line.partition("=")[0] in touched]
        return self.exchange([*lines, *kept]) if lines else []

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Keep a block's exchanges out of the test's time and output, in a log of their own.

        A fault of the reasoner ends the block and the process, but is not charged to the test.
        """
        seconds, outputs, logs = self.seconds, self.outputs, self._logs
        self._clear()
        self._limit(min(self._timeout, _MOST_SECONDS_ASIDE))
        try:
            yield
        except ChildFault:
            self.close()
            self._is_in_doubt = self._reused
        finally:
            logs.setdefault("stdout after the limit", []).extend(self._logs["stdout"])
            self.seconds, self.outputs, self._logs = seconds, outputs, logs

    def end(self) -> bool:
        """End a test, and return whether it went as it would have in a new process.

        A process that cannot show this for the next test either is closed.
        """
        if self._child is None or self.dialect.reset is None:
            return not self._is_in_doubt
        try:
            self._limit(self._timeout)
            clean = not self.dialect.may_carry_over(self.exchange)
        except ChildFault:
            clean = False
        if not clean:
            self.close()
        return clean or not self._reused

    def close_after_fault(self, fault: ChildFault) -> str:
        """End a reasoner that went wrong, and return a message with its last words."""
        words = ""
        if self._child:
            printed, complaints = self._child.take_stdout(), self._child.take_stderr()
            self._logs["stdout"].append(printed)
            self._logs["stderr"].append(complaints)
            # A stack trace begins with its cause; other output ends with it.
            last = _lines(complaints[:2000])[:2] or _lines(printed[-2000:])[-2:]
            words = " ".join(without_colour(" ".join(last)).split())[:200]
        self.close()
        return f"the reasoner {fault}" + (f": {words}" if words else "")

    def logs(self) -> dict[str, str]:
        """Return the current test's stdin, stdout and stderr, without the sentinels."""
        return {name: _shortened("".join(parts)) for name, parts in self._logs.items()}

    def close(self) -> None:
        """End the process, if there is one. The next `begin` starts another."""
        if self._child:
            self._child.close()
            self._child = None

    def _reset(self) -> bool:
        """Reset the running process, and return whether that was possible."""
        if self._child is None or self.dialect.reset is None:
            return False
        try:
            self._limit(self._timeout)
            self.exchange([*self.dialect.reset, *self.setup])
        except ChildFault:
            return False  # The fault is the last test's, and must not be charged to this one.
        return True

    def _start(self) -> None:
        self.close()
        self._child = Child(self._reasoner.command, self._reasoner.folder, self._stop)
        self._limit(max(self._timeout, _LEAST_START_SECONDS))
        if self.dialect.banner:
            self._logs["stdout"].append(self._child.read_until(self.dialect.banner))
        self.dialect.wait_until_ready(self.exchange)
        if self.setup and (error := self.dialect.input_error(self.exchange(self.setup))):
            raise ChildFault(f"did not take its setup: {error}")
        if self.dialect.main_thread_spins:
            lower_main_thread(self._child.pid)

    def _limit(self, seconds: float) -> None:
        assert self._child
        self._child.limit(seconds=seconds, output_bytes=OUTPUT_LIMIT)

    def _clear(self) -> None:
        self.seconds, self.outputs = 0.0, []
        self._logs = {"stdin": [], "stdout": [], "stderr": []}


def _lines(text: str) -> list[str]:
    return [line.rstrip("\r") for line in text.split("\n") if line.strip()]


def _shortened(log: str) -> str:
    """Cut the middle out of a very long log, and say so in its place."""
    if len(log) <= 2 * _KEPT_AT_EACH_END:
        return log
    start, end = log[:_KEPT_AT_EACH_END], log[-_KEPT_AT_EACH_END:]
    return f"{start}\n[runtally left out {len(log) - len(start) - len(end)} characters]\n{end}"
