"""The gates of a diff: the reasons for which a comparison fails a user's CI.

A gate passes only on evidence, so a missing result or an undefined score fails it too. Each
function returns its reasons as sentences; none means that the gate passes.
"""

from collections.abc import Sequence

from runtally.analysis.limits import Limit, meets
from runtally.plugin.display import metric_change
from runtally.records.cases import ALL
from runtally.records.diffs import ALPHA, Configuration, Delta, Match, Pair
from runtally.records.metrics import Metric
from runtally.records.units import scope_text

_MOST_GROUPS_NAMED = 10


def regressions(pair: Pair) -> list[str]:
    """`--fail-on-regression`: report the passes that became failures or errors."""
    return [
        f"{match.other.label} has {match.summary.regressed} regressed"
        for match in pair.matches
        if match.summary.regressed
    ]


def changes(pair: Pair) -> list[str]:
    """`--fail-on-change`: report the cases whose results differ in anything but time."""
    reasons = []
    for match in pair.matches:
        headings = ("regressed", "fixed", "changed", "edited")
        counts = [f"{n} {name}" for name in headings if (n := getattr(match.summary, name))]
        if counts:
            reasons.append(
                f"{match.other.label} differs from {match.base.label}: {', '.join(counts)}"
            )
    return reasons


def significant_drops(pair: Pair) -> list[str]:
    """`--fail-on-significant-drop`: report where the main metric fell beyond chance."""
    label = pair.other.label
    if not pair.metrics:
        return [f"{label} has no metric to test"]
    drops = [delta for delta in pair.main_deltas if delta.verdict == "worse"]
    if len(drops) == len(pair.main_deltas) == 2 and drops[0].cases == drops[1].cases:
        del drops[0]  # The only group has every case, so it would repeat what `all` says.
    reasons = [
        f"{label} has a significantly worse {delta.name} in {delta.group}{scope_text(delta.fixed)}"
        for delta in drops
    ]
    reasons += _unanswered(pair.other, pair.metrics[0], ALL) + _undecided(pair)
    if not any(delta.p is not None for delta in pair.main_deltas):
        reasons.append(f"{label} has no {pair.metrics[0].name} to test")
    return reasons


def drop_past(margin: Limit, pair: Pair, delta: Delta | None) -> list[str]:
    """`--max-drop`: report a metric that got worse by more than a margin, by chance or not.

    Args:
        margin: The metric, its group and the margin.
        pair: What is compared.
        delta: That metric's change, or None if there is nothing to measure it on.
    """
    label, metric = pair.other.label, pair.other.outputs[0][0].metric(margin.metric)
    if delta is None or delta.delta is None:
        return [f"{label} has no value for {margin.subject} to compare with {pair.base.label}"]
    reasons = _unanswered(pair.other, metric, margin.group)
    drop, allowed = (
        delta.delta * (-1 if metric.higher_is_better else 1),
        margin.value(delta.is_share),
    )
    if not meets(drop, allowed, is_floor=False):
        by, most = (
            metric_change(n, delta.is_share, signed=False, unit=True) for n in (drop, allowed)
        )
        reasons.append(f"{label} is worse in {margin.subject} by {by}, more than {most}")
    return reasons


def effort_past(
    margin: Limit, match: Match, before: float | None, after: float | None
) -> list[str]:
    """`--max-drop steps=10%`: report steps or seconds that grew by more than a margin.

    Args:
        margin: In steps or seconds, or in percent of the base's.
        match: What is compared.
        before: The base's sum over the cases that both passed, or None if there is none.
        after: The other side's.
    """
    base, other = match.base.label, match.other.label
    if before is None or after is None:
        return [f"{other} has no {margin.subject} to compare with {base}"]
    allowed = before * margin.number / 100 if margin.in_percent else margin.number
    if meets(after - before, allowed, is_floor=False):
        return []
    most = f"{margin.number:g}{'%' * margin.in_percent}"
    took = f"{other} took {after:g} {margin.subject} where {base} took {before:g}"
    return [f"{took}, a rise of more than {most}"]


def lacking_evidence(pairs: Sequence[Pair], *, allow_missing: bool) -> list[str]:
    """Report what leaves any gate with nothing to judge by.

    With `allow_missing`, a metric need only be defined on the cases that both sides have.
    """
    runs = {run.name: run for p in pairs for run, _ in (*p.base.outputs, *p.other.outputs)}
    reasons = [
        f"run {name} is not finished" for name, run in runs.items() if run.status != "finished"
    ]
    for pair in pairs:
        if undefined := _lost_metrics(pair, allow_missing):
            reasons.append(f"{pair.other.label} has no value for {', '.join(undefined)}")
        for other in (match.other for match in pair.matches):
            whole = [t for t in other.run.tallies if (t.system, t.group) == (other.system, ALL)]
            if not any(tally.passed + tally.failed for tally in whole):
                reasons.append(f"{other.label} answered no case")
    return reasons


def gaps(match: Match, *, skips: bool) -> list[str]:
    """Report the base's cases and groups that the other side lacks, and with `skips` skipped."""
    base, other, coverage = match.base.label, match.other.label, match.coverage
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


def _undecided(pair: Pair) -> list[str]:
    """Report a later run that fell with another seed: that may be bad luck, or may not."""
    whole, match = pair.overall, pair.matches[0]
    if (
        not (pair.are_seeds and whole and whole.delta)
        or match.base.run.name == match.other.run.name
    ):
        return []
    fell = (whole.delta < 0) == pair.metrics[0].higher_is_better
    said = (
        f"{pair.other.label} did less well in {whole.name} with another seed, and one seed a side"
        " cannot tell whether that is chance; run several seeds, or add --no-seeds"
    )
    return [said] if fell and (whole.p or 0) < ALPHA else []


def _unanswered(configuration: Configuration, metric: Metric, group: str) -> list[str]:
    count = sum(run.unanswered(system, metric, group) for run, system in configuration.outputs)
    return [f"{configuration.label} gave no answer to {count} of the cases"] if count else []


def _lost_metrics(pair: Pair, allow_missing: bool) -> list[str]:
    """The major metrics that had a value and have none now; all of them, if none has."""

    def defined(configuration: Configuration) -> set[str]:
        own = (
            {
                s.name
                for s in run.metrics
                if (s.system, s.group) == (system, ALL) and s.value is not None
            }
            for run, system in configuration.outputs
        )
        return set.intersection(*own)

    before, after = defined(pair.base), defined(pair.other)
    judging = {metric.name for metric in pair.metrics if not metric.descriptive}
    deltas = [d for d in pair.findings.deltas if d.group == ALL and d.name in judging]
    undefined = [
        d.name for d in deltas if d.delta is None or not (allow_missing or d.name in after)
    ]
    if len(undefined) == len(deltas):
        return undefined
    optional = {m.name for run, _ in pair.other.outputs for m in run.layout.metrics if m.optional}
    needed = before - (optional - {pair.metrics[0].name})
    return [name for name in undefined if name in needed]
