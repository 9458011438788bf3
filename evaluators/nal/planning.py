"""Planning a run: which tests run on which reasoners, and which of them share a process."""

from collections.abc import Iterator

from runtally.evaluators.nal.metrics import COUNTS, PASS_RATE
from runtally.evaluators.nal.narsese.parser import NarseseError, parse_sentence
from runtally.evaluators.nal.reasoners.checks import require_stepped_clocks
from runtally.evaluators.nal.reasoners.dialect import Dialect
from runtally.evaluators.nal.reasoners.discovery import choose_reasoners
from runtally.evaluators.nal.reasoners.java import is_java
from runtally.evaluators.nal.running.task import PlacedTest, TestBatch
from runtally.evaluators.nal.suite.loading import NalTest, gather_tests
from runtally.evaluators.nal.suite.native_script import ONA, OPENNARS
from runtally.evaluators.nal.suite.script import Command, Script, Verbatim
from runtally.evaluators.nal.suite.selection import select_tests
from runtally.evaluators.nal.suite.variants import with_variants
from runtally.plugin import (
    Case,
    Context,
    Layout,
    Options,
    Plan,
    Retry,
    Task,
    digest,
    short_digest,
)

# Tests share a process in fixed batches, so that the number of jobs cannot change a result.
_TESTS_PER_BATCH = 40
_LONG_CYCLES = 5000


def plan_run(options: Options, context: Context) -> Plan:
    """Plan `runtally run nal`, with a task for each reasoner and batch of tests.

    Each reasoner is started once here, to check that its clock runs only when asked.

    Raises:
        InputError: A suite or a reasoner cannot be found or used, or no test is selected.
    """
    everything = gather_tests(options["suite"], context, keep_going=options["keep_going"])
    tests, unmatched = select_tests(everything, options["only"], options["skip"])
    tests, unvaried = with_variants(tests, options["vary"]) if options["vary"] else (tests, [])
    reasoners, left_out = choose_reasoners(options["reasoner"], context)
    reasoners, doubts = require_stepped_clocks(reasoners, options["timeout"])
    entries = [(test, _case(test, position)) for position, test in enumerate(tests)]
    contents = short_digest([(case.key, case.fingerprint) for _, case in entries])
    settings = {
        "tests": f"{len(tests)} with hash {contents[:8]}",
        "exact steps": "on" if options["exact_steps"] else "off",
        "fresh processes": "on" if options["fresh"] else "off",
    }
    if options["vary"]:
        settings["variants of each test"] = str(options["vary"])
    if options["repeat"] > 1:
        settings["plays of each test"] = str(options["repeat"])
    if tolerances := sorted({str(r.tolerance) for r in reasoners if r.tolerance}):
        settings["tolerance"] = ", ".join(tolerances)

    def tasks(retry: Retry | None = None) -> list[Task]:
        batches = [
            TestBatch(
                reasoner,
                batch,
                options["timeout"],
                options["exact_steps"],
                options["repeat"],
                len(reasoners) == 1,
            )
            for reasoner in reasoners
            for batch in _split_into_batches(
                _wanted(entries, reasoner.name, retry), reasoner.dialect, fresh=options["fresh"]
            )
        ]
        batches.sort(key=_start_order)
        return [Task(b.key, context.remote(b.run, b.reasoner.inputs)) for b in batches]

    return Plan(
        layout=Layout([r.system() for r in reasoners], COUNTS, [PASS_RATE], settings),
        inputs=[file for source in (*tests, *reasoners) for file in source.inputs],  # type: ignore[attr-defined]
        tasks=tasks(),
        retry_tasks=tasks,
        total=len(tests) * len(reasoners),
        # OpenNARS's shells sleep between lines. ONA does not, and each process takes 1 GB.
        jobs_per_core=2 if all(is_java(r.command[0]) for r in reasoners) else 1,
        warnings=[
            *doubts,
            *left_out,
            *unmatched,
            *unvaried,
            *(warning for test in tests for warning in (*test.warnings, test.fault) if warning),
        ],
    )


def _case(test: NalTest, position: int) -> Case:
    tags = {"rule": test.title, "test": test.original}
    return Case(
        key=test.id,
        group=test.group,
        position=position,
        fingerprint=test.fingerprint,
        name=test.title,
        tags={tag: value for tag, value in tags.items() if value} or None,
        detail={"path": str(test.path), "script": digest(test.text.encode())},
    )


def _wanted(entries: list[PlacedTest], reasoner: str, retry: Retry | None) -> list[PlacedTest]:
    """Return the tests that a reasoner plays: all of them, unless the run is a retry."""
    if retry is None:
        return entries
    return [(test, case) for test, case in entries if case.position in retry.positions[reasoner]]


def _is_long(test: NalTest) -> bool:
    """Tell whether a test allows so many cycles that it should be a task of its own."""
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


def _split_into_batches(
    entries: list[PlacedTest], dialect: Dialect, *, fresh: bool
) -> Iterator[list[PlacedTest]]:
    """Divide the tests into lists that can each run in one process, with resets between them."""
    never_shares = fresh or not dialect.reset or not dialect.reset_is_clean
    sharing: dict[tuple[str, ...], list[PlacedTest]] = {}
    for test, case in entries:
        script = test.script or Script([], [])
        # A reset from the configuration may keep the volume, so only tests that agree on it share.
        volumes = _volumes(script) if dialect.protocol else ()
        if never_shares or volumes is None or _is_long(test) or _needs_own_process(script, dialect):
            yield [(test, case)]
        else:
            sharing.setdefault(volumes, []).append((test, case))
    for alike in sharing.values():
        for start in range(0, len(alike), _TESTS_PER_BATCH):
            yield alike[start : start + _TESTS_PER_BATCH]


def _start_order(batch: TestBatch) -> tuple[bool, bool, int]:
    """Sort key: the first test, for quick feedback, then long ones, so that none is left last."""
    test, case = batch.tests[0]
    return case.position > 0, not _is_long(test), case.position
