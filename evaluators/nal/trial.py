"""One test on one reasoner."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from runtally.evaluators.nal.dialect import Dialect, Inexpressible
from runtally.evaluators.nal.expectation import Matcher, Output
from runtally.evaluators.nal.launching import Reasoner
from runtally.evaluators.nal.outcomes import Outcome, as_detail
from runtally.evaluators.nal.saved_outputs import save_outputs
from runtally.evaluators.nal.script import (
    Action,
    Check,
    Command,
    Cycles,
    SaveOutputs,
    Say,
    Script,
    Terminate,
)
from runtally.evaluators.nal.session import Session
from runtally.evaluators.nal.suite import NalTest
from runtally.records.errors import InputError

# Cycles that run one at a time to find first cycles. Each costs a round trip, so there is a bound.
EXACT_CYCLES = 500


class Unmet(Exception):
    """The test failed."""


@dataclass
class _Watch:
    """An expectation, watched from the test's start since every output so far counts."""

    line: int
    check: Check
    matcher: Matcher
    # Each match's place among the outputs, and its cycle if that is known.
    matched: list[tuple[int, int | None]] = field(default_factory=list)
    # When an answer was first there, if that was between two of the script's pauses.
    glimpsed: int | None = None
    met: bool | None = None
    steps: int | None = None
    nearest: str | None = None


def require_expressible(script: Script, dialect: Dialect) -> None:
    for line, action in script.actions:
        try:
            if isinstance(action, Say):
                dialect.say(action.sentence)
            elif isinstance(action, Command):
                dialect.command(action, script)
            elif isinstance(action, Check) and action.expectation.sentence:
                dialect.check(action.expectation.sentence)
        except Inexpressible as reason:
            raise Inexpressible(f"line {line}: {reason}") from None


class Trial:
    """Plays a script on a session that has begun. `play` raises unless the test passes."""

    def __init__(
        self, test: NalTest, reasoner: Reasoner, session: Session, *, exact: bool, alone: bool
    ) -> None:
        assert test.script
        self.warnings: list[str] = []
        self._test, self._script, self._session = test, test.script, session
        self._dialect = reasoner.dialect
        self._exact = exact
        self._file_suffix = "" if alone else reasoner.name
        tolerance = test.tolerance if reasoner.tolerance is None else reasoner.tolerance
        self._watches = {
            line: _Watch(
                line, check, Matcher(check.expectation, self._dialect.normalise, tolerance)
            )
            for line, check in test.script.checks
        }
        self._outputs: list[Output] = []
        self._read_up_to = 0
        self._cycles = 0
        self._questions: list[str] = []

    @property
    def steps(self) -> list[int]:
        return [watch.steps for watch in self._watches.values() if watch.steps is not None]

    def detail(self) -> dict[str, Any]:
        checks = [
            Outcome(
                line=watch.line,
                expected=str(watch.check.expectation),
                met=watch.met,
                steps=watch.steps,
                first_cycle=watch.matched[0][1] if watch.met else None,
                output=self._outputs[watch.matched[0][0]].line.strip() if watch.met else None,
                nearest=watch.nearest,
            )
            for watch in self._watches.values()
        ]
        return as_detail(self._cycles, checks)

    def play(self) -> None:
        for line, action in self._script.actions:
            self._act(line, action)

    def _act(self, line: int, action: Action) -> None:
        match action:
            case Say():
                self._say(line, action)
            case Cycles(count):
                self._run(count)
            case Command():
                self._command(line, action)
            case Check():
                self._check(self._watches[line])
            case SaveOutputs(path):
                try:
                    save_outputs(self._outputs, self._test.path.parent / path, self._file_suffix)
                except InputError as fault:
                    raise InputError(str(fault), where=f"{self._test.path}:{line}") from fault
            case Terminate(message) if message:
                raise Unmet(f"line {line}: terminated: {message}")

    def _say(self, line: int, say: Say) -> None:
        spelt = self._dialect.say(say.sentence)
        replies = self._send([spelt])
        if say.sentence.punctuation == "?" and spelt not in self._questions:
            self._questions.append(spelt)
        refusal = self._dialect.refusal(say.sentence, replies)
        expects_error = any(w.check.expectation.type == "ERROR" for w in self._watches.values())
        if refusal and not expects_error:
            raise Inexpressible(f"line {line}: {refusal}")

    def _command(self, line: int, command: Command) -> None:
        lines = self._dialect.command(command, self._script)
        if lines is None:
            self.warnings.append(
                f"{self._test.path}:{line}: {command.name} was left out,"
                f" since {self._dialect.title} has no translation for it"
            )
        else:
            self._send(lines)
            if command.name == "RES":
                self._questions.clear()

    def _check(self, watch: _Watch) -> None:
        check = watch.check
        spent = 0
        if check.kind == "await":
            watch.matched = [match for match in watch.matched if match[0] >= self._read_up_to]
        # As in BabelNAR, a batch runs before the first look, so steps are never 0.
        while spent < check.limit and not (spent and watch.matched):
            self._run(check.step)
            spent += check.step
        watch.met = bool(watch.matched)
        if not watch.met:
            if excuse := self._dialect.excuse(self._script):
                raise Inexpressible(f"line {watch.line}: {excuse}")
            nearest = watch.matcher.nearest(self._outputs)
            watch.nearest = nearest.line.strip() if nearest else None
            within = f" within {spent} cycles" if spent else ""
            near = (
                f"; nearest: {nearest.type} {nearest.operation or nearest.narsese.strip()}"
                if nearest
                else ""
            )
            raise Unmet(f"line {watch.line}: no {check.expectation}{within}{near}")
        watch.steps = spent or None
        self._read_up_to = watch.matched[0][0] + 1 if check.kind == "await" else len(self._outputs)

    def _run(self, cycles: int) -> None:
        end = self._cycles + cycles
        while self._cycles < end:
            single = any(map(_wants_more, self._watches.values())) and (
                self._exact or self._cycles < EXACT_CYCLES
            )
            batch = 1 if single else end - self._cycles
            self._cycles += batch
            self._send([self._dialect.cycles(batch)], exact=batch == 1)
            waiting = (w.check.expectation.type for w in self._watches.values() if _wants_more(w))
            if self._questions and "ANSWER" in waiting:
                # Only the script's own pauses count, so that how finely we step changes no verdict.
                again = self._dialect.ask_again(self._questions)
                self._send(again, exact=batch == 1, counts=self._cycles == end)

    def _send(
        self, lines: Sequence[str], *, exact: bool = True, counts: bool = True
    ) -> list[Output]:
        replies = self._session.exchange(lines) if lines else []
        cycle = self._cycles if exact else None
        for watch in self._watches.values():
            for index, output in enumerate(replies, len(self._outputs)):
                if not _wants_more(watch):
                    break
                if watch.matcher.matches(output):
                    watch.glimpsed = cycle if watch.glimpsed is None else watch.glimpsed
                    if counts:
                        watch.matched.append((index, watch.glimpsed))
                        watch.glimpsed = None
        if counts:
            self._outputs += replies
        return replies


def _wants_more(watch: _Watch) -> bool:
    """An `await` needs a match that no earlier check has read, so its first may not do."""
    return watch.met is None and (not watch.matched or watch.check.kind == "await")
