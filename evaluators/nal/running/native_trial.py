"""Playing one test in OpenNARS's or ONA's own style, and judging it as that project does."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from runtally.evaluators.nal.narsese.parser import NarseseError, parse_sentence
from runtally.evaluators.nal.reasoners.dialect import Dialect, Inexpressible
from runtally.evaluators.nal.reasoners.session import Session
from runtally.evaluators.nal.running.diagnosis import (
    NEVER_DERIVED,
    Diagnosis,
    diagnose,
    look_past_limit,
    wrong_truth,
)
from runtally.evaluators.nal.running.trial import EXACT_CYCLES, ExpectationUnmet, Outcome, as_detail
from runtally.evaluators.nal.suite.expectation import Expectation, Matcher, Output
from runtally.evaluators.nal.suite.native_script import CLOSING_CYCLES, ONA
from runtally.evaluators.nal.suite.script import Claim, Command, RunUntil, Script, Verbatim

# The harness listens to OUT and EXE alone, but OpenNARS 3.0 puts its inputs and answers there too.
_SEARCHED_TYPES = {True: ("OUT", "EXE"), False: ("OUT", "EXE", "IN", "ANSWER")}
_ABSOLUTE_TIME = re.compile(r":!-?[0-9]+:")
_CYCLES_PER_LOOK = 50
_WORDING = {"contains": "output with ", "lacks": "no output with ", "executed": ""}


@dataclass
class _TrackedClaim:
    """An expectation during a trial, with the output `seen` for it and its `cycle`."""

    line: int
    claim: Claim
    seen: Output | None = None
    cycle: int | None = None
    exact: bool = True
    met: bool | None = None
    diagnosis: Diagnosis | None = None

    @property
    def expected(self) -> str:
        """The expectation in words, for messages and the result's detail."""
        claim = self.claim
        least = f"with a confidence of {claim.confidence} or more" if claim.confidence else ""
        words = _WORDING.get(claim.kind, "Answer: ") + claim.text + least
        return words.strip() if claim.text else words.removesuffix(" with ")


def require_native(script: Script, dialect: Dialect) -> None:
    """Raise `Inexpressible` for a test in ONA's style, unless the reasoner speaks as ONA does."""
    if script.style == ONA and dialect.style != ONA:
        raise Inexpressible("the test is in ONA's own style, whose cycles and commands are ONA's")


