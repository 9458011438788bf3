"""`runtally nal reasoners`: which reasoners are there, and whether each answers."""

import shlex
import time
from collections.abc import Sequence
from contextlib import closing
from threading import Event
from typing import Any

from rich.console import Group

from runtally.evaluators.nal.clock import PROBE_SECONDS, unasked_progress
from runtally.evaluators.nal.launching import ONA, Reasoner
from runtally.evaluators.nal.narsese.parser import parse_sentence
from runtally.evaluators.nal.reasoners import configured, find_reasoner, split_reasoner
from runtally.evaluators.nal.session import Session
from runtally.plugin import Context, InputError, ToolOutput
from runtally.plugin.display import duration, plain, status_text
from runtally.plugin.processes import ChildFault

_PROBE = parse_sentence("<runtally --> listener>.")


def list_reasoners(specs: Sequence[str], context: Context) -> ToolOutput:
    entries = configured(context)
    found = []
    for spec in specs or dict.fromkeys([*entries, ONA]):
        name, value = split_reasoner(spec, context)
        enabled = value not in entries or entries[value].enabled
        row: dict[str, Any] = {"name": name or value, "enabled": enabled, "answers": None}
        row |= _probe(value, context, name) if enabled else {"message": "switched off"}
        found.append(row)
    # ONA is looked for unasked, so its absence is no fault while another reasoner answers.
    asked = [row for row in found if specs or row["name"] in entries]
    ok = any(row["answers"] for row in found) and all(row["answers"] is not False for row in asked)
    return ToolOutput(Group(*map(_describe, found)), found, ok=ok)


def _probe(value: str, context: Context, name: str | None) -> dict[str, Any]:
    try:
        reasoner = find_reasoner(value, context, name)
    except InputError as fault:
        return {"answers": False, "message": str(fault)}
    fault_message, seconds = _ask(reasoner)
    message = fault_message or f"answers in {duration(seconds)}"
    return {"answers": not fault_message, "message": message, **reasoner.system().info}


def _ask(reasoner: Reasoner) -> tuple[str | None, float]:
    """What is wrong with it, if anything, and how long it took to answer."""
    started = time.perf_counter()
    with closing(Session(reasoner, PROBE_SECONDS, Event())) as session:
        try:
            session.begin()
            replies = session.exchange([reasoner.dialect.say(_PROBE)])
            seconds = time.perf_counter() - started
            if evidence := unasked_progress(session):
                return f"its clock advances unasked: {evidence}", seconds
        except ChildFault as fault:
            return session.describe(fault), 0
    echoes = any(reply.sentence and reply.sentence.term == _PROBE.term for reply in replies)
    return None if echoes else "it starts, but does not echo its input", seconds


def _describe(row: dict[str, Any]) -> Group:
    status = {True: "pass", False: "fail", None: "skip"}[row["answers"]]
    dialect = f" ({row['dialect']})" if "dialect" in row else ""
    lines = [status_text(status, row["name"]) + plain(f"{dialect}: {row['message']}")]
    if "command" in row:
        lines.append(plain(f"  {shlex.join(row['command'])}", "dim"))
    return Group(*lines)
