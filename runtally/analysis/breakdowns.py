"""Where one system goes wrong: its score by each tag, or an evaluator's queries on its items."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from runtally.analysis.duckdb import views
from runtally.analysis.duckdb.items import ItemSource
from runtally.analysis.duckdb.samples import SampleReader
from runtally.analysis.duckdb.session import Session, named_sql, scan
from runtally.analysis.statistics.rates import rate_of
from runtally.records.breakdowns import Breakdown, Finding
from runtally.records.diffs import Source
from runtally.records.errors import InputError, StoreError
from runtally.records.items import BreakdownQuery
from runtally.records.metrics import Metric, Rate
from runtally.records.runs import Run

# Each system's tables.
Breakdowns = dict[str, Sequence[Breakdown]]


def tag_breakdowns(
    store_path: Path, run: Run, systems: Sequence[str], group: str | None, tag: str | None
) -> Breakdowns:
    """Split each system's main metric by the values of its cases' tags, the worst first.

    Args:
        store_path: The user's store.
        run: The whole run.
        systems: The systems to break down.
        group: Take only this group's cases, if given.
        tag: The one tag to split by. Without it, each tag that has several values gets a table.

    Raises:
        InputError: If no case has that tag, or no tag tells the cases apart.
    """
    session, metric = Session(store_path), run.layout.main_metric
    file = session.results_file(run)
    names = list(dict.fromkeys(metric.counts.values()))
    counts = ", ".join(
        # A result that is divided among groups counts here with the group's share.
        f"ifnull(group_counts[list_position(groups, $group)][{number + 1}], count_{number})"
        f" AS count_{number}"
        for number in map(run.layout.counts.index, names)
    )
    sql = named_sql("slices").format(results=scan(file.path), places=file.places(), counts=counts)
    numbers = [run.systems.index(system) for system in systems]
    findings: dict[str, dict[str, list[Finding]]] = {name: defaultdict(list) for name in systems}
    rows = session.rows(sql, {"systems": numbers, "group": group, "tag": tag})
    is_share = run.is_share(metric)
    rates = {system: _slice_rates(session, run, system, group, tag) for system in systems}
    for number, name, value, positions, *sums in rows:
        system = run.systems[number]
        rate = rates[system].get((name, value))
        finding = _slice(metric, value, dict(zip(names, sums, strict=True)), positions, rate)
        findings[system][name].append(finding)
    tables: Breakdowns = {
        system: [
            Breakdown(
                name, f"{metric.name} by {name}", name, _worst_first(rows, metric), (), is_share
            )
            for name, rows in by_tag.items()
            if tag or len(rows) > 1
        ]
        for system, by_tag in findings.items()
    }
    if not any(tables.values()):
        lacking = f"the tag '{tag}'" if tag else "a tag that tells them apart"
        raise InputError(f"none of these cases has {lacking}, so there is no breakdown")
    return tables


def item_breakdowns(
    store_path: Path, run: Run, systems: Sequence[str], group: str | None, source: ItemSource
) -> Breakdowns:
    """Run an evaluator's breakdown queries on each system's items.

    The arguments are those of `tag_breakdowns`, and `source` is the run's evaluator's.

    Raises:
        StoreError: If the items cannot be rebuilt, or a query fails.
    """
    session, tables = Session(store_path), Breakdowns()
    groups = [group] if group else run.groups
    try:
        views.create_results(session, "all_results", [run])
        views.create_items(session, "all_items", [run], source, "all_results")
        for system in systems:
            session.rows("SET VARIABLE system = ?", [system])
            session.rows(named_sql("system_results"), {"group": group})
            session.rows(named_sql("system_items"))
            tables[system] = [_ask(session, query, groups) for query in source.table.breakdowns]
    except duckdb.Error as error:
        raise StoreError(f"the breakdown failed: {error}", where=store_path) from error
    return tables


def _ask(session: Session, query: BreakdownQuery, groups: Sequence[str]) -> Breakdown:
    rows = session.rows(query.sql)
    _, *names, _ = (column[0] for column in session.duck.description)
    findings = [
        Finding(key, dict(zip(names, values, strict=True)), sorted(set(positions or ())))
        for key, *values, positions in rows
    ]
    left_out = []
    if query.measured:
        measured = session.rows(f"SELECT DISTINCT grp FROM items WHERE {query.measured}")
        left_out = [group for group in groups if (group,) not in measured]
    return Breakdown(query.name, query.title, query.heading, findings, left_out)


def _slice_rates(
    session: Session, run: Run, system: str, group: str | None, only: str | None
) -> dict[tuple[str, str], Rate]:
    """Give the main metric an interval for each tag and value, if it is one count over another."""
    metric = run.layout.main_metric
    if not metric.is_proportion:
        return {}
    sample = SampleReader(session).read([[Source(run, system)]], metric.counts_used, all_tags=True)
    block, is_share = sample.groups.get(group) if group else sample.whole, run.is_share(metric)
    return {
        (name, value): rate_of(metric, sample, within, is_share=is_share)
        for name, tag in sample.tags.items()
        if block and only in (None, name)
        for value, rows in tag.rows_by_value().items()
        if len((within := block.among(rows)).rows)
    }


def _slice(
    metric: Metric, value: str, sums: dict[str, Any], positions: list[int], rate: Rate | None
) -> Finding:
    """Score the cases that have one value of a tag."""
    # DuckDB sums every count as a float, but a finding shows only integers as counts.
    sums = {name: int(n) if n is not None and n.is_integer() else n for name, n in sums.items()}
    terms = [name for name in (*metric.numerator, *metric.denominator) if name in metric.counts]
    shown = {name: sums[metric.counts[name]] for name in terms}
    values = shown | {metric.name: metric.value(sums)}
    if metric.is_proportion:
        rate = rate if rate and values[metric.name] is not None else Rate(0, 0)
        values |= {"low": rate.low, "high": rate.high}
    return Finding(value, values, positions)


def _worst_first(findings: Sequence[Finding], metric: Metric) -> list[Finding]:
    sign = 1 if metric.higher_is_better else -1

    def order(finding: Finding) -> tuple[bool, float]:
        value = finding.values[metric.name]
        return value is None, sign * (value or 0)

    return sorted(findings, key=order)