class NativeTrial:
    """One play of a script in a reasoner's own style. Every expectation is judged, met or not.

    Args:
        script: A script that has a `style`.
        session: The reasoner's session, which has begun.
        exact: Run cycles one at a time even after the first `EXACT_CYCLES`.
        where: The test's file, for warnings.
    """

    def __init__(self, script: Script, session: Session, *, exact: bool, where: object) -> None:
        self._where = where
        self.warnings: list[str] = []
        self._script, self._session, self._exact = script, session, exact
        self._dialect = session.dialect
        self._is_native = self._dialect.style == script.style
        self._checks = {line: _TrackedClaim(line, claim) for line, claim in script.claims}
        self._questions: list[str] = []
        self._complaints: list[str] = []
        self._output_tests: list[tuple[_TrackedClaim, Callable[[Output], bool]]] = []
        self._input_cycles: list[int] = []
        self._cycles = self._reset_at = 0

    @property
    def steps(self) -> list[int]:
        """The cycle by which each output that must come had come."""
        found = (w.cycle for w in self._checks.values() if w.claim.kind == "contains")
        return [cycle for cycle in found if cycle is not None]

    def detail(self) -> dict[str, Any]:
        """Return the result's detail, however far the play got."""
        outcomes = [
            Outcome(
                line=tracked.line,
                expected=tracked.expected,
                met=tracked.met,
                steps=tracked.cycle if tracked.met else None,
                first_cycle=tracked.cycle if tracked.met and tracked.exact else None,
                output=tracked.seen.line.strip() if tracked.met and tracked.seen else None,
                diagnosis=tracked.diagnosis,
            )
            for tracked in self._checks.values()
        ]
        return as_detail(self._cycles, self._input_cycles, outcomes)

    def play(self) -> None:
        """Carry out the script. The test has passed if this returns.

        Raises:
            ExpectationUnmet: The test failed.
            Inexpressible: It is to be skipped, since its verdict would prove nothing.
            ChildFault: The reasoner crashed or broke a limit.
        """
        (self._play_ona if self._script.style == ONA else self._play_opennars)()
        checks = list(self._checks.values())
        binding = [tracked for tracked in checks if tracked.claim.kind != "hoped"]
        if not binding:
            answered = f"{sum(bool(tracked.met) for tracked in checks)} of {len(checks)}"
            raise Inexpressible(
                f"with no Truth, it cannot fail; {answered} questions were answered"
            )
        unmet = [tracked for tracked in binding if not tracked.met]
        # What must not come is also absent if its premise was refused, or if it cannot be printed.
        unproven = unmet + [tracked for tracked in binding if tracked.claim.kind == "lacks"]
        if self._complaints and unproven:
            raise Inexpressible(self._complaints[0])
        self.warnings += [f"{self._where} ran without the line {c}" for c in self._complaints]
        # Other reasoners count time in their own ways.
        timed = [w for w in unproven if not self._is_native and _ABSOLUTE_TIME.search(w.claim.text)]
        for tracked in unmet:
            if tracked not in timed:
                assert tracked.diagnosis
                found = tracked.diagnosis = self._if_late(tracked) or tracked.diagnosis
                raise ExpectationUnmet(
                    f"line {tracked.line}: {found.cause}:"
                    f" expected {tracked.expected}{found.details}"
                )
        if timed:
            reason = "only OpenNARS 3.0 can match absolute times such as :!6:"
            raise Inexpressible(f"line {timed[0].line}: {reason}")

    def _play_ona(self) -> None:
        """Play ONA's style, sending all lines up to the next expectation at once.

        An operator may read its result from the line that follows, so no sentinel may come between.
        """
        waiting: list[str] = []
        executed = used = None
        for line, action in self._script.actions:
            if isinstance(action, Verbatim):
                waiting += [action.line, *(self._session.setup if action.line == "*reset" else ())]
                self._cycles += int(action.line) if action.line.isdecimal() else 0
                continue
            outputs, waiting = self._session.exchange(waiting), []
            executed = next((o for o in reversed(outputs) if o.line.startswith("^")), executed)
            tracked = self._checks[line]
            if tracked.claim.kind != "executed":
                self._judge_answer(tracked, [o for o in outputs if o.line.startswith("Answer:")])
                continue
            tracked.seen = executed
            if executed is None:
                tracked.diagnosis = Diagnosis("never executed")
            elif executed.line.strip() != tracked.claim.text:
                tracked.diagnosis = Diagnosis("wrong operation", executed)
            elif executed is used:
                # ONA's harness would let one execution meet any number of expectations.
                note = "the execution that met an earlier expectation counts once"
                tracked.diagnosis = Diagnosis("not executed again", executed, note)
            else:
                used = executed
            tracked.met = tracked.diagnosis is None

    def _judge_answer(self, tracked: _TrackedClaim, answers: Sequence[Output]) -> None:
        """Judge an expectation in ONA's style by the answers since the one before it."""
        claim = tracked.claim
        fitting = [answer for answer in answers if claim.text in answer.line]
        tracked.seen = max(fitting or answers[-1:], key=_confidence, default=None)
        tracked.met = any(_answers(claim, answer) for answer in fitting)
        if tracked.met:
            return
        if tracked.seen and fitting:
            tracked.diagnosis = wrong_truth(tracked.seen, self._script, tracked.line)
        elif tracked.seen:
            tracked.diagnosis = Diagnosis("wrong answer", tracked.seen)
        else:
            derived = (o for o in self._session.outputs if o.type == "OUT" and claim.text in o.line)
            nearest = max(derived, key=_confidence, default=None)
            tracked.diagnosis = Diagnosis("never answered" if nearest else NEVER_DERIVED, nearest)

    def _diagnose_text(self, tracked: _TrackedClaim) -> Diagnosis:
        """Say why an expectation in OpenNARS's style was not met."""
        if tracked.seen:
            return Diagnosis("forbidden output", tracked.seen)
        text = tracked.claim.text.strip()
        # The text may stop anywhere, such as within the truth value or before the punctuation.
        for attempt in (text, f"{text}%", text.partition("%")[0], f"{text}."):
            with suppress(NarseseError):
                expected = Expectation("OUT", parse_sentence(attempt), None)
                matcher = Matcher(expected, self._dialect.normalise, Decimal(0))
                return diagnose(
                    matcher, self._session.outputs, self._script, self._script.last_line + 1
                )
        if operator := re.search(r"\^\w+", text):
            executed = (
                o for o in self._session.outputs if o.operation and o.operation.head == operator[0]
            )
            nearest = next(executed, None)
            return Diagnosis("wrong arguments" if nearest else "never executed", nearest)
        return Diagnosis(NEVER_DERIVED)

    def _if_late(self, tracked: _TrackedClaim) -> Diagnosis | None:
        """Run on, to see whether an output comes late. Inputs after its line would mislead."""
        claim = tracked.claim

        def fits(output: Output) -> bool:
            if claim.kind == "answered":
                return output.type == "OUT" and _answers(claim, output)
            if claim.kind == "executed":
                return output.line.strip() == claim.text
            matches = next(test for one, test in self._output_tests if one is tracked)
            return output.type in _SEARCHED_TYPES[self._is_native] and matches(output)

        is_followed = self._script.style == ONA and tracked.line < self._script.last_line
        if claim.kind == "lacks" or is_followed:
            return None
        cycles = self._cycles
        return look_past_limit(self._session, fits, self._questions, cycles=cycles, allowed=cycles)

    def _play_opennars(self) -> None:
        """Play OpenNARS's style, in which every expectation is about the whole run's output."""
        self._output_tests = [
            (tracked, self._output_test(tracked.claim)) for tracked in self._checks.values()
        ]
        self._send(self._dialect.translate_command(Command("VOL", "100"), self._script) or ())
        for number, action in self._script.actions:
            if isinstance(action, RunUntil):
                self._run(self._reset_at + action.cycle - self._cycles)
            elif isinstance(action, Verbatim):
                try:
                    self._feed(action.line)
                except (Inexpressible, NarseseError) as reason:
                    raise Inexpressible(f"line {number}: {reason}") from None
        self._run(CLOSING_CYCLES)
        for tracked in self._checks.values():
            tracked.met = (tracked.seen is None) == (tracked.claim.kind == "lacks")
            tracked.diagnosis = None if tracked.met else self._diagnose_text(tracked)

    def _feed(self, line: str) -> None:
        """Send a line of an OpenNARS test: unchanged to OpenNARS 3.0, and translated to others."""
        if line.startswith("**"):
            self._reset_at = self._cycles
        if line.isdecimal():
            self._run(int(line))
            return
        self._input_cycles.append(self._cycles)
        if self._is_native:
            if complaint := self._dialect.input_error(self._send([line])):
                self._complaints.append(f"{line.strip()[:60]}: {complaint}")
            self._send(self._session.setup if line.startswith(("**", "*reset")) else ())
        elif line.startswith("*volume="):
            self._send(
                self._dialect.translate_command(Command("VOL", line[8:]), self._script) or ()
            )
        elif line.startswith("**") and self._dialect.reset:
            self._send([*self._dialect.reset, *self._session.setup])
            self._feed("*volume=100")
        elif line.startswith("*"):
            raise Inexpressible(f"{self._dialect.title} has no translation for {line}")
        else:
            sentence = parse_sentence(line)
            spelt = self._dialect.format_input(sentence)
            self._questions += [spelt] if sentence.punctuation == "?" else []
            if refusal := self._dialect.refusal_reason(sentence, self._send([spelt])):
                raise Inexpressible(refusal)

    def _run(self, cycles: int) -> None:
        """Run cycles, but stop once every expectation's text has come: the verdict is fixed."""
        end = self._cycles + cycles
        while self._cycles < end and (waiting := [w for w in self._checks.values() if not w.seen]):
            wanted = any(tracked.claim.kind == "contains" for tracked in waiting)
            single = wanted and (self._exact or self._cycles < EXACT_CYCLES)
            batch = 1 if single else min(_CYCLES_PER_LOOK, end - self._cycles)
            self._cycles += batch
            self._match(self._session.run_cycles(batch), exact=batch == 1)
        self._match(self._session.ask_again(self._questions), exact=False)

    def _send(self, lines: Sequence[str], *, exact: bool = True) -> list[Output]:
        """Send any lines, and return the replies once they are matched."""
        return self._match(self._session.exchange(lines) if lines else [], exact=exact)

    def _match(self, replies: list[Output], *, exact: bool) -> list[Output]:
        """Note each expectation whose text comes for the first time, and return the replies."""
        heard = [reply for reply in replies if reply.type in _SEARCHED_TYPES[self._is_native]]
        for tracked, matches in self._output_tests:
            if not tracked.seen and (found := next(filter(matches, heard), None)):
                tracked.seen, tracked.cycle, tracked.exact = found, self._cycles, exact
        return replies

    def _output_test(self, claim: Claim) -> Callable[[Output], bool]:
        """Return a function that tells whether an output has a claim's text.

        Other reasoners spell otherwise than OpenNARS 3.0, so theirs are matched by structure.
        """
        if not self._is_native:
            with suppress(NarseseError):
                sentence = parse_sentence(claim.text)
                self._dialect.require_supported(sentence)
                matchers = {
                    kind: Matcher(
                        Expectation(kind, sentence, None), self._dialect.normalise, Decimal(0)
                    )
                    for kind in _SEARCHED_TYPES[False]
                }
                # A line without a truth value proves neither that one came nor that it did not.
                fits = Matcher.could_match if claim.kind == "lacks" else Matcher.matches
                return lambda output: fits(matchers[output.type], output)
            if claim.text:
                raise Inexpressible(
                    f"'{claim.text}' is no whole sentence, so only OpenNARS 3.0 can match it"
                )
        if _ABSOLUTE_TIME.search(claim.text):
            return lambda output: claim.text in (self._dialect.with_absolute_time(output) or "")
        return lambda output: claim.text in (output.narsese or output.line)


def _confidence(answer: Output) -> Decimal:
    found = re.search(r"confidence=([0-9]+\.[0-9]+)", answer.line)
    return Decimal(found[1] if found else 0)


def _answers(claim: Claim, output: Output) -> bool:
    """Tell whether a line has the text of an expected answer, with enough confidence."""
    return claim.text in output.line and _confidence(output) >= Decimal(claim.confidence or 0)
