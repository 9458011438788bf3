"""Comparing systems case by case, in DuckDB. It knows no evaluator."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from runtally.analysis import gates
from runtally.analysis.diff.cells import Cells
from runtally.analysis.diff.deltas import measure_deltas
from runtally.analysis.diff.pairing import arrange, missing_systems, unlike_rules
from runtally.records.cases import ALL
from runtally.records.diffs import (
    NOISE_RATIO,
    NOISE_SECONDS,
    Coverage,
    Difference,
    Effort,
    Hotspot,
    Outcome,
    Pair,
    Side,
    Summary,
)
from runtally.records.errors import InputError, suggest
from runtally.store.run_names import RunSelection

_PAGE = 20_000
_MOST_HOTSPOTS = 20
_UNKNOWN_CONTENT = (
    "imported cases are paired by id alone: unless both runs used the same test files,"
    " the differences are the tests' and not the systems'"
)


class Diff:
    """A comparison. Its counts are made at once, and the rest when first asked for.

    The differences stay in DuckDB and are read a page at a time.
    """

    def __init__(self, store_path: Path, chosen: Sequence[RunSelection], level: int) -> None:
        self.sides, self.warnings = arrange(chosen)
        self._chosen = chosen
        rules = unlike_rules(store_path, self.sides)
        self.warnings += [
            f"{side.label} was judged {rule} in {', '.join(g for g in own if own[g] == rule)},"
            " so those cases count as edited beside a system that was judged otherwise"
            for side, own in rules.items()
            for rule in dict.fromkeys(own.values())
        ]
        self._cells = Cells(store_path, rules)
        self._listed: int | None = None
        self.select(level)
        self.comparison_groups = self._cells.comparison_groups
        self.pairs = [
            self._pair(base, other) for base, *others in self.comparison_groups for other in others
        ]

    @cached_property
    def efforts(self) -> dict[Side, Effort]:
        found = {side: Effort(*sums) for side, *sums in self._cells.query("effort")}
        return {side: found.get(n, Effort()) for n, side in enumerate(self.sides)}

    @cached_property
    def by_level(self) -> dict[int, int]:
        """Counting them also makes the table of differences."""
        ordered = len({side.run.name for side in self.sides}) > 1
        self._cells.query("suspects", noise_seconds=NOISE_SECONDS)
        self._cells.query(
            "differences", ordered=ordered, noise_ratio=NOISE_RATIO, noise_seconds=NOISE_SECONDS
        )
        return {1: 0, 2: 0, 3: 0} | dict(self._cells.query("count_levels"))

    @property
    def listed(self) -> int:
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
                )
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
        self._places: list[dict[str, str | None]] = (
            [{"tag": None, "value": group}] if group and group != ALL else []
        )
        self._places += [{"tag": tag[0], "value": tag[1]}] if tag else []
        self.level, self._words = level, search.lower().split()
        self._listed = None

    def differences(self, start: int = 0, stop: int | None = None) -> Iterator[Difference]:
        stop = self.listed if stop is None else min(stop, self.listed)
        for first in range(start, stop, _PAGE):
            rows = self._cells.query("page_differences", start=first, stop=min(first + _PAGE, stop))
            for header, cells in groupby(rows, key=lambda row: row[:8]):
                outcomes = [Outcome(self.sides[cell[8]], *cell[9:]) for cell in cells]
                _, members, key, name, group, level, change, ratio = header
                yield Difference(members, key, name, group, level, change, ratio, outcomes)

    def gate_failures(self, *, significant: bool = False, allow_missing: bool = False) -> list[str]:
        """Say why a gate fails; an empty list means that it passes.

        Args:
            significant: Fail on a significant drop of the main metric, not on any regressed case.
            allow_missing: Judge by what both sides have, though the base had more.
        """
        reasons = gates.pair_failures(self.pairs, significant=significant)
        return reasons + ([] if allow_missing else self.gaps(skips=not significant))

    def gaps(self, *, skips: bool = False) -> list[str]:
        """Name the systems, groups and cases of the base that have nothing to be compared with.

        A regression could hide in any of them, so each fails a gate. With `skips`, so does a case
        that the base passed and the other system skipped.
        """
        missing = missing_systems(self._chosen, self.sides)
        return missing + [gap for pair in self.pairs for gap in gates.pair_gaps(pair, skips=skips)]

    def broken_limits(self, limits: Sequence[gates.Limit]) -> list[str]:
        """Hold every system that was named to the limits, paired or not, except the base."""
        (first, _), *others = self._chosen
        judged = [(run, [one] if one else run.systems) for run, one in others]
        return [
            reason
            for run, systems in judged or [(first, first.systems[1:])]
            for reason in gates.broken_limits(run, systems, limits)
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
        query = partial(self._cells.query, pair=(base, other))
        query("pair_summary")
        headings = query("count_headings")
        total, shared, half_known = (sum(row[n] for row in headings) for n in (1, 2, 3))
        if half_known and _UNKNOWN_CONTENT not in self.warnings:
            self.warnings.append(_UNKNOWN_CONTENT)
        if shared < total:
            self.warnings.append(
                f"{base.label} and {other.label} share {shared} of {total} cases;"
                " metrics are compared on those alone"
            )
        return Pair(
            base,
            other,
            Summary(**dict(row[:2] for row in headings)),
            Coverage(*query("coverage")[0]),
            [Hotspot(*row) for row in query("hotspots", most=_MOST_HOTSPOTS)],
            partial(
                self._cells.use, partial(measure_deltas, base=base, other=other), (base, other)
            ),
        )
