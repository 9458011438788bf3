"""A system's main metric, split by the values of its cases' tags."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from runtally.records.breakdowns import Breakdown, Finding
from runtally.records.cases import ALL, Counts, Result
from runtally.records.metrics import add_counts, score
from runtally.records.rates import pooled_rate
from runtally.records.runs import Run


def tag_breakdowns(
    run: Run, system: str, results: Iterable[Result], group: str | None, tag: str | None
) -> list[Breakdown]:
    """One for each tag that has several values, or for the one named. The worst come first."""
    members: dict[str, dict[str, list[tuple[int, Counts]]]] = defaultdict(lambda: defaultdict(list))
    unmeasured = (None,) * len(run.layout.counts)
    for result in results:
        shares = result.group_counts or {}
        counts = shares.get(group or ALL) or result.counts or unmeasured
        member = result.case.position, counts
        for name, values in (result.case.tags or {}).items():
            if tag in (None, name):
                for value in [values] if isinstance(values, str) else values:
                    members[name][value].append(member)
    metric = run.layout.main_metric
    tables = []
    for name, by_value in members.items():
        findings = []
        for value, found in by_value.items():
            sums = add_counts(counts for _, counts in found)
            (scored,) = score(
                replace(metric, overall="pool", groups=None),
                system,
                {ALL: dict(zip(run.layout.counts, sums, strict=True))},
            )
            shown = {key: scored.counts[key] for key in (*metric.numerator, *metric.denominator)}
            shown[metric.name] = scored.value
            if metric.is_proportion:
                shown["low"], shown["high"] = pooled_rate(metric, [scored]).interval
            findings.append(Finding(value, shown, [position for position, _ in found]))
        sign = 1 if metric.higher_is_better else -1
        findings.sort(
            key=lambda f: (f.values[metric.name] is None, sign * (f.values[metric.name] or 0))
        )
        if tag or len(findings) > 1:
            tables.append(Breakdown(name, f"{metric.name} by {name}", name, findings))
    return tables
