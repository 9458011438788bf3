"""The tables of `runtally breakdown`: where systems go wrong, and on which cases."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


@dataclass(frozen=True)
class Finding:
    """One row of a breakdown.

    Attributes:
        key: What the row is about, such as a tag's value.
        values: Its cells, by column. An int is shown as a count, and a float as a percentage.
        positions: The positions of the cases behind it.
    """

    key: str
    values: Mapping[str, int | float | None]
    positions: Sequence[int]


@dataclass(frozen=True)
class Breakdown:
    """One table about one system.

    Attributes:
        name: What `--of` calls it.
        title: What it shows.
        heading: The heading of the column of keys.
        findings: Its rows, in the order to show them.
        left_out: The groups on which the system could not be measured for this table.
        is_share: False if its floats are plain numbers, such as mean errors, and not percentages.
        compared: As in `BreakdownQuery`.
        scale: As in `BreakdownQuery`.
        system: The system's name, or `RUN:SYSTEM` among those of several runs.
        configuration: The name that it shares with its other seeds, or else its own.
        rank: Its place among the systems that were broken down together, by the main metric.
    """

    name: str
    title: str
    heading: str
    findings: Sequence[Finding]
    left_out: Sequence[str] = ()
    is_share: bool = True
    compared: Sequence[str] = ()
    scale: Sequence[str] = ()
    system: str = ""
    configuration: str = ""
    rank: int = 1

    @cached_property
    def rows(self) -> Mapping[str, Finding]:
        """The findings by their keys."""
        return {finding.key: finding for finding in self.findings}

    @property
    def caption(self) -> str:
        """The title, with the groups that were left out."""
        return self.title + (
            f", not measured on {', '.join(self.left_out)}" if self.left_out else ""
        )


class SeedMean(NamedTuple):
    """A value's mean over a configuration's seeds, and its standard deviation if there are several.

    The mean is None if the value is undefined for any seed, or the seeds lack different groups.
    """

    mean: float | None
    sd: float | None = None


@dataclass(frozen=True)
class SideBySide:
    """One breakdown for several systems, whose rows are matched by their keys.

    Attributes:
        tables: By the name of each system or configuration, a table for each of its seeds.
    """

    tables: Mapping[str, Sequence[Breakdown]]

    @cached_property
    def first(self) -> Breakdown:
        """The first system's table, whose name, title and heading are those of all."""
        return self._all[0]

    @cached_property
    def keys(self) -> list[str]:
        """The rows of all systems. Counts come the largest first, and others in their own order."""
        keys = list(dict.fromkeys(key for table in self._all for key in table.rows))
        if not (self.first.compared and self.is_count(name := self.first.compared[0])):
            return keys
        totals = dict.fromkeys(keys, 0.0)
        for finding in (finding for table in self._all for finding in table.findings):
            totals[finding.key] += finding.values[name] or 0
        return sorted(keys, key=lambda key: -totals[key])

    def is_count(self, name: str) -> bool:
        """Whether a value counts something, so that a system without the row has 0."""
        values = (table.findings[0].values[name] for table in self._all if table.findings)
        return isinstance(next(values, None), int)

    def value(self, system: str, key: str, name: str | None = None) -> SeedMean:
        """Return one of a row's values for a system, by default the one that is plotted."""
        name = name or self.first.compared[0]
        # A system that could not be measured everywhere may lack the row for that reason alone.
        values = [
            table.rows[key].values[name]
            if key in table.rows
            else (0 if self.is_count(name) and not table.left_out else None)
            for table in self.tables[system]
        ]
        known = [value for value in values if value is not None]
        coverages = {frozenset(table.left_out) for table in self.tables[system]}
        if len(known) < len(values) or len(coverages) > 1:
            return SeedMean(None)
        if len(known) == 1:
            return SeedMean(known[0])
        return SeedMean(statistics.fmean(known), statistics.stdev(known))

    def shared(self, key: str, name: str) -> int | float | None:
        """Return a row's value if it is the same for all that have the row, and else None."""
        values = {table.rows[key].values[name] for table in self._all if key in table.rows}
        return values.pop() if len(values) == 1 else None

    def positions(self, key: str) -> list[int]:
        """List the cases behind a row for any system. It means something only within one run."""
        rows = (table.rows[key] for table in self._all if key in table.rows)
        return sorted({position for row in rows for position in row.positions})

    @cached_property
    def _all(self) -> list[Breakdown]:
        return [table for seeds in self.tables.values() for table in seeds]


def side_by_side(tables: Mapping[str, Sequence[Breakdown]]) -> list[SideBySide]:
    """Gather some systems' tables by name, with the seeds of a configuration together."""
    gathered: dict[str, dict[str, list[Breakdown]]] = defaultdict(lambda: defaultdict(list))
    for table in (table for own in tables.values() for table in own):
        gathered[table.name][table.configuration].append(table)
    return [SideBySide(dict(by_configuration)) for by_configuration in gathered.values()]
