"""Gates: the reasons for which a user's CI fails.

A gate passes only on evidence, so a missing result or an undefined score fails it too. Each
function returns its reasons as sentences; none means that the gate passes.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from runtally.records.cases import ALL
from runtally.records.diffs import Pair, Side
from runtally.records.errors import InputError
from runtally.records.runs import Run

_LIMIT = re.compile(r"([^@=]+)(?:@(.+))?=\s*([0-9]*\.?[0-9]+)\s*(%?)")
# 29 of 1,000 must meet a limit of 2.9%, whatever the last bit says.
_ROUNDING = 1e-12
_MOST_GROUPS_NAMED = 10


@dataclass(frozen=True)
class Limit:
    """A bound on a metric in one group, from `--min` (a floor) or `--max`."""

    metric: str
    group: str
    value: float
    is_floor: bool


def read_limits(floors: Iterable[str], ceilings: Iterable[str]) -> list[Limit]:
    """Parse the values of `--min` and `--max`, such as `LAS@news=80%`.

    Raises:
        InputError: If one is not of that form.
    """
    return [_read(text, True) for text in floors] + [_read(text, False) for text in ceilings]


def broken_limits(run: Run, systems: Sequence[str], limits: Sequence[Limit]) -> list[str]:
    """Say which limits these systems break.

    An undefined value, an unfinished run and a system that never answered break any limit.

    Raises:
        InputError: If a limit names a metric or a group that the run does not have.
    """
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
            elif not _meets(value, limit.value, is_floor=limit.is_floor):
                side = "under" if limit.is_floor else "over"
                reasons.append(f"{system} has {what} at {value:.2%}, {side} {limit.value:.2%}")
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
        elif not _meets(value, limit, is_floor=metric.higher_is_better):
            found[system, group] = f"has a {metric.name} of {value:.2%}, past {limit:.2%}"
        elif errors[system, group]:  # A case that could not be asked might have failed.
            found[system, group] = f"gave no answer to {errors[system, group]} of the cases"
    return found


def pair_failures(pairs: Sequence[Pair], *, significant: bool) -> list[str]:
    """Report each regressed case, or with `significant` each drop that is beyond chance."""
    runs = {side.run.name: side.run for pair in pairs for side in (pair.base, pair.other)}
    reasons = [
        f"run {name} is not finished" for name, run in runs.items() if run.status != "finished"
    ]
    for pair in pairs:
        other = pair.other
        if significant:
            reasons += _drops(pair)
        elif pair.summary.regressed:
            reasons.append(f"{other.label} has {pair.summary.regressed} regressed")
        if undefined := _lost_metrics(pair):
            reasons.append(f"{other.label} has no value for {', '.join(undefined)}")
        whole = [t for t in other.run.tallies if (t.system, t.group) == (other.system, ALL)]
        if not any(tally.passed + tally.failed for tally in whole):
            reasons.append(f"{other.label} answered no case")
    return reasons


def pair_gaps(pair: Pair, *, skips: bool) -> list[str]:
    """Report the base's cases and groups that the other side lacks, and with `skips` skipped."""
    base, other, coverage = pair.base.label, pair.other.label, pair.coverage
    reasons = []
    if coverage.missing:
        reasons.append(f"{other} lacks {coverage.missing} of the cases of {base}")
    if coverage.skipped and skips:
        reasons.append(f"{other} skipped {coverage.skipped} of the cases that {base} passed")
    if coverage.lost_groups:
        named = ", ".join(coverage.lost_groups[:_MOST_GROUPS_NAMED])
        more = len(coverage.lost_groups) - _MOST_GROUPS_NAMED
        named += f" and {more} more" if more > 0 else ""
        reasons.append(f"{other} has no result to compare with {base} in {named}")
    return reasons


def _drops(pair: Pair) -> list[str]:
    label = pair.other.label
    reasons = [
        f"{label} has a significantly worse {delta.name} in {delta.group}"
        for delta in pair.main_deltas
        if delta.verdict == "worse"
    ]
    run = pair.other.run
    if count := run.unanswered(pair.other.system, run.layout.main_metric):
        reasons.append(f"{label} gave no answer to {count} of the cases")
    if not any(delta.p is not None for delta in pair.main_deltas):
        reasons.append(f"{label} has no {pair.other.run.layout.main_metric.name} to test")
    return reasons


def _lost_metrics(pair: Pair) -> list[str]:
    """The metrics that had a value and have none now; all of them, if none has."""

    def overall(side: Side) -> dict[str, float | None]:
        scores = side.run.metrics
        return {s.name: s.value for s in scores if (s.system, s.group) == (side.system, ALL)}

    before, after = overall(pair.base), overall(pair.other)
    major = {m.name for m in pair.other.run.layout.metrics if not (m.minor or m.descriptive)}
    deltas = {d.name: d.delta for d in pair.deltas if d.group == ALL and d.name in major}
    undefined = [name for name, delta in deltas.items() if None in (delta, after.get(name))]
    if len(undefined) == len(deltas):
        return undefined
    return [name for name in undefined if before.get(name) is not None]


def _meets(value: float, limit: float, *, is_floor: bool) -> bool:
    return (value - limit) * (1 if is_floor else -1) >= -_ROUNDING


def _read(text: str, is_floor: bool) -> Limit:
    hint = "Write METRIC=VALUE or METRIC@GROUP=VALUE, with a value such as 0.8 or 80%."
    if not (parts := _LIMIT.fullmatch(text.strip())):
        raise InputError(f"'{text}' is not a limit", hint=hint)
    value = float(parts[3]) / (100 if parts[4] else 1)
    if value > 1 and not parts[4]:
        raise InputError(f"the limit in '{text}' is over 100%", hint=hint)
    return Limit(parts[1].strip(), (parts[2] or ALL).strip(), value, is_floor)
