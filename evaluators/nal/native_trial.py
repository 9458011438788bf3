"""One test in OpenNARS's or ONA's own style, judged as that project's harness does."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from runtally.evaluators.nal.dialect import Dialect, Inexpressible
from runtally.evaluators.nal.expectation import Expectation, Matcher, Output
from runtally.evaluators.nal.narsese.parser import NarseseError, parse_sentence
from runtally.evaluators.nal.native_script import CLOSING_CYCLES, ONA
from runtally.evaluators.nal.outcomes import Outcome, as_detail
from runtally.evaluators.nal.script import Claim, Command, RunUntil, Script, Verbatim
from runtally.evaluators.nal.session import Session
from runtally.evaluators.nal.trial import EXACT_CYCLES, Unmet

# The harness listens to OUT and EXE alone, but OpenNARS 3.0 puts its inputs and answers there too.
_HEARD = {True: ("OUT", "EXE"), False: ("OUT", "EXE", "IN", "ANSWER")}
_ABSOLUTE_TIME = re.compile(r":!-?[0-9]+:")
_CYCLES_A_LOOK = 50
_WORDING = {"contains": "output with ", "lacks": "no output with ", "executed": ""}


@dataclass
class _Watch:
    line: int
    claim: Claim
    seen: Output | None = None
    cycle: int | None = None
    exact: bool = True
    met: bool | None = None
    nearest: str | None = None
    # Its output was there, but had met an earlier expectation.
    used_up: bool = False

    @property
    def expected(self) -> str:
        claim = self.claim
        least = f"with a confidence of {claim.confidence} or more" if claim.confidence else ""
        words = _WORDING.get(claim.kind, "Answer: ") + claim.text + least
        return words.strip() if claim.text else words.removesuffix(" with ")


def require_native(script: Script, dialect: Dialect) -> None:
    if script.style == ONA and dialect.style != ONA:
        raise Inexpressible("the test is in ONA's own style, whose cycles and commands are ONA's")


class NativeTrial:
    """Like `Trial`, except that every expectation is judged, whatever became of the others."""

    def __init__(self, script: Script, session: Session, *, exact: bool, where: object) -> None:
        self._where = where
        self.warnings: list[str] = []
        self._script, self._session, self._exact = script, session, exact
        self._dialect = session.dialect
        self._at_home = self._dialect.style == script.style
        self._watches = {line: _Watch(line, claim) for line, claim in script.claims}
        self._questions: list[str] = []
        self._complaints: list[str] = []
        self._hearers: list[tuple[_Watch, Callable[[Output], bool]]] = []
        self._cycles = self._reset_at = 0

    @property
    def steps(self) -> list[int]:
        """The cycle by which each output that must come had come."""
        found = (w.cycle for w in self._watches.values() if w.claim.kind == "contains")
        return [cycle for cycle in found if cycle is not None]

    def detail(self) -> dict[str, Any]:
        checks = [
            Outcome(
                line=watch.line,
                expected=watch.expected,
                met=watch.met,
                steps=watch.cycle if watch.met else None,
                first_cycle=watch.cycle if watch.met and watch.exact else None,
                output=watch.seen.line.strip() if watch.met and watch.seen else None,
                nearest=watch.nearest,
            )
            for watch in self._watches.values()
        ]
        return as_detail(self._cycles, checks)

    def play(self) -> None:
        (self._play_ona if self._script.style == ONA else self._play_opennars)()
        watches = list(self._watches.values())
        binding = [watch for watch in watches if watch.claim.kind != "hoped"]
        if not binding:
            answered = f"{sum(bool(watch.met) for watch in watches)} of {len(watches)}"
            raise Inexpressible(
                f"with no Truth, it cannot fail; {answered} questions were answered"
            )
        unmet = [watch for watch in binding if not watch.met]
        # What must not come is also absent if its premise was refused, or if it cannot be printed.
        unproven = unmet + [watch for watch in binding if watch.claim.kind == "lacks"]
        if self._complaints and unproven:
            raise Inexpressible(self._complaints[0])
        self.warnings += [f"{self._where} ran without the line {c}" for c in self._complaints]
        # Other reasoners count time in their own ways.
        timed = [w for w in unproven if not self._at_home and _ABSOLUTE_TIME.search(w.claim.text)]
        for watch in unmet:
            if watch not in timed:
                near = f"; it printed {watch.nearest}" if watch.nearest else ""
                if watch.used_up:
                    near = "; the execution that met an earlier expectation counts once"
                raise Unmet(f"line {watch.line}: expected {watch.expected}{near}")
        if timed:
            reason = "only OpenNARS 3.0 can match absolute times such as :!6:"
            raise Inexpressible(f"line {timed[0].line}: {reason}")

    def _play_ona(self) -> None:
        """Lines go in stretches: an operator may read its result from the line that follows."""
        waiting: list[str] = []
        executed = used = None
        for line, action in self._script.actions:
            if isinstance(action, Verbatim):
                waiting.append(action.line)
                self._cycles += int(action.line) if action.line.isdecimal() else 0
                continue
            outputs, waiting = self._session.exchange(waiting), []
            executed = next((o for o in reversed(outputs) if o.line.startswith("^")), executed)
            watch = self._watches[line]
            if watch.claim.kind == "executed":
                watch.seen = executed
                watch.met = executed is not None and executed.line.strip() == watch.claim.text
                # ONA's harness would let one execution meet any number of expectations.
                watch.used_up = watch.met and executed is used
                watch.met, used = watch.met and not watch.used_up, executed if watch.met else used
            else:
                answers = [o for o in outputs if o.line.startswith("Answer:")]
                fitting = [o for o in answers if watch.claim.text in o.line]
                watch.seen = max(fitting or answers[-1:], key=_confidence, default=None)
                least = Decimal(watch.claim.confidence or 0)
                watch.met = any(_confidence(answer) >= least for answer in fitting)
            watch.nearest = watch.seen.line.strip() if watch.seen and not watch.met else None

    def _play_opennars(self) -> None:
        self._hearers = [(watch, self._hearer(watch.claim)) for watch in self._watches.values()]
        self._hear(self._dialect.command(Command("VOL", "100"), self._script) or ())
        for number, action in self._script.actions:
            if isinstance(action, RunUntil):
                self._run(self._reset_at + action.cycle - self._cycles)
            elif isinstance(action, Verbatim):
                try:
                    self._feed(action.line)
                except (Inexpressible, NarseseError) as reason:
                    raise Inexpressible(f"line {number}: {reason}") from None
        self._run(CLOSING_CYCLES)
        for watch in self._watches.values():
            watch.met = (watch.seen is None) == (watch.claim.kind == "lacks")
            watch.nearest = watch.seen.line.strip() if watch.seen and not watch.met else None

    def _feed(self, line: str) -> None:
        if line.startswith("**"):
            self._reset_at = self._cycles
        if line.isdecimal():
            self._run(int(line))
        elif self._at_home:
            if complaint := self._dialect.complaint(self._hear([line])):
                self._complaints.append(f"{line.strip()[:60]}: {complaint}")
        elif line.startswith("*volume="):
            self._hear(self._dialect.command(Command("VOL", line[8:]), self._script) or ())
        elif line.startswith("**") and self._dialect.reset:
            self._hear([*self._dialect.reset])
            self._feed("*volume=100")
        elif line.startswith("*"):
            raise Inexpressible(f"{self._dialect.title} has no translation for {line}")
        else:
            sentence = parse_sentence(line)
            spelt = self._dialect.say(sentence)
            self._questions += [spelt] if sentence.punctuation == "?" else []
            if refusal := self._dialect.refusal(sentence, self._hear([spelt])):
                raise Inexpressible(refusal)

    def _run(self, cycles: int) -> None:
        """More cycles cannot change a verdict once everything that is listened for has come."""
        end = self._cycles + cycles
        while self._cycles < end and (waiting := [w for w in self._watches.values() if not w.seen]):
            wanted = any(watch.claim.kind == "contains" for watch in waiting)
            single = wanted and (self._exact or self._cycles < EXACT_CYCLES)
            batch = 1 if single else min(_CYCLES_A_LOOK, end - self._cycles)
            self._cycles += batch
            self._hear([self._dialect.cycles(batch)], exact=batch == 1)
        if self._questions:
            self._hear(self._dialect.ask_again(self._questions), exact=False)

    def _hear(self, lines: Sequence[str], *, exact: bool = True) -> list[Output]:
        replies = self._session.exchange(lines) if lines else []
        heard = [reply for reply in replies if reply.type in _HEARD[self._at_home]]
        for watch, matches in self._hearers:
            if not watch.seen and (found := next(filter(matches, heard), None)):
                watch.seen, watch.cycle, watch.exact = found, self._cycles, exact
        return replies

    def _hearer(self, claim: Claim) -> Callable[[Output], bool]:
        """Another reasoner spells otherwise, so there a whole sentence is matched by structure."""
        if not self._at_home:
            with suppress(NarseseError):
                sentence = parse_sentence(claim.text)
                self._dialect.check(sentence)
                matchers = {
                    kind: Matcher(
                        Expectation(kind, sentence, None), self._dialect.normalise, Decimal(0)
                    )
                    for kind in _HEARD[False]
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
