"""Playing one test in BabelNAR's style on one reasoner."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from runtally.evaluators.nal.reasoners.dialect import Dialect, Inexpressible
from runtally.evaluators.nal.reasoners.launching import Reasoner
from runtally.evaluators.nal.reasoners.session import Session
from runtally.evaluators.nal.running.diagnosis import Diagnosis, diagnose, look_past_limit
from runtally.evaluators.nal.running.evidence import (
    TrackedCheck,
    assign_evidence,
    first_counted_lines,
)
from runtally.evaluators.nal.running.saved_outputs import save_outputs
from runtally.evaluators.nal.suite.expectation import Matcher, Output
from runtally.evaluators.nal.suite.loading import NalTest
from runtally.evaluators.nal.suite.script import (
    Action,
    Check,
    Command,
    Cycles,
    RunUntil,
    SaveOutputs,
    Say,
    Script,
    Terminate,
    Verbatim,
)
from runtally.plugin import InputError

# Cycles that run one at a time to find first cycles. Each costs a round trip, so there is a bound.
EXACT_CYCLES = 500


class ExpectationUnmet(Exception):
    """The test failed. The message says at which line, and why."""


class Outcome(NamedTuple):
    """What became of one expectation, as a result's detail keeps it under `checks`.

    Attributes:
        line: Its line in the script.
        expected: Its text.
        met: None if the test ended before it.
        steps: The cycles that it took, counted as the test's style does.
        first_cycle: The cycle at which its output first came, if that is known exactly.
        output: The printed line that met it.
        diagnosis: If it was not met, why not. The detail has its `cause`, `nearest` and `note`.
    """

    line: int
    expected: str
    met: bool | None
    steps: int | None
    first_cycle: int | None
    output: str | None
    diagnosis: Diagnosis | None

    def to_json(self) -> dict[str, Any]:
        """Return its entry in a result's detail."""
        fields = self._asdict()
        cause, nearest, note = fields.pop("diagnosis") or (None, None, None)
        line = nearest.line.strip() if nearest else None
        return fields | {"nearest": line, "cause": cause, "note": note or None}


def as_detail(cycles: int, inputs: Iterable[int], outcomes: Iterable[Outcome]) -> dict[str, Any]:
    """Make a result's detail.

    Args:
        cycles: How many ran.
        inputs: The cycle at which each input was sent. The detail has `[cycle, inputs]` pairs.
        outcomes: What became of each expectation.
    """
    return {
        "cycles": cycles,
        "inputs": [list(pair) for pair in Counter(inputs).items()],
        "checks": [outcome.to_json() for outcome in outcomes],
    }


def require_expressible(script: Script, dialect: Dialect) -> None:
    """Raise `Inexpressible`, naming the line, unless the dialect can express the whole script."""
    for line, action in script.actions:
        try:
            if isinstance(action, Say):
                dialect.format_input(action.sentence)
            elif isinstance(action, Command):
                dialect.translate_command(action, script)
            elif isinstance(action, Verbatim) and not (script.style or dialect.takes_settings):
                raise Inexpressible(f"{dialect.title} takes no setting such as {action.line}")
            elif isinstance(action, Check) and action.expectation.sentence:
                dialect.require_supported(action.expectation.sentence)
        except Inexpressible as reason:
            raise Inexpressible(f"line {line}: {reason}") from None


