"""Thresholds on metrics, for a user's CI."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from runtally.records.cases import ALL
from runtally.records.errors import InputError
from runtally.records.metrics import meets
from runtally.records.runs import Run

_LIMIT = re.compile(r"([^@=]+)(?:@(.+))?=\s*([0-9]*\.?[0-9]+)\s*(%?)")


@dataclass(frozen=True)
class Limit:
    metric: str
    group: str
    value: float
    is_floor: bool


def read_limits(floors: Iterable[str], ceilings: Iterable[str]) -> list[Limit]:
    return [_read(text, True) for text in floors] + [_read(text, False) for text in ceilings]


def broken_limits(run: Run, systems: Sequence[str], limits: Sequence[Limit]) -> list[str]:
    """An undefined value, an unfinished run and a system that never answered break any limit."""
    if not limits:
        return []
    values = {(s.system, s.group, s.name): s.value for s in run.metrics}
    answered = {t.system for t in run.tallies if t.passed + t.failed}
    reasons = [] if run.status == "finished" else [f"run {run.name} is not finished"]
    for limit in limits:
        metric = run.metric(limit.metric)
        run.require_group(limit.group)
        what = limit.metric if limit.group == ALL else f"{limit.metric} in {limit.group}"
        # Where it applies to none of them, each is reported as having no value.
        for system in [s for s in systems if metric.applies_to(s)] or systems:
            value = values.get((system, limit.group, limit.metric))
            if value is None or system not in answered:
                reasons.append(f"{system} has no value for {what}")
            elif count := run.unanswered(system, metric, limit.group):
                reasons.append(f"{system} gave no answer to {count} of the cases behind {what}")
            elif not meets(value, limit.value, is_floor=limit.is_floor):
                side = "under" if limit.is_floor else "over"
                reasons.append(f"{system} has {what} at {value:.2%}, {side} {limit.value:.2%}")
    return reasons


def _read(text: str, is_floor: bool) -> Limit:
    hint = "Write METRIC=VALUE or METRIC@GROUP=VALUE, with a value such as 0.8 or 80%."
    if not (parts := _LIMIT.fullmatch(text.strip())):
        raise InputError(f"'{text}' is not a limit", hint=hint)
    value = float(parts[3]) / (100 if parts[4] else 1)
    if value > 1 and not parts[4]:
        raise InputError(f"the limit in '{text}' is over 100%", hint=hint)
    return Limit(parts[1].strip(), (parts[2] or ALL).strip(), value, is_floor)
