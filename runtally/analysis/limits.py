"""Limits on a run's scores: `--min`, `--max`, and those that a suite sets for its groups.

A limit is met only on evidence, so a missing result or an undefined score breaks it too. Each
function returns its reasons as sentences; none means that the limits are met.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

from runtally.records.cases import ALL
from runtally.records.errors import InputError
from runtally.records.runs import Run

_LIMIT = re.compile(r"([^@=]+)(?:@(.+))?=\s*(-?[0-9]*\.?[0-9]+(?:e-?[0-9]{1,2})?)\s*(%?)")
_LIMIT_HINT = "Write METRIC=VALUE or METRIC@GROUP=VALUE, with a value such as 0.8 or 80%."
_MARGIN_HINT = "Write METRIC=POINTS or METRIC@GROUP=POINTS, such as LAS=0.5 for half a point."
# 29 of 1,000 must meet a limit of 2.9%, whatever the last bit says.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Limit:
    """A bound on a metric in one group, as the user wrote it.

    Attributes:
        kind: A `floor` is from `--min`, a `ceiling` from `--max`, a `margin` from `--max-drop`.
        number: The number that was written.
        in_percent: Whether a percent sign followed it.
    """

    kind: Literal["floor", "ceiling", "margin"]
    metric: str
    group: str
    number: float
    in_percent: bool

    @property
    def subject(self) -> str:
        """What messages call the score: `LAS`, or `LAS in news`."""
        return self.metric if self.group == ALL else f"{self.metric} in {self.group}"

    def value(self, is_share: bool) -> float:
        """The bound in the metric's own unit. A margin on a share is written in points.

        Raises:
            InputError: If the number cannot be meant for such a metric.
        """
        if self.in_percent or (is_share and self.kind == "margin"):
            return self.number / 100
        if is_share and not 0 <= self.number <= 1:
            where = "over 100%" if self.number > 1 else "under 0%"
            raise InputError(
                f"the limit {self.number:g} on {self.metric} is {where}", hint=_LIMIT_HINT
            )
        return self.number


def read_limits(floors: Iterable[str], ceilings: Iterable[str]) -> list[Limit]:
    """Parse the values of `--min` and `--max`, such as `LAS@news=80%`, or raise `InputError`."""
    return [_read("floor", text) for text in floors] + [_read("ceiling", text) for text in ceilings]


def read_margins(texts: Iterable[str]) -> list[Limit]:
    """Parse the values of `--max-drop`, such as `LAS=0.5`, or raise `InputError`."""
    return [_read("margin", text) for text in texts]


def broken_limits(run: Run, systems: Sequence[str], limits: Sequence[Limit]) -> list[str]:
    """Say which floors and ceilings these systems break.

    An undefined value, an unfinished run and a system that never answered break any limit.

    Raises:
        InputError: If a limit names a metric or a group that the run does not have.
    """
    if not limits:
        return []
    from runtally.plugin.display import metric_value  # `--help` must not wait for Rich.

    values = {(s.system, s.group, s.name): s.value for s in run.metrics}
    answered = {t.system for t in run.tallies if t.passed + t.failed}
    reasons = [] if run.status == "finished" else [f"run {run.name} is not finished"]
    for limit in limits:
        if is_effort(run, limit.metric):
            reasons += _broken_effort(run, systems, limit)
            continue
        metric, what = run.metric(limit.metric), limit.subject
        run.require_group(limit.group)
        is_share, is_floor = run.is_share(metric), limit.kind == "floor"
        bound = limit.value(is_share)
        # Where it applies to none of them, each is reported as having no value.
        for system in [s for s in systems if metric.applies_to(s)] or systems:
            value = values.get((system, limit.group, limit.metric))
            if value is None or system not in answered:
                reasons.append(f"{system} has no value for {what}")
            elif count := run.unanswered(system, metric, limit.group):
                reasons.append(f"{system} gave no answer to {count} of the cases behind {what}")
            elif not meets(value, bound, is_floor=is_floor):
                past = f"{'under' if is_floor else 'over'} {metric_value(bound, is_share)}"
                reasons.append(f"{system} has {what} at {metric_value(value, is_share)}, {past}")
    return reasons


def is_effort(run: Run, name: str) -> bool:
    """Tell whether a limit's name means the results' steps or time, and not a metric of the run."""
    return name in ("steps", "seconds") and all(m.name != name for m in run.layout.metrics)


def _broken_effort(run: Run, systems: Sequence[str], limit: Limit) -> list[str]:
    """Hold each system's total steps or seconds to a limit. An error hides what a case took."""
    run.require_group(limit.group)
    if limit.in_percent:
        hint = f"To limit their growth, use 'runtally diff --max-drop {limit.metric}=10%'."
        raise InputError(f"a limit on {limit.metric} is a number, not a percentage", hint=hint)
    tallies = {tally.system: tally for tally in run.tallies if tally.group == limit.group}
    reasons = []
    for system in systems:
        total = getattr(tallies.get(system), limit.metric, None)
        if total is None:
            reasons.append(f"{system} has no value for {limit.subject}")
        elif errors := tallies[system].errors:
            reasons.append(
                f"{system} gave no answer to {errors} of the cases behind {limit.subject}"
            )
        elif not meets(total, limit.number, is_floor=limit.kind == "floor"):
            past = f"{'under' if limit.kind == 'floor' else 'over'} {limit.number:g}"
            reasons.append(f"{system} took {total:g} {limit.subject}, {past}")
    return reasons


def group_breaches(run: Run) -> dict[tuple[str, str], str]:
    """Say why a system fails a limit that the run itself sets for a group, by system and group."""
    metric = run.layout.main_metric
    limits = {
        name: info.limit for name, info in run.layout.groups.items() if info.limit is not None
    }
    if not limits or run.status != "finished":
        return {}
    values = {(s.system, s.group): s.value for s in run.metrics if s.name == metric.name}
    errors = {(tally.system, tally.group): tally.errors for tally in run.tallies}
    found = {}
    for (group, limit), system in product(limits.items(), run.systems):
        value = values.get((system, group))
        if value is None:
            found[system, group] = f"has no {metric.name}"
        elif not meets(value, limit, is_floor=metric.higher_is_better):
            found[system, group] = f"has a {metric.name} of {value:.2%}, past {limit:.2%}"
        elif errors[system, group]:  # A case that could not be asked might have failed.
            found[system, group] = f"gave no answer to {errors[system, group]} of the cases"
    return found


def meets(value: float, bound: float, *, is_floor: bool) -> bool:
    """Whether a value is at least a floor, or at most a ceiling."""
    return (value - bound) * (1 if is_floor else -1) >= -_ROUNDING


def _read(kind: Literal["floor", "ceiling", "margin"], text: str) -> Limit:
    parts = _LIMIT.fullmatch(text.strip())
    if not parts or (kind == "margin" and float(parts[3]) < 0):
        hint = _MARGIN_HINT if kind == "margin" else _LIMIT_HINT
        raise InputError(f"'{text}' is not a limit", hint=hint)
    return Limit(kind, parts[1].strip(), (parts[2] or ALL).strip(), float(parts[3]), bool(parts[4]))