class Trial:
    """One play of a script in BabelNAR's style, which ends at the first unmet expectation.

    Args:
        test: A test that has a script.
        reasoner: What it runs on.
        session: That reasoner's session, which has begun.
        exact: Run cycles one at a time even after the first `EXACT_CYCLES`.
        is_only_reasoner: Leave the reasoner's name out of the names of saved outputs.
    """

    def __init__(
        self,
        test: NalTest,
        reasoner: Reasoner,
        session: Session,
        *,
        exact: bool,
        is_only_reasoner: bool,
    ) -> None:
        assert test.script
        self.warnings: list[str] = []
        self._test, self._script, self._session = test, test.script, session
        self._dialect = reasoner.dialect
        self._exact = exact
        self._file_suffix = "" if is_only_reasoner else reasoner.name
        tolerance = test.tolerance if reasoner.tolerance is None else reasoner.tolerance
        counted = first_counted_lines(test.script.actions)
        normalise = self._dialect.normalise
        self._checks = {
            line: TrackedCheck(
                line, check, Matcher(check.expectation, normalise, tolerance), counted[line]
            )
            for line, check in test.script.checks
        }
        self._outputs: list[Output] = []
        self._owners: dict[int, TrackedCheck] = {}
        self._line = 0
        self._read_up_to = 0
        self._cycles = self._reset_at = 0
        self._questions: list[str] = []
        self._input_cycles: list[int] = []

    @property
    def steps(self) -> list[int]:
        """The cycles that each `expect-cycle` ran until it was met."""
        return [tracked.steps for tracked in self._checks.values() if tracked.steps is not None]

    def detail(self) -> dict[str, Any]:
        """Return the result's detail, however far the play got."""
        checks = [
            Outcome(
                line=tracked.line,
                expected=str(tracked.check.expectation),
                met=tracked.met,
                steps=tracked.steps,
                first_cycle=None if found is None else tracked.matches[found],
                output=None if found is None else self._outputs[found].line.strip(),
                diagnosis=tracked.diagnosis,
            )
            for tracked in self._checks.values()
            for found in [tracked.evidence]
        ]
        return as_detail(self._cycles, self._input_cycles, checks)

    def play(self) -> None:
        """Carry out the script. The test has passed if this returns.

        Raises:
            ExpectationUnmet: The test failed.
            Inexpressible: It is to be skipped, as when the reasoner refuses an input.
            InputError: Outputs cannot be saved, or a term is too hard to match.
            ChildFault: The reasoner crashed or broke a limit.
        """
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
            case Verbatim(setting):
                self._session.settings.append(setting)
                self._match(self._session.exchange([setting]))
            case Check():
                self._check(self._checks[line])
            case SaveOutputs(path):
                try:
                    save_outputs(self._outputs, self._test.path.parent / path, self._file_suffix)
                except InputError as fault:
                    raise InputError(str(fault), where=f"{self._test.path}:{line}") from fault
            case Terminate(message) if message:
                raise ExpectationUnmet(f"line {line}: terminated: {message}")

    def _say(self, line: int, say: Say) -> None:
        spelt = self._dialect.format_input(say.sentence)
        self._input_cycles.append(self._cycles)
        replies = self._session.exchange([spelt])
        self._match(replies)
        if say.sentence.punctuation == "?" and spelt not in self._questions:
            self._questions.append(spelt)
        refusal = self._dialect.refusal_reason(say.sentence, replies)
        expects_error = any(w.check.expectation.type == "ERROR" for w in self._checks.values())
        if refusal and not expects_error:
            raise Inexpressible(f"line {line}: {refusal}")

    def _command(self, line: int, command: Command) -> None:
        lines = self._dialect.translate_command(command, self._script)
        if lines is None:
            # Without either of these, the test would be judged on a memory that it did not mean.
            has_input = any(n < line and isinstance(a, Say) for n, a in self._script.actions)
            if command.name == "LOA" or (command.name == "RES" and has_input):
                raise Inexpressible(f"line {line}: {self._dialect.title} has no {command.name}")
            self.warnings.append(
                f"{self._test.path}:{line}: {command.name} was left out,"
                f" since {self._dialect.title} has no translation for it"
            )
        else:
            self._match(self._session.exchange(lines) if lines else [])
            if command.name == "RES":
                self._match(self._session.exchange(setup) if (setup := self._session.setup) else [])
                self._questions.clear()
                self._reset_at = self._cycles

    def _check(self, tracked: TrackedCheck) -> None:
        """Judge an expectation, running cycles for it if it is an `expect-cycle`."""
        check = tracked.check
        spent = 0
        if check.kind == "await":
            unread = (index for index in tracked.matches if index >= self._read_up_to)
            tracked.matches = {index: tracked.matches[index] for index in unread}
        met = check.kind != "expect-cycle" and assign_evidence(tracked, self._owners)
        # As in BabelNAR, a batch runs before the first look, so steps are never 0.
        while spent < check.limit and not met:
            self._run(check.step)
            spent += check.step
            met = assign_evidence(tracked, self._owners)
        tracked.met = met
        if tracked.evidence is None:
            if excuse := self._dialect.skip_reason(self._script):
                raise Inexpressible(f"line {tracked.line}: {excuse}")
            within = f" within {spent} cycles" if spent else ""
            found = tracked.diagnosis = self._diagnose(tracked)
            raise ExpectationUnmet(
                f"line {tracked.line}: {found.cause}: no {check.expectation}{within}{found.details}"
            )
        tracked.steps = spent or None
        self._read_up_to = tracked.evidence + 1 if check.kind == "await" else len(self._outputs)

    def _diagnose(self, tracked: TrackedCheck) -> Diagnosis:
        """Say why nothing met an expectation. This runs cycles, so the test must end after it."""
        matcher, outputs = tracked.matcher, self._outputs
        matching = [n for n, output in enumerate(outputs) if matcher.matches(output)]
        spent = set(matching)
        others = [output for n, output in enumerate(outputs) if n not in spent]
        found = diagnose(matcher, others, self._script, tracked.line)
        if matching:
            note = "an earlier check has read past it"
            if matching[-1] in self._owners:
                note = f"the output that met line {self._owners[matching[-1]].line} counts once"
            elif tracked.from_line:
                note = (
                    f"it was printed only before line {tracked.from_line},"
                    " and only expect-contains looks that far back"
                )
            if found.nearest:
                return found._replace(note="; ".join(filter(None, [found.note, note])))
            return Diagnosis("not printed again", outputs[matching[-1]], note)
        if matcher.expected.type == "IN":
            return found
        questions = self._questions if matcher.expected.type == "ANSWER" else []
        late = look_past_limit(
            self._session,
            matcher.matches,
            questions,
            cycles=self._cycles,
            allowed=tracked.check.limit,
        )
        advice = self._dialect.advice(self._script, self._session.settings)
        return late or found._replace(note=found.note or advice)

    def _run(self, cycles: int) -> None:
        """Run cycles: one at a time while an expectation's first cycle is still to be found."""
        end = self._cycles + cycles
        while self._cycles < end:
            single = bool(self._checks_needing_output()) and (
                self._exact or self._cycles < EXACT_CYCLES
            )
            batch = 1 if single else end - self._cycles
            self._cycles += batch
            self._match(self._session.run_cycles(batch), exact=batch == 1)
            # Only the script's own pauses count, so that how finely we step changes no verdict.
            is_pause = self._cycles == end
            awaited = (w.check.expectation.type for w in self._checks_needing_output())
            if "ANSWER" in awaited and (is_pause or not self._dialect.asking_primes):
                answers = self._session.ask_again(self._questions)
                self._match(answers, exact=batch == 1, counts=is_pause)

    def _match(self, replies: list[Output], *, exact: bool = True, counts: bool = True) -> None:
        """Note which replies match the open expectations.

        Args:
            replies: What the reasoner has just printed.
            exact: Whether they are known to have come at the current cycle.
            counts: Whether they can be evidence. If not, they only date an answer.
        """
        cycle = self._cycles if exact else None
        for tracked in self._open_checks():
            for index, output in enumerate(replies, len(self._outputs)):
                # With a match for every expectation, one is sure to be left for this one.
                if len(tracked.matches) >= len(self._checks) and tracked.check.kind != "await":
                    break
                if tracked.matcher.matches(output):
                    tracked.first_seen = cycle if tracked.first_seen is None else tracked.first_seen
                    if counts:
                        tracked.matches[index], tracked.first_seen = tracked.first_seen, None
        if counts:
            self._outputs += replies

    def _open_checks(self) -> list[TrackedCheck]:
        """Return the expectations, not judged yet, for which what is printed now counts."""
        return [w for w in self._checks.values() if w.met is None and w.from_line <= self._line]

    def _checks_needing_output(self) -> list[TrackedCheck]:
        """Return the open expectations with no unused match, and every open `await`."""
        return [
            tracked
            for tracked in self._open_checks()
            if tracked.check.kind == "await" or all(n in self._owners for n in tracked.matches)
        ]
