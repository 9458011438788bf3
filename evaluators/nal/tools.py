"""`runtally nal reasoners`: which reasoners are there, and whether each answers."""

import shlex
from typing import Any

from rich.console import Group

from runtally.evaluators.nal.reasoners.checks import check_responds
from runtally.evaluators.nal.reasoners.discovery import (
    configured_reasoners,
    find_reasoner,
    split_reasoner,
)
from runtally.evaluators.nal.reasoners.launching import ONA
from runtally.plugin import Context, InputError, Options, ToolOutput
from runtally.plugin.display import duration, plain, status_text


def list_reasoners(options: Options, context: Context) -> ToolOutput:
    """Start each reasoner that is named, or else each that is configured and ONA, and report on it.

    Returns:
        A row for each. It is `ok` if one answers, and none that is named or configured fails to.
    """
    specs, entries = options["reasoner"], configured_reasoners(context)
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
    """Find and try one reasoner, and return the fields of its row."""
    try:
        reasoner = find_reasoner(value, context, name)
    except InputError as fault:
        return {"answers": False, "message": str(fault)}
    fault_message, seconds = check_responds(reasoner)
    message = fault_message or f"answers in {duration(seconds)}"
    return {"answers": not fault_message, "message": message, **reasoner.system().info}


def _describe(row: dict[str, Any]) -> Group:
    status = {True: "pass", False: "fail", None: "skip"}[row["answers"]]
    dialect = f" ({row['dialect']})" if "dialect" in row else ""
    lines = [status_text(status, row["name"]) + plain(f"{dialect}: {row['message']}")]
    if "command" in row:
        lines.append(plain(f"  {shlex.join(row['command'])}", "dim"))
    return Group(*lines)
