"""Cutting tests x reasoners into tasks."""

from collections.abc import Iterator

from runtally.evaluators.nal.clock import require_still_clocks
from runtally.evaluators.nal.dialect import Dialect
from runtally.evaluators.nal.metrics import COUNTS, PASS_RATE
from runtally.evaluators.nal.narsese.parser import NarseseError, parse_sentence
from runtally.evaluators.nal.native_script import ONA, OPENNARS
from runtally.evaluators.nal.reasoners import choose_reasoners
from runtally.evaluators.nal.script import Command, Script, Verbatim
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
    short_digest,
)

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


def _needs_own_process(script: Script, dialect: Dialect) -> bool:
    """Whether a test may read or leave state that the reasoner's reset does not clear."""
    lines = [action.line for _, action in script.actions if isinstance(action, Verbatim)]
    if script.style == ONA or any(line.startswith("*") for line in lines):
        return True  # Its commands may change settings.
    try:
        inputs = [*script.sentences, *(parse_sentence(x) for x in lines if not x.isdecimal())]
    except NarseseError:
        return True
    return any(map(dialect.needs_own_process, inputs))


def _volumes(script: Script) -> tuple[str, ...] | None:
    """The volumes that a test sets, or None if it sets one only after it has begun."""
    actions = [action for _, action in script.actions]
    volumes = tuple(a.argument for a in actions if isinstance(a, Command) and a.name == "VOL")
    if script.style == OPENNARS:
        return ("100",)
    return volumes if not volumes or actions[0] == Command("VOL", volumes[0]) else None


def _shares(
    entries: list[PlacedTest], dialect: Dialect, *, fresh: bool
) -> Iterator[list[PlacedTest]]:
    """Divide the tests into lists that can each run in one process."""
    never_shares = fresh or not dialect.reset or not dialect.reset_is_clean
    sharing: dict[tuple[str, ...], list[PlacedTest]] = {}
    for test, case in entries:
        script = test.script or Script([], [])
        # A reset from the configuration may keep the volume, so only tests that agree on it share.
        volumes = _volumes(script) if dialect.described else ()
        if never_shares or volumes is None or _is_long(test) or _needs_own_process(script, dialect):
            yield [(test, case)]
        else:
            sharing.setdefault(volumes, []).append((test, case))
    for alike in sharing.values():
        for start in range(0, len(alike), _TESTS_PER_PROCESS):
            yield alike[start : start + _TESTS_PER_PROCESS]


def _urgency(share: Share) -> tuple[bool, bool, int]:
    """The first tests give something to watch; long ones follow, so that none is left for last."""
    test, case = share.entries[0]
    return case.position > 0, not _is_long(test), case.position
