"""Where systems go wrong: its score by each tag, or an evaluator's queries on its items."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from runtally.analysis.comparability import run_warnings
from runtally.analysis.duckdb import views
from runtally.analysis.duckdb.items import ItemSource
from runtally.analysis.duckdb.samples import SampleReader
from runtally.analysis.duckdb.session import Session, named_sql, scan
from runtally.analysis.seeds import group_seeds, picked_systems
from runtally.analysis.statistics.rates import rate_of
from runtally.records.breakdowns import Breakdown, Finding
from runtally.records.cases import ALL
from runtally.records.diffs import Source
from runtally.records.errors import InputError, StoreError, suggest
from runtally.records.items import BreakdownQuery
from runtally.records.metrics import Metric, Rate
from runtally.records.runs import Run
from runtally.store.run_names import RunSelection

# Each system's tables.
Breakdowns = dict[str, Sequence[Breakdown]]


def read_breakdowns(
    store_path: Path,
    chosen: Sequence[RunSelection],
    source: ItemSource | None,
    seeds: bool | None,
    *,
    group: str | None,
    by: str | None,
    of: str | None,
) -> Breakdowns:
    """Make each system's tables: the evaluator's own, or else the main metric by each tag.

    Args:
        store_path: The user's store.
        chosen: The runs, each whole or with one system or configuration. If there are several
            runs, the systems are named `RUN:SYSTEM`.
        source: The evaluator's items, if it has any.
        seeds: As for `split_seed`.
        group: Take only this group's cases, if given.
        by: Make only the table that splits a score by this: the evaluator's, or else a tag's.
        of: Make only the table of this name.

    Raises:
        InputError: If there is no such table, a run lacks what it needs, or the runs are of
            different evaluators.
        StoreError: If the items cannot be rebuilt, or a query fails.
    """
    runs = {run.name: run for run, _ in chosen}
    run_warnings(list(runs.values()))
    tables: dict[str, Sequence[Breakdown]] = {}
    outputs, goodness = {}, {}
    for run, pick in chosen:
        systems, metric = picked_systems(run, pick, seeds), run.layout.main_metric
        scores = {s.system: s.value for s in run.scored_by(metric).metrics if s.group == ALL}
        for system, own in _run_breakdowns(store_path, run, systems, source, group, by, of).items():
            label = f"{run.name}:{system}" if len(runs) > 1 else system
            tables[label], outputs[label] = own, (run, system)
            goodness[label] = _goodness(metric, scores.get(system))
    labels, ranked = list(tables), sorted(tables, key=lambda label: -goodness[label])
    for name, indexes in group_seeds(list(outputs.values()), seeds, []):
        members = [labels[index] for index in indexes]
        held_by = {outputs[label][0].name for label in members}
        shown = f"{held_by.pop()}:{name}" if len(runs) > len(held_by) == 1 else name
        for label in members:
            rank = ranked.index(label) + 1
            tables[label] = [
                replace(table, system=label, configuration=shown, rank=rank)
                for table in tables[label]
            ]
    return tables


def _goodness(metric: Metric, value: float | None) -> float:
    """Turn a score into a number that is higher for a better one, and lowest for none."""
    return -math.inf if value is None else value if metric.higher_is_better else -value


def _run_breakdowns(
    store_path: Path,
    run: Run,
    systems: Sequence[str],
    source: ItemSource | None,
    group: str | None,
    by: str | None,
    of: str | None,
) -> Breakdowns:
    group = None if group == ALL else group
    declared = source.table.breakdowns if source else ()
    queries = [query for query in declared if by in (None, query.by)]
    if not (source and queries):
        others = [query.by for query in declared if query.by]
        tables = _tag_breakdowns(store_path, run, systems, group, by, others)
        names = {table.name for own in tables.values() for table in own}
    else:
        names = {query.name for query in queries}
        queries = [query for query in queries if of in (None, query.name)]
        tables = (
            _item_breakdowns(store_path, run, systems, group, source, queries) if queries else {}
        )
        if source.table.also_by_tags and by is None and of not in names:
            with suppress(InputError):  # No tag tells the cases apart.
                for system, own in _tag_breakdowns(
                    store_path, run, systems, group, None, []
                ).items():
                    by_tag = [table for table in own if table.name not in names]
                    tables[system] = [*tables.get(system, ()), *by_tag]
            names |= {table.name for own in tables.values() for table in own}
    if of is not None and of not in names:
        raise InputError(f"there is no breakdown '{of}'", hint=suggest(of, names))
    filled = {table.name for own in tables.values() for table in own if table.findings}
    lacking = {query.name: query.needs for query in queries if query.needs}
    lacking = {name: needs for name, needs in lacking.items() if name not in filled}
    if lacking and (of or by):
        raise InputError(f"the breakdown '{of or by}' needs {' and '.join(lacking.values())}")
    if lacking and all(table.name in lacking for own in tables.values() for table in own):
        hint = " ".join(f"'{name}' needs {needs}." for name, needs in lacking.items())
        raise InputError("nothing tells these cases apart, so there is no breakdown", hint=hint)
    return {
        system: [table for table in own if table.name not in lacking and of in (None, table.name)]
        for system, own in tables.items()
    }


def _tag_breakdowns(
    store_path: Path,
    run: Run,
    systems: Sequence[str],
    group: str | None,
    tag: str | None,
    others: Sequence[str],
) -> Breakdowns:
    """Split each system's main metric by the values of its cases' tags, the worst first.

    Without `tag`, each tag that has several values gets a table. `others` are the evaluator's own
    splits, to suggest for a tag that no case has.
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
                name,
                f"{metric.name} by {name}",
                name,
                _worst_first(rows, metric),
                is_share=is_share,
                compared=[metric.name],
            )
            for name, rows in by_tag.items()
            if tag or len(rows) > 1
        ]
        for system, by_tag in findings.items()
    }
    if not any(tables.values()):
        lacking = f"the tag '{tag}'" if tag else "a tag that tells them apart"
        known = [name for name in (*others, *file.tags) if name != tag]
        hint = suggest(tag, known) if tag and known else ""
        raise InputError(f"none of these cases has {lacking}, so there is no breakdown", hint=hint)
    return tables


