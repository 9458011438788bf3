"""Whether a reasoner's clock runs only when it is asked to. If not, its steps mean nothing."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from threading import Event

from runtally.evaluators.nal.narsese.parser import parse_sentence
from runtally.evaluators.nal.reasoners import Reasoner
from runtally.evaluators.nal.script import Command, Script
from runtally.evaluators.nal.session import Session
from runtally.processes import ChildFault
from runtally.records.errors import InputError, raise_together

# A chain, from which there is much to derive.
_PREMISES = [parse_sentence(f"<probe{a} --> probe{b}>.") for a, b in pairwise("ABCDEFGH")]
_ATTEMPTS = 3
_CYCLES_TO_SEE_IT_MOVE = 5
_PAUSE_SECONDS = 0.25
_MOST_SECONDS = 20
_INFERRED = ("OUT", "ANSWER", "EXE")


def require_still_clocks(reasoners: Sequence[Reasoner], timeout: float, jobs: int = 2) -> None:
    """One that cannot even be probed is let through: its tests will each say what is wrong."""

    def fault(reasoner: Reasoner) -> InputError | None:
        evidence = None
        # A free-running thread can die as it starts, which leaves a clock that is only stuck.
        for _ in range(_ATTEMPTS):
            with closing(Session(reasoner, min(timeout, _MOST_SECONDS), Event())) as session:
                try:
                    session.begin()
                    if (evidence := unasked_progress(session)) or _steps_when_asked(session):
                        break
                except ChildFault:
                    break
        hint = "Make it wait for a number of cycles. For a stock OpenNARS, give the jar alone."
        message = f"the clock of '{reasoner.name}' advances unasked ({evidence})"
        return (
            InputError(f"{message}, so its steps would mean nothing", hint=hint)
            if evidence
            else None
        )

    with ThreadPoolExecutor(jobs) as probes:
        raise_together([found for found in probes.map(fault, reasoners) if found])


def _steps_when_asked(session: Session) -> bool:
    replies = session.exchange([session.dialect.cycles(_CYCLES_TO_SEE_IT_MOVE)])
    return any(reply.type in (*_INFERRED, "INFO") for reply in replies)


def unasked_progress(session: Session) -> str | None:
    """Give it premises and no cycles, and see whether it reasons while nothing is sent."""
    dialect = session.dialect
    volume = dialect.command(Command("VOL", "100"), Script([], [])) or ()
    *first, last = map(dialect.say, _PREMISES)
    session.exchange([*volume, *first])
    time.sleep(_PAUSE_SECONDS)
    if inferred := [output for output in session.exchange([]) if output.type in _INFERRED]:
        return f"left alone, it printed {inferred[0].line.strip()[:80]}"
    stamps = [dialect.cycle_of(output) or 0 for output in session.exchange([last])]
    # Some run a cycle for each input.
    if max(stamps, default=0) > 2 * len(_PREMISES):
        return f"it reached cycle {max(stamps)} with none requested"
    return None
