"""One test on one reasoner."""

from collections.abc import Sequence
from typing import Any

from runtally.evaluators.nal.dialect import Dialect, Inexpressible
from runtally.evaluators.nal.evidence import Watch, assign_evidence, first_counted_lines
from runtally.evaluators.nal.expectation import Matcher, Output
from runtally.evaluators.nal.launching import Reasoner
from runtally.evaluators.nal.outcomes import Outcome, as_detail
from runtally.evaluators.nal.saved_outputs import save_outputs
from runtally.evaluators.nal.script import (
    Action,
    Check,
    Command,
    Cycles,
    RunUntil,
    SaveOutputs,
    Say,
    Script,
    Terminate,
)
from runtally.evaluators.nal.session import Session
from runtally.evaluators.nal.suite import NalTest
from runtally.plugin import InputError

# Cycles that run one at a time to find first cycles. Each costs a round trip, so there is a bound.
EXACT_CYCLES = 500


class Unmet(Exception):
    """The test failed."""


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
        counted = first_counted_lines(test.script.actions)
        normalise = self._dialect.normalise
        self._watches = {
            line: Watch(
                line, check, Matcher(check.expectation, normalise, tolerance), counted[line]
            )
            for line, check in test.script.checks
        }
        self._outputs: list[Output] = []
        self._owners: dict[int, Watch] = {}
        self._line = 0
        self._read_up_to = 0
        self._cycles = self._reset_at = 0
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
                first_cycle=None if found is None else watch.matches[found],
                output=None if found is None else self._outputs[found].line.strip(),
                nearest=watch.nearest,
            )
            for watch in self._watches.values()
            for found in [watch.evidence]
        ]
        return as_detail(self._cycles, checks)

    def play(self) -> None:
        for line, action in self._script.actions:
            self._line = line
            self._act(line, action)

    def _act(self, line: int, action: Action) -> None:
        match action:
            case Say():
                self._say(line, action)
            case Cycles(count):
                self._run(count)
            case RunUntil(cycle):
                self._run(self._reset_at + cycle - self._cycles)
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
                self._reset_at = self._cycles

    def _check(self, watch: Watch) -> None:
        check = watch.check
        spent = 0
        if check.kind == "await":
            unread = (index for index in watch.matches if index >= self._read_up_to)
            watch.matches = {index: watch.matches[index] for index in unread}
        met = check.kind != "expect-cycle" and assign_evidence(watch, self._owners)
        # As in BabelNAR, a batch runs before the first look, so steps are never 0.
        while spent < check.limit and not met:
            self._run(check.step)
            spent += check.step
            met = assign_evidence(watch, self._owners)
        watch.met = met
        if watch.evidence is None:
            if excuse := self._dialect.excuse(self._script):
                raise Inexpressible(f"line {watch.line}: {excuse}")
            within = f" within {spent} cycles" if spent else ""
            raise Unmet(f"line {watch.line}: no {check.expectation}{within}{self._explain(watch)}")
        watch.steps = spent or None
        self._read_up_to = watch.evidence + 1 if check.kind == "await" else len(self._outputs)

    def _explain(self, watch: Watch) -> str:
        """Record the nearest line to an unmet expectation, and say why nothing met it."""
        matching = [n for n, output in enumerate(self._outputs) if watch.matcher.matches(output)]
        spent = set(matching)
        nearest = watch.matcher.nearest(o for n, o in enumerate(self._outputs) if n not in spent)
        words = ""
        if nearest:
            watch.nearest = nearest.line.strip()
            words = f"; nearest: {nearest.type} {nearest.operation or nearest.narsese.strip()}"
            if missing := watch.matcher.missing_value(nearest):
                words += f" (it gives no {missing})"
        elif matching:
            watch.nearest = self._outputs[matching[-1]].line.strip()
        if matching and matching[-1] in self._owners:
            words += f"; the output that met line {self._owners[matching[-1]].line} counts once"
        elif matching and watch.from_line:
            words += (
                f"; it was printed only before line {watch.from_line},"
                " and only expect-contains looks that far back"
            )
        return words

    def _run(self, cycles: int) -> None:
        end = self._cycles + cycles
        while self._cycles < end:
            single = bool(self._waiting()) and (self._exact or self._cycles < EXACT_CYCLES)
            batch = 1 if single else end - self._cycles
            self._cycles += batch
            self._send([self._dialect.cycles(batch)], exact=batch == 1)
            if self._questions and "ANSWER" in (w.check.expectation.type for w in self._waiting()):
                # Only the script's own pauses count, so that how finely we step changes no verdict.
                again = self._dialect.ask_again(self._questions)
                self._send(again, exact=batch == 1, counts=self._cycles == end)

    def _send(
        self, lines: Sequence[str], *, exact: bool = True, counts: bool = True
    ) -> list[Output]:
        replies = self._session.exchange(lines) if lines else []
        cycle = self._cycles if exact else None
        for watch in self._listening():
            for index, output in enumerate(replies, len(self._outputs)):
                # With a match for every expectation, one is sure to be left for this one.
                if len(watch.matches) >= len(self._watches) and watch.check.kind != "await":
                    break
                if watch.matcher.matches(output):
                    watch.glimpsed = cycle if watch.glimpsed is None else watch.glimpsed
                    if counts:
                        watch.matches[index], watch.glimpsed = watch.glimpsed, None
        if counts:
            self._outputs += replies
        return replies

    def _listening(self) -> list[Watch]:
        """The expectations, not judged yet, for which what is printed now counts."""
        return [w for w in self._watches.values() if w.met is None and w.from_line <= self._line]

    def _waiting(self) -> list[Watch]:
        """Those of them that need more output. An `await` may find its matches read already."""
        return [
            watch
            for watch in self._listening()
            if watch.check.kind == "await" or all(n in self._owners for n in watch.matches)
        ]
