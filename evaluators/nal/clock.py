"""Whether a reasoner's clock runs only when it is asked to. If not, its steps mean nothing."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from threading import Event

from runtally.evaluators.nal.expectation import Output
from runtally.evaluators.nal.launching import Reasoner
from runtally.evaluators.nal.narsese.parser import parse_sentence
from runtally.evaluators.nal.script import Command, Script
from runtally.evaluators.nal.session import Session
from runtally.plugin import InputError, raise_together
from runtally.plugin.processes import ChildFault

# A chain, from which there is much to derive.
_PREMISES = [parse_sentence(f"<probe{a} --> probe{b}>.") for a, b in pairwise("ABCDEFGH")]
_QUESTIONS = [parse_sentence(f"<probeA --> probe{b}>?") for b in "CDEFG"]
_ATTEMPTS = 3
_CYCLES_TO_SEE_IT_MOVE = 5
_PAUSE_SECONDS = 0.25
_PROBES_AT_ONCE = 2
PROBE_SECONDS = 20
_INFERRED = ("OUT", "ANSWER", "EXE")


def require_still_clocks(reasoners: Sequence[Reasoner], timeout: float) -> list[str]:
    """Refuse those that run unasked, and return warnings about the rest."""

    stop = Event()

    def probe(reasoner: Reasoner) -> InputError | str | None:
        # A protocol from the configuration may be wrong, which should not take long to find out.
        seconds = min(timeout, PROBE_SECONDS) if reasoner.dialect.described else timeout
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
    return [warning for warning in found if isinstance(warning, str)]


def _probe(reasoner: Reasoner, seconds: float, stop: Event) -> str | None:
    """One that breaks down is let through: its tests will each say what is wrong."""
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
                replies = session.exchange([session.dialect.cycles(_CYCLES_TO_SEE_IT_MOVE)])
            except ChildFault:
                return None
        if moved := [reply for reply in replies if reply.type in (*_INFERRED, "INFO")]:
            return _unreadable(reasoner, moved)
    if not reasoner.dialect.described:
        return None
    return (
        f"'{reasoner.name}' derived nothing from a chain of premises, so its clock could not be"
        " checked; see 'volume' and 'outputs' in its protocol"
    )


def _begin(session: Session, name: str, seconds: float) -> None:
    """Start the reasoner, and refuse one for which every test would wait out its time limit."""
    deadline = time.monotonic() + seconds
    try:
        session.begin()
    except ChildFault as fault:
        if not session.dialect.described:
            if time.monotonic() < deadline:
                raise
            raise InputError(
                f"'{name}' does not answer: at start-up, {session.describe(fault)}",
                hint=f"Check that it starts {session.dialect.title}'s shell, or raise --timeout.",
            ) from fault
        sent, awaited = session.dialect.sentinel(1)
        raise InputError(
            f"'{name}' does not answer: {session.describe(fault)}",
            hint=f'It is sent "{sent}" and must print "{awaited}", after its banner if it has one.'
            " Set 'sentinel' and 'reply' in its protocol.",
        ) from fault


def _unreadable(reasoner: Reasoner, outputs: Sequence[Output]) -> str | None:
    lines = [o.line for o in outputs if o.type in ("OUT", "ANSWER") and o.sentence is None]
    if not (lines and reasoner.dialect.described):
        return None
    return (
        f"no Narsese could be read in this line of '{reasoner.name}', so tests may fail for that"
        f" alone: {lines[0].strip()[:120]}; see 'outputs' in its protocol"
    )


def unasked_progress(session: Session) -> str | None:
    """Give it premises and no cycles, and see whether it reasons while nothing is sent."""
    dialect = session.dialect
    volume = dialect.command(Command("VOL", "100"), Script([], [])) or ()
    *first, last = map(dialect.say, _PREMISES)
    # One that prints no derivations shows its progress only in answers.
    session.exchange([*volume, *first, *map(dialect.say, _QUESTIONS if dialect.described else ())])
    time.sleep(_PAUSE_SECONDS)
    if inferred := [output for output in session.exchange([]) if output.type in _INFERRED]:
        return f"left alone, it printed {inferred[0].line.strip()[:80]}"
    stamps = [dialect.cycle_of(output) or 0 for output in session.exchange([last])]
    # Some run a cycle for each input.
    if max(stamps, default=0) > 2 * len(_PREMISES):
        return f"it reached cycle {max(stamps)} with none requested"
    return None
