"""Comparing systems case by case, in DuckDB. It knows no evaluator."""

import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

import duckdb

from runtally.records.cases import ALL, NO_GROUP
from runtally.records.diffs import (
    NOISE_RATIO,
    NOISE_SECONDS,
    Delta,
    Difference,
    Effort,
    Outcome,
    Pair,
    Side,
    Summary,
)
from runtally.records.errors import InputError, StoreError
from runtally.records.metrics import Sums, add_counts, score
from runtally.store.database import Store
from runtally.store.parquet import attach_run, connect, named_sql
from runtally.store.sides import Chosen, arrange

_PAGE = 20_000
_CELL_COLUMNS = (
    "position, key, name, fingerprint, status, steps, seconds, grp, score, answer, measured"
)


class Diff:
    """A comparison. Its differences stay in DuckDB and are read a page at a time."""

    def __init__(self, store: Store, chosen: Sequence[Chosen], level: int) -> None:
        self.sides, self.warnings = arrange(chosen)
        self._scratch = Path(tempfile.mkdtemp(prefix="runtally-"))
        weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)
        self._duck = connect(self._scratch)
        try:
            try:
                partial = self._compare(store, rebuild=False)
            except duckdb.Error:
                partial = self._compare(store, rebuild=True)  # The cache may be damaged.
        except (duckdb.Error, OSError) as error:
            raise StoreError(f"the comparison failed: {error}", where=store.path) from error
        self.warnings += partial
        self.select(level)

    @property
    def summary(self) -> Summary:
        """Added up over the pairs; with two systems there is one pair."""
        total: Counter[str] = Counter()
        for pair in self.pairs:
            total.update(asdict(pair.summary))
        return Summary(**total)

    def select(self, level: int, search: str = "") -> None:
        """List the differences up to this level that hold every word of `search`."""
        if level not in (1, 2, 3):
            raise InputError(f"there is no level {level}", hint="Choose 1, 2 or 3.")
        self.level = level
        self._query("list_differences", level=level, words=search.lower().split())
        self.listed: int = self._duck.execute("SELECT count(*) FROM listed").fetchall()[0][0]

    def differences(self, start: int = 0, stop: int | None = None) -> Iterator[Difference]:
        stop = self.listed if stop is None else min(stop, self.listed)
        for first in range(start, stop, _PAGE):
            rows = self._query("page_differences", start=first, stop=min(first + _PAGE, stop))
            for header, cells in groupby(rows, key=lambda row: row[:8]):
                outcomes = [Outcome(self.sides[cell[8]], *cell[9:]) for cell in cells]
                _, lane, key, name, group, level, change, ratio = header
                yield Difference(lane, key, name, group, level, change, ratio, outcomes)

    def gate_failures(self) -> list[str]:
        """Why `--fail-on-regression` fails: a regression, or nothing to judge by."""
        runs = {side.run.id: side.run for side in self.sides}.values()
        reasons = [f"run {run.id} is not finished" for run in runs if run.status != "finished"]
        for pair in self.pairs:
            other = pair.other
            if pair.summary.regressed:
                reasons.append(f"{other.label} has {pair.summary.regressed} regressed")
            if undefined := _lost_metrics(pair):
                reasons.append(f"{other.label} has no value for {', '.join(undefined)}")
            whole = [t for t in other.run.tallies if (t.system, t.group) == (other.system, ALL)]
            if not any(tally.passed + tally.failed for tally in whole):
                reasons.append(f"{other.label} answered no case")
        return reasons

    def to_json(self, limit: int | None = None) -> dict[str, Any]:
        return {
            "level": self.level,
            "warnings": self.warnings,
            "summary": asdict(self.summary),
            "systems": [self._side_json(side) for side in self.sides],
            "pairs": [
                {"base": pair.base.label, "system": pair.other.label} | asdict(pair.summary)
                for pair in self.pairs
            ],
            "metrics": [
                {"base": pair.base.label, "system": pair.other.label} | asdict(delta)
                for pair in self.pairs
                for delta in pair.deltas
            ],
            "differences": [difference.to_json() for difference in self.differences(0, limit)],
        }

    def _side_json(self, side: Side) -> dict[str, Any]:
        shown = ("group", "passed", "cases", "steps", "seconds")
        return {
            "run": side.run.id,
            "system": side.system,
            "label": side.label,
            "groups": [
                {name: getattr(tally, name) for name in shown}
                for tally in side.run.tallies
                if tally.system == side.system
            ],
            "passed_by_all": asdict(self.efforts[side]),
        }

    def _compare(self, store: Store, *, rebuild: bool) -> list[str]:
        runs = {side.run.id: side.run for side in self.sides}
        for run in runs.values():
            attach_run(self._duck, store, run, self._scratch, rebuild=rebuild)
        lanes = [list(lane) for _, lane in groupby(self.sides, key=lambda side: side.lane)]
        selects = [
            f"""SELECT {self.sides.index(side)} AS side, {side.lane} AS lane,
                    {len(lane)} AS lane_size, {self.sides.index(lane[0])} AS lane_base,
                    {_CELL_COLUMNS}
                FROM run_{side.run.id} WHERE lead AND system = {_number(side)}"""
            for lane in lanes
            for side in lane
        ]
        self._duck.execute(f"CREATE OR REPLACE VIEW cells AS {' UNION ALL '.join(selects)}")
        warnings: list[str] = []
        self.pairs = [self._pair(lane[0], other, warnings) for lane in lanes for other in lane[1:]]
        efforts = {side: Effort(*sums) for side, *sums in self._query("effort")}
        self.efforts = {side: efforts.get(n, Effort()) for n, side in enumerate(self.sides)}
        self._query(
            "differences",
            ordered=len(runs) > 1,
            noise_ratio=NOISE_RATIO,
            noise_seconds=NOISE_SECONDS,
        )
        counted = self._duck.execute("SELECT level, count(*) FROM differences GROUP BY level")
        self.by_level: dict[int, int] = {1: 0, 2: 0, 3: 0} | dict(counted.fetchall())
        return warnings

    def _pair(self, base: Side, other: Side, warnings: list[str]) -> Pair:
        headings = dict(
            self._query("pair_summary", base=self.sides.index(base), other=self.sides.index(other))
        )
        shared, before = self._shared_sums(base, other)
        _, after = self._shared_sums(other, base)
        if shared < sum(headings.values()):
            warnings.append(
                f"{base.label} and {other.label} share {shared} of {sum(headings.values())} cases;"
                " metrics are compared on those alone"
            )
        # A group that one side alone feeds, such as a label only it gives, is 0 for the other.
        groups = [*(group for group in before | after if group not in (ALL, NO_GROUP)), ALL]
        known = {metric.name: metric for metric in base.run.layout.metrics}
        deltas = []
        for metric in other.run.layout.metrics:
            older = known.get(metric.name)
            if older and older.applies_to(base.system) and metric.applies_to(other.system):
                for old, new in zip(
                    score(older, base.system, _filled(before, groups, base)),
                    score(metric, other.system, _filled(after, groups, other)),
                    strict=True,
                ):
                    change = None if None in (old.value, new.value) else new.value - old.value  # type: ignore[operator]
                    deltas.append(Delta(metric.name, new.group, old.value, new.value, change))
        return Pair(base, other, Summary(**headings), deltas)

    def _shared_sums(self, side: Side, other: Side) -> tuple[int, dict[str, Sums]]:
        rows = self._query(
            "shared_sums",
            run=f"run_{side.run.id}",
            system=_number(side),
            other=self.sides.index(other),
        )
        counts = {row[0]: row[2:] for row in rows}
        if rows:
            counts[ALL] = add_counts(counts.values())
        names = side.run.layout.counts
        sums = {group: dict(zip(names, row, strict=True)) for group, row in counts.items()}
        return sum(row[1] for row in rows), dict(sums)

    def _query(self, name: str, **parameters: Any) -> list[Any]:
        return self._duck.execute(named_sql(name), parameters).fetchall()


def _number(side: Side) -> int:
    return side.run.systems.index(side.system)


def _filled(sums: dict[str, Sums], groups: list[str], side: Side) -> dict[str, Sums]:
    return {group: sums.get(group) or dict.fromkeys(side.run.layout.counts, 0) for group in groups}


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
