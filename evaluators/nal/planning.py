"""Cutting tests x reasoners into tasks, and judging each cell."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from threading import Event
from typing import Any

from runtally.evaluators.nal.clock import require_still_clocks
from runtally.evaluators.nal.dialect import Dialect, Inexpressible
from runtally.evaluators.nal.native_script import ONA
from runtally.evaluators.nal.native_trial import NativeTrial, require_native
from runtally.evaluators.nal.reasoners import Reasoner, choose_reasoners
from runtally.evaluators.nal.repeats import combine
from runtally.evaluators.nal.script import Script, Verbatim
from runtally.evaluators.nal.selection import select
from runtally.evaluators.nal.session import Session
from runtally.evaluators.nal.suite import NalTest, gather_tests
from runtally.evaluators.nal.trial import Trial, Unmet, require_expressible
from runtally.plugin import (
    Batch,
    Case,
    Context,
    Layout,
    Metric,
    Options,
    Plan,
    Result,
    Task,
    Text,
    digest,
)
from runtally.processes import ChildFault
from runtally.records.cases import Status
from runtally.records.digests import short_digest
from runtally.records.errors import InputError

COUNTS = ("passed", "total")
PASS_RATE = Metric("pass_rate", {"passed": "passed", "total": "total"}, {"passed": 1}, {"total": 1})

# Tests share a process in fixed shares, so that the number of jobs cannot change a result.
_TESTS_PER_PROCESS = 40
_LONG_CYCLES = 5000

_Entry = tuple[NalTest, Case]


def plan_run(options: Options, context: Context) -> Plan:
    everything = gather_tests(options["suite"], context, keep_going=options["keep_going"])
    tests, unmatched = select(everything, options["only"], options["skip"])
    reasoners, left_out = choose_reasoners(options["reasoner"], context)
    doubts = require_still_clocks(reasoners, options["timeout"])
    entries = [(test, _case(test, position)) for position, test in enumerate(tests)]
    contents = short_digest([(case.key, case.fingerprint) for _, case in entries])
    settings = {
        "tests": f"{len(tests)} with hash {contents[:8]}",
        "exact steps": "on" if options["exact_steps"] else "off",
        "fresh processes": "on" if options["fresh"] else "off",
    }
    if options["repeat"] > 1:
        settings["plays of each test"] = str(options["repeat"])
    if tolerances := sorted({str(r.tolerance) for r in reasoners if r.tolerance}):
        settings["tolerance"] = ", ".join(tolerances)
    shares = [
        _Share(
            reasoner,
            share,
            options["timeout"],
            options["exact_steps"],
            options["repeat"],
            len(reasoners) == 1,
        )
        for reasoner in reasoners
        for share in _shares(entries, reasoner.dialect, fresh=options["fresh"])
    ]
    shares.sort(key=_urgency)
    return Plan(
        layout=Layout([r.system() for r in reasoners], COUNTS, [PASS_RATE], settings),
        inputs=[file for source in (*tests, *reasoners) for file in source.inputs],  # type: ignore[attr-defined]
        tasks=[Task(s.key, context.remote(s.run, s.reasoner.inputs)) for s in shares],
        total=len(tests) * len(reasoners),
        warnings=[
            *doubts,
            *left_out,
            *unmatched,
            *(warning for test in tests for warning in (*test.warnings, test.fault) if warning),
        ],
    )


def _case(test: NalTest, position: int) -> Case:
    return Case(
        key=test.id,
        group=test.group,
        position=position,
        fingerprint=test.fingerprint,
        name=test.title,
        tags={"rule": test.title} if test.title else None,
        detail={"path": str(test.path), "script": digest(test.text.encode())},
    )


def _is_long(test: NalTest) -> bool:
    return test.script is not None and test.script.most_cycles >= _LONG_CYCLES


def _has_commands(script: Script) -> bool:
    lines = (action.line for _, action in script.actions if isinstance(action, Verbatim))
    return script.style == ONA or any(line.startswith("*") for line in lines)


def _shares(entries: list[_Entry], dialect: Dialect, *, fresh: bool) -> Iterator[list[_Entry]]:
    sharing = []
    for test, case in entries:
        inputs = test.script.sentences if test.script else []
        if (
            fresh
            or not dialect.reset
            or _is_long(test)
            # Its commands may set what a reset leaves as it is.
            or (test.script and _has_commands(test.script))
            or any(map(dialect.needs_own_process, inputs))
        ):
            yield [(test, case)]
        else:
            sharing.append((test, case))
    for start in range(0, len(sharing), _TESTS_PER_PROCESS):
        yield sharing[start : start + _TESTS_PER_PROCESS]


@dataclass(frozen=True)
class _Share:
    """The tests that one process of a reasoner runs in turn."""

    reasoner: Reasoner
    entries: Sequence[_Entry]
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
                    plays.append(self._judge(test, case, session))
                    if len(self.entries) == 1:
                        session.close()  # A test that needs its own process needs it each time.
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
            NativeTrial(test.script, session, exact=self.exact)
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


def _urgency(share: _Share) -> tuple[bool, bool, int]:
    """The first tests give something to watch; long ones follow, so that none is left for last."""
    test, case = share.entries[0]
    return case.position > 0, not _is_long(test), case.position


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
