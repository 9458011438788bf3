"""Comparing systems case by case, in DuckDB. It knows no evaluator."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from runtally.records.cases import ALL
from runtally.records.diffs import (
    NOISE_RATIO,
    NOISE_SECONDS,
    Difference,
    Effort,
    Hotspot,
    Outcome,
    Pair,
    Side,
    Summary,
)
from runtally.records.errors import InputError, suggest
from runtally.records.limits import Limit, broken_limits
from runtally.store.cells import Cells
from runtally.store.deltas import measure
from runtally.store.parquet import place, read_place
from runtally.store.references import Chosen
from runtally.store.sides import arrange, missing_systems

_PAGE = 20_000
_MOST_HOTSPOTS = 20
_MOST_NAMED = 10
_UNKNOWN_CONTENT = (
    "imported cases are paired by id alone: unless both runs used the same test files,"
    " the differences are the tests' and not the systems'"
)


class Diff:
    """A comparison. Its counts are made at once, and the rest when first asked for.

    The differences stay in DuckDB and are read a page at a time.
    """

    def __init__(self, home: Path, chosen: Sequence[Chosen], level: int) -> None:
        self.sides, self.warnings = arrange(chosen)
        self._chosen = chosen
        self._cells = Cells(home, self.sides)
        self._listed: int | None = None
        self.select(level)
        self.pairs = [self._pair(lane[0], side) for lane in self._cells.lanes for side in lane[1:]]

    @cached_property
    def efforts(self) -> dict[Side, Effort]:
        found = {side: Effort(*sums) for side, *sums in self._cells.query("effort")}
        return {side: found.get(n, Effort()) for n, side in enumerate(self.sides)}

    @cached_property
    def by_level(self) -> dict[int, int]:
        """Counting them also makes the table of differences."""
        ordered = len({side.run.name for side in self.sides}) > 1
        noise = {"noise_ratio": NOISE_RATIO, "noise_seconds": NOISE_SECONDS}
        self._cells.query("suspects", noise_seconds=NOISE_SECONDS)
        self._cells.query("differences", ordered=ordered, **noise)
        return {1: 0, 2: 0, 3: 0} | dict(self._cells.query("count_levels"))

    @property
    def listed(self) -> int:
        if self._listed is None:
            found = any(self.by_level.values())
            rows = self._cells.query("list_differences", **self._filter) if found else [(0,)]
            self._listed = int(rows[0][0])
        return self._listed

    def complete(self) -> "Diff":
        """Work everything out now, as a screen does before it takes over."""
        _ = self.listed, self.efforts, [pair.deltas for pair in self.pairs]
        return self

    @property
    def summary(self) -> Summary:
        """Added up over the pairs; with two systems there is one pair."""
        total: Counter[str] = Counter()
        for pair in self.pairs:
            total.update(asdict(pair.summary))
        return Summary(**total)

    def select(
        self,
        level: int,
        search: str = "",
        *,
        group: str | None = None,
        tag: tuple[str, str] | None = None,
    ) -> None:
        """List the differences up to this level that hold every word of `search`.

        A group or a tag narrows the list alone, not the summary or the deltas.
        """
        if level not in (1, 2, 3):
            raise InputError(f"there is no level {level}", hint="Choose 1, 2 or 3.")
        known = {name for side in self.sides for name in side.run.groups}
        if group not in (None, ALL, *known):
            raise InputError(f"there is no group '{group}'", hint=suggest(group or "", known))
        places = [place(None, group)] if group and group != ALL else []
        places += [place(*tag)] if tag else []
        self.level = level
        self._filter = {"level": level, "words": search.lower().split(), "places": places}
        self._listed = None

    def differences(self, start: int = 0, stop: int | None = None) -> Iterator[Difference]:
        stop = self.listed if stop is None else min(stop, self.listed)
        for first in range(start, stop, _PAGE):
            rows = self._cells.query("page_differences", start=first, stop=min(first + _PAGE, stop))
            for header, cells in groupby(rows, key=lambda row: row[:8]):
                outcomes = [Outcome(self.sides[cell[8]], *cell[9:]) for cell in cells]
                _, lane, key, name, group, level, change, ratio = header
                yield Difference(lane, key, name, group, level, change, ratio, outcomes)

    def gate_failures(self, *, significant: bool = False, allow_missing: bool = False) -> list[str]:
        """Say why a gate fails; an empty list means that it passes.

        Args:
            significant: Fail on a significant drop of the main metric, not on any regressed case.
            allow_missing: Judge by what both sides have, though the base had more.
        """
        runs = {side.run.name: side.run for side in self.sides}.values()
        reasons = [f"run {run.name} is not finished" for run in runs if run.status != "finished"]
        for pair in self.pairs:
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
        return reasons + ([] if allow_missing else self.gaps(skips=not significant))

    def gaps(self, *, skips: bool = False) -> list[str]:
        """Name the systems, groups and cases of the base that have nothing to be compared with.

        A regression could hide in any of them, so each fails a gate. With `skips`, so does a case
        that the base passed and the other system skipped.
        """
        reasons = missing_systems(self._chosen, self.sides)
        for pair in self.pairs:
            base, other = pair.base.label, pair.other.label
            numbers = {"base": self.sides.index(pair.base), "other": self.sides.index(pair.other)}
            ((missing, skipped, groups),) = self._cells.query("coverage", **numbers)
            if missing:
                reasons.append(f"{other} lacks {missing} of the cases of {base}")
            if skipped and skips:
                reasons.append(f"{other} skipped {skipped} of the cases that {base} passed")
            if groups:
                named = ", ".join(groups[:_MOST_NAMED])
                more = len(groups) - _MOST_NAMED
                named += f" and {more} more" if more > 0 else ""
                reasons.append(f"{other} has no result to compare with {base} in {named}")
        return reasons

    def broken_limits(self, limits: Sequence[Limit]) -> list[str]:
        """Of every system that was named, paired or not, except the base."""
        (first, _), *others = self._chosen
        judged = [(run, [one] if one else run.systems) for run, one in others]
        return [
            reason
            for run, systems in judged or [(first, first.systems[1:])]
            for reason in broken_limits(run, systems, limits)
        ]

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
            "where": [
                {"base": pair.base.label, "system": pair.other.label} | asdict(hotspot)
                for pair in self.pairs
                for hotspot in pair.hotspots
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

    def _pair(self, base: Side, other: Side) -> Pair:
        query, number = self._cells.query, self.sides.index
        query("pair_summary", base=number(base), other=number(other))
        headings = query("count_headings")
        total, shared, half_known = (sum(row[n] for row in headings) for n in (1, 2, 3))
        if half_known and _UNKNOWN_CONTENT not in self.warnings:
            self.warnings.append(_UNKNOWN_CONTENT)
        if shared < total:
            self.warnings.append(
                f"{base.label} and {other.label} share {shared} of {total} cases;"
                " metrics are compared on those alone"
            )
        hotspots = [
            Hotspot(change, *read_place(where), *numbers)
            for change, where, *numbers in query("hotspots", most=_MOST_HOTSPOTS)
        ]
        deltas = partial(self._cells.use, lambda duck: measure(duck, base, other))
        return Pair(base, other, Summary(**dict(row[:2] for row in headings)), hotspots, deltas)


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
