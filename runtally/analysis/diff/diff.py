"""Comparing systems case by case, in DuckDB. It knows no evaluator."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from runtally.analysis import gates
from runtally.analysis.comparability import rule_warnings, sharing_warning
from runtally.analysis.diff.cells import Cells
from runtally.analysis.diff.deltas import MetricComparison
from runtally.analysis.diff.graded_items import ItemComparison
from runtally.analysis.diff.pairing import LineUp, arrange, missing_systems
from runtally.analysis.duckdb.items import ItemSource
from runtally.analysis.duckdb.samples import SampleReader
from runtally.analysis.duckdb.session import Session
from runtally.analysis.duckdb.versions import pair_versions
from runtally.analysis.limits import Limit, broken_limits, is_effort, read_margins
from runtally.analysis.seeds import picked_systems
from runtally.records.cases import ALL
from runtally.records.diffs import (
    NOISE_RATIO,
    NOISE_SECONDS,
    Coverage,
    Delta,
    Difference,
    Effort,
    Hotspot,
    Match,
    Outcome,
    Pair,
    Side,
    Summary,
)
from runtally.records.errors import InputError, suggest
from runtally.records.items import ItemChange, ItemSummary
from runtally.store.run_names import RunSelection

_PAGE = 20_000
_MOST_HOTSPOTS = 20
_MOST_ITEM_PAIRS = 3
_UNKNOWN_CONTENT = (
    "imported cases are paired by id alone: unless both runs used the same test files,"
    " the differences are the tests' and not the systems'"
)
_UNKNOWN_OUTPUT = (
    "one side was recorded without a hash of its outputs, so a change in the output alone is not"
    " listed; run it again, or compare one case with --case"
)


class Diff:
    """A comparison. Its counts are made at once, and the rest when first asked for.

    The differences stay in DuckDB and are read a page at a time.

    Args:
        store_path: The user's store.
        chosen: The runs, each whole or with one system or configuration.
        level: List the differences up to this level. `select` changes it.
        metrics: Compare only these, with the first as the main one. By default, all.
        seeds: Which systems are seeds of one configuration, as for `split_seed`.
        unit: The tags to take as drawn by chance, as for `SampleReader`.
        items: The evaluator's items, if those that were fixed and broken are wanted.
        compare: Gives the evaluator's own comparison of a case's items, or None if it has none.

    Attributes:
        items: Counts and lists the items that were fixed and broken, if the evaluator grades them.
        pairs: Each configuration with its base.
        comparison_groups: The sets of sides that are listed together, case by case.
        sides: The sides of all those sets.
        warnings: What stands in the way of the comparison.

    Raises:
        InputError: If there is nothing to compare, or a metric or a unit is unknown.
    """

    def __init__(
        self,
        store_path: Path,
        chosen: Sequence[RunSelection],
        level: int,
        metrics: Sequence[str] = (),
        seeds: bool | None = None,
        unit: Sequence[str] = (),
        *,
        items: ItemSource | None = None,
        compare: Callable[[str, Sequence[RunSelection]], list[ItemChange] | None] | None = None,
    ) -> None:
        self._compare = compare
        self._chosen, self._seeds, self._metrics = chosen, seeds, list(dict.fromkeys(metrics))
        self._line_ups, self.warnings = arrange(chosen, seeds)
        self.comparison_groups = [g for one in self._line_ups for g in one.comparison_groups]
        self.sides = [side for members in self.comparison_groups for side in members]
        for members in self.comparison_groups:
            self.warnings += rule_warnings(
                store_path, [(s.label, s.run, s.system) for s in members]
            )
        self._listed: int | None = None
        self.select(level)
        session = Session(store_path)
        runs = [side.run for side in self.sides]
        pair_versions(session, runs)
        self.items = None
        if items and items.table.grading:
            self.items = ItemComparison(store_path, runs, items, items.table.grading)
        self._cells = Cells(session, self.comparison_groups, next(iter(self._metrics), None))
        self._reader = SampleReader(session, unit)
        self._reader.check_unit([run for run, _ in chosen])
        self.pairs = [
            self._pair(line_up, place)
            for line_up in self._line_ups
            for place in range(1, len(line_up.configurations))
        ]
        self.warnings = list(dict.fromkeys(self.warnings))

    @cached_property
    def efforts(self) -> dict[Side, Effort]:
        """Each side's steps and time, on the cases that all of its comparison group passed."""
        return {side: self.group_efforts.get((side, ALL), Effort()) for side in self.sides}

    @cached_property
    def group_efforts(self) -> dict[tuple[Side, str], Effort]:
        """The same by side and group, for the groups that have such a case."""
        return {
            (self.sides[side], ALL if group is None else group): Effort(*sums)
            for side, group, *sums in self._cells.query("effort")
        }

    @cached_property
    def group_changes(self) -> dict[tuple[int, str], Counter[str]]:
        """How many cases differ in each way, by comparison group and by group or `all`."""
        counts: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
        if any(self.by_level.values()):
            for number, group, change, cases in self._cells.query("count_changes"):
                counts[number, group][change] += cases
                counts[number, ALL][change] += cases
        return counts

    @cached_property
    def by_level(self) -> dict[int, int]:
        """The number of differences at each level. Counting them also makes their table."""
        ordered = len({side.run.name for side in self.sides}) > 1
        self._cells.query("suspects", noise_seconds=NOISE_SECONDS)
        self._cells.query(
            "differences", ordered=ordered, noise_ratio=NOISE_RATIO, noise_seconds=NOISE_SECONDS
        )
        return {1: 0, 2: 0, 3: 0} | dict(self._cells.query("count_levels"))

    @property
    def listed(self) -> int:
        """The number of differences that `select` lets through."""
        if self._listed is None:
            if not any(self.by_level.values()):
                self._listed = 0
            else:
                self._cells.query("placed_cases", places=self._places)
                ((self._listed,),) = self._cells.query(
                    "list_differences",
                    level=self.level,
                    words=self._words,
                    narrowed=bool(self._places),
                    first=self._first,
                )
        return self._listed

    def complete(self) -> "Diff":
        """Work out all that reports show, so that a screen need not wait for it later."""
        _ = self.listed, self.efforts, self.group_changes, [pair.findings for pair in self.pairs]
        return self

    @cached_property
    def item_summaries(self) -> list[tuple[Pair, ItemSummary]]:
        """What each pair fixed and broke, unless there are too many pairs for a report to show.

        `complete` leaves it out, since rebuilding a large run's items takes a while.
        """
        if not self.items or len(self.pairs) > _MOST_ITEM_PAIRS:
            return []
        return [(pair, self.items.summary(pair)) for pair in self.pairs]

    @property
    def summary(self) -> Summary:
        """The counts of cases, added up over all pairs."""
        return sum((pair.summary for pair in self.pairs), Summary())

    def select(
        self,
        level: int,
        search: str = "",
        *,
        group: str | None = None,
        tag: tuple[str, str] | None = None,
        first: Literal["losses", "gains"] | None = None,
    ) -> None:
        """List the differences up to this level that hold every word of `search`.

        A group or a tag narrows the list alone, not the summary or the deltas. `first` puts
        first the cases whose main metric lies below, or above, the base's: the furthest at the top.
        """
        if level not in (1, 2, 3):
            raise InputError(f"there is no level {level}", hint="Choose 1, 2 or 3.")
        known = {name for side in self.sides for name in side.run.groups}
        if group not in (None, ALL, *known):
            raise InputError(f"there is no group '{group}'", hint=suggest(group or "", known))
        self._places: list[dict[str, str | None]] = (
            [{"tag": None, "value": group}] if group and group != ALL else []
        )
        self._places += [{"tag": tag[0], "value": tag[1]}] if tag else []
        self.level, self._words, self._first = level, search.split(), first
        self._listed = None

    def differences(self, start: int = 0, stop: int | None = None) -> Iterator[Difference]:
        """Read the listed differences from `start` up to `stop`, in the order of `select`."""
        stop = self.listed if stop is None else min(stop, self.listed)
        for first in range(start, stop, _PAGE):
            rows = self._cells.query("page_differences", start=first, stop=min(first + _PAGE, stop))
            for header, cells in groupby(rows, key=lambda row: row[:8]):
                outcomes = [Outcome(self.sides[cell[8]], *cell[9:]) for cell in cells]
                _, members, key, name, group, level, change, ratio = header
                yield Difference(members, key, name, group, level, change, ratio, outcomes)

    def named_changes(self, difference: Difference) -> list[ItemChange]:
        """List what two sides did otherwise in a case, if their evaluator names such changes."""
        sides = [(outcome.side.run, outcome.side.system) for outcome in difference.outcomes]
        if not self._compare or len(sides) != 2 or difference.change in ("edited", "time"):
            return []
        return self._compare(difference.case, sides) or []

    def gate_failures(
        self,
        *,
        significant: bool = False,
        change: bool = False,
        max_drop: str | Sequence[str] = (),
        allow_missing: bool = False,
    ) -> list[str]:
        """Say why a gate fails; an empty list means that it passes.

        With none of the first three arguments, the gate is that no case regressed.

        Args:
            significant: Fail on a significant drop of the main metric.
            change: Fail on any result that changed.
            max_drop: Fail on a drop by more than a margin, each written as `METRIC=POINTS`.
            allow_missing: Judge by what both sides have, though the base had more.

        Raises:
            InputError: If a margin is badly written, or names an unknown metric or group.
        """
        margins = read_margins([max_drop] if isinstance(max_drop, str) else max_drop)
        regression = not (significant or change or margins)
        reasons = gates.lacking_evidence(self.pairs, allow_missing=allow_missing)
        for pair in self.pairs:
            reasons += gates.regressions(pair) if regression else []
            reasons += gates.significant_drops(pair) if significant else []
            reasons += gates.changes(pair) if change else []
            for margin in margins:
                reasons += self._past_margin(margin, pair)
        if not allow_missing:
            reasons += self.gaps(skips=regression)
            reasons += [_UNKNOWN_OUTPUT] if change and _UNKNOWN_OUTPUT in self.warnings else []
        return list(dict.fromkeys(reasons))

    def gaps(self, *, skips: bool = False) -> list[str]:
        """Name the systems, groups and cases of the base that have nothing to be compared with.

        A regression could hide in any of them, so each fails a gate. With `skips`, so does a case
        that the base passed and the other system skipped.
        """
        matches = (match for pair in self.pairs for match in pair.matches)
        missing = missing_systems(self._chosen, self._line_ups, self._seeds)
        return missing + [gap for match in matches for gap in gates.gaps(match, skips=skips)]

    def broken_limits(self, limits: Sequence[Limit]) -> list[str]:
        """Hold every system that was named to the limits, paired or not, except the base's."""
        spared = {
            (run.name, system)
            for line_up in self._line_ups
            for run, system in line_up.configurations[0].outputs
        }
        (first, pick), *others = self._chosen
        judged = [(run, picked_systems(run, one, self._seeds)) for run, one in others]
        own = [s for s in picked_systems(first, pick, self._seeds) if (first.name, s) not in spared]
        return [
            reason
            for run, systems in judged or [(first, own)]
            for reason in broken_limits(run, systems, limits)
        ]

    def to_json(self, limit: int | None = None) -> dict[str, Any]:
        """Return what `runtally diff --json` prints, with at most `limit` differences."""

        def named(compared: Pair | Match) -> dict[str, Any]:
            return {"base": compared.base.label, "system": compared.other.label}

        pairs = self.pairs
        return {
            "level": self.level,
            "warnings": self.warnings,
            "summary": asdict(self.summary),
            "systems": [
                self._side_json(side) for side in {s.label: s for s in self.sides}.values()
            ],
            "pairs": [
                named(pair)
                | asdict(pair.summary)
                | {"seeds": [len(pair.base.outputs), len(pair.other.outputs)]}
                for pair in pairs
            ],
            "metrics": [named(pair) | delta.to_json() for pair in pairs for delta in pair.deltas],
            "losses": [named(pair) | vars(loss) for pair in pairs for loss in pair.findings.losses],
            "where": [
                named(match) | vars(Hotspot(*row))
                for pair in pairs
                for match in pair.matches
                for row in self._cells.query(
                    "hotspots", (match.base, match.other), most=_MOST_HOTSPOTS
                )
            ],
            "items": [
                named(pair) | asdict(self.items.summary(pair)) for pair in pairs if self.items
            ],
            "differences": [self._difference_json(one) for one in self.differences(0, limit)],
        }

    def _difference_json(self, difference: Difference) -> dict[str, Any]:
        if not (changes := self.named_changes(difference)):
            return difference.to_json()
        counts = Counter(change.change for change in changes)
        return difference.to_json() | {"items": dict(counts), "first_change": changes[0].when}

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

    def _pair(self, line_up: LineUp, place: int) -> Pair:
        base, other = line_up.configurations[0], line_up.configurations[place]
        for name in self._metrics:
            for run, _ in (*base.outputs, *other.outputs):
                run.metric(name)
        seeds = line_up.comparison_groups[: max(len(base.outputs), len(other.outputs))]
        are_seeds = line_up.are_seeds
        compared = MetricComparison(self._reader, base, other, self._metrics, are_seeds=are_seeds)
        matches = [self._match(members[0], members[place]) for members in seeds]
        return Pair(
            base,
            other,
            matches,
            compared.metrics,
            are_seeds,
            compared.findings,
            compared.all_deltas,
        )

    def _match(self, base: Side, other: Side) -> Match:
        headings = self._cells.query("count_headings", (base, other))
        total, shared, half_known, unhashed = (sum(r[n] for r in headings) for n in (1, 2, 3, 4))
        self.warnings += [_UNKNOWN_CONTENT] if half_known else []
        self.warnings += [_UNKNOWN_OUTPUT] if unhashed else []
        self.warnings += sharing_warning(base.label, other.label, shared, total)
        coverage = Coverage(*self._cells.query("coverage", (base, other))[0])
        return Match(base, other, Summary(**dict(row[:2] for row in headings)), coverage)

    def _past_margin(self, margin: Limit, pair: Pair) -> list[str]:
        if not is_effort(pair.other.outputs[0][0], margin.metric):
            return gates.drop_past(margin, pair, self._delta_for(margin, pair))
        reasons = []
        for match in pair.matches:
            match.other.run.require_group(margin.group)
            group = None if margin.group == ALL else margin.group
            (sums,) = self._cells.query("pair_effort", (match.base, match.other), grp=group)
            before, after = sums[:2] if margin.metric == "steps" else sums[2:]
            reasons += gates.effort_past(margin, match, before, after)
        return reasons

    def _delta_for(self, margin: Limit, pair: Pair) -> Delta | None:
        """Measure the change that a margin is about, whichever metrics the diff shows."""
        for run, _ in pair.other.outputs:
            run.metric(margin.metric)
            run.require_group(margin.group)
        compared = MetricComparison(self._reader, pair.base, pair.other, [margin.metric])
        return compared.in_group(margin.group) if compared.metrics else None