def _item_breakdowns(
    store_path: Path,
    run: Run,
    systems: Sequence[str],
    group: str | None,
    source: ItemSource,
    queries: Sequence[BreakdownQuery],
) -> Breakdowns:
    """Run some of an evaluator's queries on each system's items."""
    session, tables = Session(store_path), Breakdowns()
    groups = [group] if group else run.groups
    try:
        views.create_results(session, "all_results", [run])
        views.create_items(session, "all_items", [run], source, "all_results")
        session.rows("SET VARIABLE grp = ?::text", [group])
        for system in systems:
            session.rows("SET VARIABLE system = ?", [system])
            session.rows(named_sql("system_results"), {"group": group})
            session.rows(named_sql("system_items"))
            conditions = {query.measured for query in queries}
            left_out = {one: _unmeasured(session, one, groups) for one in conditions}
            tables[system] = [_ask(session, query, left_out[query.measured]) for query in queries]
    except duckdb.Error as error:
        raise StoreError(f"the breakdown failed: {error}", where=store_path) from error
    return tables


def _unmeasured(session: Session, condition: str | None, groups: Sequence[str]) -> list[str]:
    """List the groups in which no item meets a `BreakdownQuery.measured`."""
    if not condition:
        return []
    measured = session.rows(f"SELECT DISTINCT grp FROM items WHERE {condition}")
    return [group for group in groups if (group,) not in measured]


def _ask(session: Session, query: BreakdownQuery, left_out: Sequence[str]) -> Breakdown:
    rows = session.rows(query.sql)
    _, *names, _ = (column[0] for column in session.duck.description)
    findings = [
        Finding(key, dict(zip(names, values, strict=True)), sorted(set(positions or ())))
        for key, *values, positions in rows
    ]
    shown = (query.name, query.title, query.heading)
    return Breakdown(*shown, findings, left_out, compared=query.compared, scale=query.scale)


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
