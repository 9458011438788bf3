"""A run's task: playing a batch of tests in one process, and making a result of each."""

import statistics
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from threading import Event
from typing import Any

from runtally.evaluators.nal.reasoners.dialect import Inexpressible
from runtally.evaluators.nal.reasoners.launching import Reasoner
from runtally.evaluators.nal.reasoners.session import Session
from runtally.evaluators.nal.running.conclusions import conclusions_digest
from runtally.evaluators.nal.running.native_trial import NativeTrial, require_native
from runtally.evaluators.nal.running.trial import (
    EXACT_CYCLES,
    ExpectationUnmet,
    Trial,
    require_expressible,
)
from runtally.evaluators.nal.suite.loading import NalTest
from runtally.plugin import (
    Batch,
    Case,
    InputError,
    Result,
    Status,
    Text,
)
from runtally.plugin.display import duration, steps_text
from runtally.plugin.files.unchanged import require_as_recorded
from runtally.plugin.processes import ChildFault

PlacedTest = tuple[NalTest, Case]


@dataclass(frozen=True)
class TestBatch:
    """The tests that one process of a reasoner runs in turn.

    Attributes:
        reasoner: What runs them.
        tests: Each test with its case.
        timeout: The seconds that one test may take.
        exact_steps: Whether to find exact first cycles however long a test is.
        repeat: How often to play each test.
        is_only_reasoner: Whether the run has no other, so saved outputs need not name it.
    """

    reasoner: Reasoner
    tests: Sequence[PlacedTest]
    timeout: float
    exact_steps: bool
    repeat: int
    is_only_reasoner: bool

    @property
    def key(self) -> str:
        """The task's key, by which a resumed run knows what is done."""
        return f"{self.reasoner.name} {self.tests[0][1].position}"

    def run(self, stop: Event) -> Generator[Batch, None, None]:
        """Play the tests, and yield each one's result with its script as soon as it is known.

        Raises:
            InputError: The reasoner's program changed during the run.
        """
        with closing(Session(self.reasoner, self.timeout, stop)) as session:
            for test, case in self.tests:
                plays = []
                for _ in range(self.repeat):
                    play = self._judge(test, case, session)
                    if len(self.tests) == 1:
                        session.close()  # A test that needs its own process needs it each time.
                    elif not session.end():
                        # Earlier tests may have changed this result, so a new process decides.
                        play = self._judge(test, case, session)
                        session.end()
                    plays.append(play)
                require_as_recorded(self.reasoner.code)
                result, unstable = combine_repeats([result for result, _ in plays])
                warnings = [*(warning for _, told in plays for warning in told), *unstable]
                yield Batch([result], [Text(test.text.encode())], warnings)

    def _judge(self, test: NalTest, case: Case, session: Session) -> tuple[Result, list[str]]:
        """Play a test once, and return its result and any warnings."""
        name = self.reasoner.name

        def result(status: Status, message: str, **fields: Any) -> Result:
            return Result(name, case, status, (int(status == "pass"), 1), message=message, **fields)

        if test.script is None:
            return result("error", test.fault), []
        try:
            require_expressible(test.script, self.reasoner.dialect)
            require_native(test.script, self.reasoner.dialect)
            session.begin()
        except Inexpressible as reason:
            return result("skip", str(reason)), []
        except ChildFault as fault:
            message = f"at start-up, {session.close_after_fault(fault)}"
            return result("error", message, logs=session.logs()), [f"{name}: {message}"]
        trial = (
            NativeTrial(test.script, session, exact=self.exact_steps, where=test.path)
            if test.script.style
            else Trial(
                test,
                self.reasoner,
                session,
                exact=self.exact_steps,
                is_only_reasoner=self.is_only_reasoner,
            )
        )
        status, message = _play(trial, session)
        judged = status in ("pass", "fail")
        detail = trial.detail()
        # Later cycles are known only with --exact-steps, which must not make a change.
        cycles = [check["first_cycle"] for check in detail["checks"]]
        cycles = [cycle if (cycle or 0) <= EXACT_CYCLES else None for cycle in cycles]
        return result(
            status,
            message,
            steps=trial.steps if judged else None,
            seconds=session.seconds if judged else None,
            detail=detail,
            logs=session.logs(),
            answer=conclusions_digest(session.outputs, session.dialect, cycles) if judged else "",
        ), trial.warnings


def _play(trial: Trial | NativeTrial, session: Session) -> tuple[Status, str]:
    """Play a trial, and turn the way in which it ends into a status and a message."""
    try:
        trial.play()
    except ExpectationUnmet as reason:
        return "fail", str(reason)
    except Inexpressible as reason:
        return "skip", str(reason)
    except InputError as fault:
        return "error", str(fault)
    except ChildFault as fault:
        return "error", session.close_after_fault(fault)
    return "pass", ""


def combine_repeats(plays: Sequence[Result]) -> tuple[Result, list[str]]:
    """Merge several plays of one test. It passes only if they all do.

    Returns:
        The first play that did not pass, or else the first of all, with the median time; and a
        warning if the verdict, the steps or the conclusions varied.
    """
    kept = next((play for play in plays if play.status != "pass"), plays[0])
    if len(plays) == 1 or kept.status == "skip":
        return kept, []
    times = [play.seconds for play in plays if play.seconds is not None]
    outcomes = list(dict.fromkeys(f"{p.status} {steps_text(p.steps)}".strip() for p in plays))
    varies = "verdict" if len({play.status for play in plays}) > 1 else "steps"
    facts = [f"its {varies} varied: {', '.join(outcomes)}"] if len(outcomes) > 1 else []
    if not facts and len({play.answer for play in plays}) > 1:
        varies, facts = "conclusions", ["its conclusions varied"]
    warnings = [f"{kept.case.key} is unstable on {kept.system}: {fact}" for fact in facts]
    # An error is conspicuous already, and `retry` would carry the warning over to a mended run.
    told = [] if kept.status == "error" else warnings
    if times:
        facts.append(f"{duration(min(times))} to {duration(max(times))} over {len(times)} plays")
    repeats = [{"status": p.status, "steps": p.steps, "seconds": p.seconds} for p in plays]
    return replace(
        kept,
        seconds=statistics.median(times) if kept.seconds is not None else None,
        message="; ".join(filter(None, [kept.message, *facts])),
        detail=(kept.detail or {"checks": []})
        | {"repeats": repeats, "varies": varies if warnings else None},
    ), told
