"""Judging the tests that share one process of a reasoner."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from threading import Event
from typing import Any

from runtally.evaluators.nal.dialect import Inexpressible
from runtally.evaluators.nal.launching import Reasoner
from runtally.evaluators.nal.native_trial import NativeTrial, require_native
from runtally.evaluators.nal.repeats import combine
from runtally.evaluators.nal.session import Session
from runtally.evaluators.nal.suite import NalTest
from runtally.evaluators.nal.trial import Trial, Unmet, require_expressible
from runtally.plugin import (
    Batch,
    Case,
    InputError,
    Result,
    Status,
    Text,
)
from runtally.plugin.files.unchanged import require_as_recorded
from runtally.plugin.processes import ChildFault

PlacedTest = tuple[NalTest, Case]


@dataclass(frozen=True)
class Share:
    """The tests that one process of a reasoner runs in turn."""

    reasoner: Reasoner
    entries: Sequence[PlacedTest]
    timeout: float
    exact: bool
    repeat: int
    alone: bool

    @property
    def key(self) -> str:
        return f"{self.reasoner.name} {self.entries[0][1].position}"

    def run(self, stop: Event) -> Generator[Batch, None, None]:
        with closing(Session(self.reasoner, self.timeout, stop)) as session:
            for test, case in self.entries:
                plays = []
                for _ in range(self.repeat):
                    play = self._judge(test, case, session)
                    if len(self.entries) == 1:
                        session.close()  # A test that needs its own process needs it each time.
                    elif not session.end():
                        # Earlier tests may have changed this result, so a new process decides.
                        play = self._judge(test, case, session)
                        session.end()
                    plays.append(play)
                require_as_recorded(self.reasoner.code)
                result, unstable = combine([result for result, _ in plays])
                warnings = [*(warning for _, told in plays for warning in told), *unstable]
                yield Batch([result], [Text(test.text.encode())], warnings)

    def _judge(self, test: NalTest, case: Case, session: Session) -> tuple[Result, list[str]]:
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
            message = f"at start-up, {session.describe(fault)}"
            return result("error", message, logs=session.logs()), [f"{name}: {message}"]
        trial = (
            NativeTrial(test.script, session, exact=self.exact, where=test.path)
            if test.script.style
            else Trial(test, self.reasoner, session, exact=self.exact, alone=self.alone)
        )
        status, message = _play(trial, session)
        judged = status in ("pass", "fail")
        return result(
            status,
            message,
            steps=trial.steps if judged else None,
            seconds=session.seconds if judged else None,
            detail=trial.detail(),
            logs=session.logs(),
        ), trial.warnings


def _play(trial: Trial | NativeTrial, session: Session) -> tuple[Status, str]:
    try:
        trial.play()
    except Unmet as reason:
        return "fail", str(reason)
    except Inexpressible as reason:
        return "skip", str(reason)
    except InputError as fault:
        return "error", str(fault)
    except ChildFault as fault:
        return "error", session.describe(fault)
    return "pass", ""
