"""Warnings about what stands in the way of comparing some runs or systems."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from runtally.records.errors import InputError
from runtally.records.metrics import Metric
from runtally.records.runs import Run
from runtally.store.database import open_store_of
from runtally.store.runs import read_rules


def run_warnings(runs: Sequence[Run], *, signatures: bool = True) -> list[str]:
    """Warn of unfinished runs and, with `signatures`, of settings that differ from the first's.

    Raises:
        InputError: If the runs are of different evaluators.
    """
    if len({run.evaluator for run in runs}) > 1:
        kinds = ", ".join(f"run {run.name} is {run.evaluator}" for run in runs)
        raise InputError(f"runs of different evaluators cannot be compared: {kinds}")
    warnings = [warning for run in runs for warning in run.partial_warnings]
    for run in runs[1:] if signatures else ():
        warnings += signature_warnings(runs[0], run)
    return warnings


def signature_warnings(base: Run, other: Run) -> list[str]:
    """Name the settings in which two runs differ, if there are any."""
    before, after = base.layout.settings, other.layout.settings
    differing = [
        f"{name} ({before.get(name, 'not set')} against {after.get(name, 'not set')})"
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]
    if not differing:
        return []
    return [f"runs {base.name} and {other.name} have different signatures: {', '.join(differing)}"]


def caveat_warnings(outputs: Sequence[tuple[Run, str]]) -> list[str]:
    """Repeat the caveats that these systems were recorded with."""
    infos = ((run, run.layout.systems[run.systems.index(name)].info) for run, name in outputs)
    return sorted({f"in run {r.name}, {info['caveat']}" for r, info in infos if info.get("caveat")})


def unanswered_warnings(run: Run, system: str, metric: Metric) -> list[str]:
    """Warn if a metric leaves out cases because the system gave no answer to them."""
    if not (count := run.unanswered(system, metric)):
        return []
    lacking = f"gave no answer to {count} of the cases, which {metric.name} leaves out"
    return [f"in run {run.name}, {system} {lacking}"]


def unjudged_warnings(outputs: Sequence[tuple[Run, str]]) -> list[str]:
    """Name the groups that a comparison leaves out, since only some systems have verdicts there."""
    unjudged = [run.unjudged_groups(system, run.layout.main_metric) for run, system in outputs]
    for_all = frozenset.intersection(*unjudged)
    return [
        f"in run {run.name}, {system} has no verdict in {', '.join(sorted(own - for_all))},"
        " so it is compared with the others on the remaining cases alone"
        for (run, system), own in zip(outputs, unjudged, strict=True)
        if own - for_all
    ]


def rule_warnings(store_path: Path, compared: Sequence[tuple[str, Run, str]]) -> list[str]:
    """Name the groups in which systems that are compared were judged by different rules.

    Args:
        store_path: The user's store.
        compared: Each system's label, run and name.
    """
    in_use: dict[str, dict[str, str]] = defaultdict(dict)
    for label, run, system in compared:
        with open_store_of(store_path, run) as store:
            for group, rule in read_rules(store, run.id, system).items():
                in_use[group][label] = rule
    unlike = defaultdict(list)
    for group, rules in in_use.items():
        for label, rule in rules.items() if len(set(rules.values())) > 1 else ():
            unlike[label, rule].append(group)
    return [
        f"{label} was judged {rule} in {', '.join(groups)},"
        " so those cases count as edited beside a system that was judged otherwise"
        for (label, rule), groups in unlike.items()
    ]


def sharing_warning(base: str, other: str, shared: int, total: int) -> list[str]:
    """Warn if two systems can be compared on only `shared` of their `total` cases."""
    said = (
        f"{base} and {other} share {shared} of {total} cases; metrics are compared on those alone"
    )
    return [said] if shared < total else []
