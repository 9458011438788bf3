"""Trying a reasoner out: does it answer, and does its clock run only when it is asked to?

The steps of a reasoner whose clock runs freely would mean nothing.
"""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from threading import Event

from runtally.evaluators.nal.narsese.parser import parse_sentence
from runtally.evaluators.nal.reasoners.launching import Reasoner
from runtally.evaluators.nal.reasoners.session import Session
from runtally.evaluators.nal.suite.expectation import Output
from runtally.evaluators.nal.suite.script import Command, Script
from runtally.plugin import InputError, raise_together
from runtally.plugin.processes import ChildFault

# A chain, from which there is much to derive.
_PREMISES = [parse_sentence(f"<probe{a} --> probe{b}>.") for a, b in pairwise("ABCDEFGH")]
_QUESTIONS = [parse_sentence(f"<probeA --> probe{b}>?") for b in "CDEFG"]
_ECHO_TEST = parse_sentence("<runtally --> listener>.")
_ATTEMPTS = 3
_CYCLES_TO_SEE_IT_MOVE = 5
_PAUSE_SECONDS = 0.25
_PROBES_AT_ONCE = 2
PROBE_SECONDS = 20
_INFERRED = ("OUT", "ANSWER", "EXE")


def require_stepped_clocks(
    reasoners: Sequence[Reasoner], timeout: float
) -> tuple[list[Reasoner], list[str]]:
    """Start each reasoner, and check that it runs no cycle unasked.

    Args:
        reasoners: Those to check.
        timeout: The seconds that each may take.

    Returns:
        The reasoners, each with the dialect that fits its build; and warnings about configured
        protocols that seem not to fit their reasoner.

    Raises:
        InputError: A reasoner runs unasked, or does not answer in time.
    """

    stop = Event()

    def probe(reasoner: Reasoner) -> InputError | tuple[Reasoner, str | None]:
        # A protocol from the configuration may be wrong, which should not take long to find out.
        seconds = min(timeout, PROBE_SECONDS) if reasoner.dialect.protocol else timeout
        try:
            return _probe(reasoner, seconds, stop)
        except InputError as fault:
            return fault

    with ThreadPoolExecutor(_PROBES_AT_ONCE) as probes:
        try:
            found = list(probes.map(probe, reasoners))
        finally:
            stop.set()  # After Ctrl-C, the pool would wait for a silent reasoner's time limit.
    raise_together([fault for fault in found if isinstance(fault, InputError)])
    probed = [one for one in found if not isinstance(one, InputError)]
    return [reasoner for reasoner, _ in probed], [warning for _, warning in probed if warning]


def check_responds(reasoner: Reasoner) -> tuple[str | None, float]:
    """Start a reasoner, and check that it echoes an input and runs no cycle unasked.

    Returns:
        What is wrong with it or None, and the seconds that it took to answer.
    """
    started = time.perf_counter()
    with closing(Session(reasoner, PROBE_SECONDS, Event())) as session:
        try:
            session.begin()
            replies = session.exchange([reasoner.dialect.format_input(_ECHO_TEST)])
            seconds = time.perf_counter() - started
            if evidence := unasked_progress(session):
                return f"its clock advances unasked: {evidence}", seconds
        except ChildFault as fault:
            return session.close_after_fault(fault), 0
    echoes = any(reply.sentence and reply.sentence.term == _ECHO_TEST.term for reply in replies)
    return None if echoes else "it starts, but does not echo its input", seconds


def _probe(reasoner: Reasoner, seconds: float, stop: Event) -> tuple[Reasoner, str | None]:
    """Check one clock, and fit the dialect. A crash is left for each test to report."""
    # A free-running thread can die as it starts, which leaves a clock that is only stuck.
    for _ in range(_ATTEMPTS):
        with closing(Session(reasoner, seconds, stop)) as session:
            try:
                _begin(session, reasoner.name, seconds)
                if evidence := unasked_progress(session):
                    raise InputError(
                        f"the clock of '{reasoner.name}' advances unasked ({evidence}),"
                        " so its steps would mean nothing",
                        hint="Make it wait for a number of cycles."
                        " For a stock OpenNARS, give the jar alone.",
                    )
                replies = session.run_cycles(_CYCLES_TO_SEE_IT_MOVE)
            except ChildFault:
                return reasoner, None
            if moved := [reply for reply in replies if reply.type in (*_INFERRED, "INFO")]:
                fitted = replace(reasoner, dialect=reasoner.dialect.fitted(session.exchange))
                return fitted, _unreadable_warning(reasoner, moved)
    if not reasoner.dialect.protocol:
        return reasoner, None
    return reasoner, (
        f"'{reasoner.name}' derived nothing from a chain of premises, so its clock could not be"
        " checked; see 'volume' and 'outputs' in its protocol"
    )


def _begin(session: Session, name: str, seconds: float) -> None:
    """Start the reasoner, and refuse one for which every test would wait out its time limit."""
    deadline = time.monotonic() + seconds
    try:
        session.begin()
    except ChildFault as fault:
        if session.setup and time.monotonic() < deadline:
            message = f"'{name}' does not start: {session.close_after_fault(fault)}"
            raise InputError(message, hint="Check the lines of its 'setup'.") from fault
        if not session.dialect.protocol:
            if time.monotonic() < deadline:
                raise
            raise InputError(
                f"'{name}' does not answer: at start-up, {session.close_after_fault(fault)}",
                hint=f"Check that it starts {session.dialect.title}'s shell, or raise --timeout.",
            ) from fault
        sent, awaited = session.dialect.sentinel(1)
        raise InputError(
            f"'{name}' does not answer: {session.close_after_fault(fault)}",
            hint=f'It is sent "{sent}" and must print "{awaited}", after its banner if it has one.'
            " Set 'sentinel' and 'reply' in its protocol.",
        ) from fault


def _unreadable_warning(reasoner: Reasoner, outputs: Sequence[Output]) -> str | None:
    """Return a warning if a configured protocol finds no sentence in a derived line."""
    lines = [o.line for o in outputs if o.type in ("OUT", "ANSWER") and o.sentence is None]
    if not (lines and reasoner.dialect.protocol):
        return None
    return (
        f"no Narsese could be read in this line of '{reasoner.name}', so tests may fail for that"
        f" alone: {lines[0].strip()[:120]}; see 'outputs' in its protocol"
    )


def unasked_progress(session: Session) -> str | None:
    """Give a reasoner premises and no cycles, and return any evidence that it reasons anyway."""
    dialect = session.dialect
    volume = dialect.translate_command(Command("VOL", "100"), Script([], [])) or ()
    *first, last = map(dialect.format_input, _PREMISES)
    # One that prints no derivations shows its progress only in answers.
    session.exchange(
        [*volume, *first, *map(dialect.format_input, _QUESTIONS if dialect.protocol else ())]
    )
    time.sleep(_PAUSE_SECONDS)
    if inferred := [output for output in session.exchange([]) if output.type in _INFERRED]:
        return f"left alone, it printed {inferred[0].line.strip()[:80]}"
    stamps = [dialect.input_cycle(output) or 0 for output in session.exchange([last])]
    # Some run a cycle for each input.
    if max(stamps, default=0) > 2 * len(_PREMISES):
        return f"it reached cycle {max(stamps)} with none requested"
    return None
