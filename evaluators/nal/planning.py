"""Cutting tests x reasoners into tasks."""

from collections.abc import Iterator

from runtally.evaluators.nal.clock import require_still_clocks
from runtally.evaluators.nal.dialect import Dialect
from runtally.evaluators.nal.metrics import COUNTS, PASS_RATE
from runtally.evaluators.nal.native_script import ONA
from runtally.evaluators.nal.reasoners import choose_reasoners
from runtally.evaluators.nal.script import Script, Verbatim
from runtally.evaluators.nal.selection import select
from runtally.evaluators.nal.share import PlacedTest, Share
from runtally.evaluators.nal.suite import NalTest, gather_tests
from runtally.plugin import (
    Case,
    Context,
    Layout,
    Options,
    Plan,
    Task,
    digest,
)
from runtally.records.digests import short_digest

# Tests share a process in fixed shares, so that the number of jobs cannot change a result.
_TESTS_PER_PROCESS = 40
_LONG_CYCLES = 5000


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
        Share(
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


def _shares(
    entries: list[PlacedTest], dialect: Dialect, *, fresh: bool
) -> Iterator[list[PlacedTest]]:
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


def _urgency(share: Share) -> tuple[bool, bool, int]:
    """The first tests give something to watch; long ones follow, so that none is left for last."""
    test, case = share.entries[0]
    return case.position > 0, not _is_long(test), case.position
