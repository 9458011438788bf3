"""A score against the number in the systems' names, such as the epoch in `ckpt/epoch12`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from runtally.analysis.tables.entrants import Entrant, TableOptions, gather
from runtally.records.cases import ALL
from runtally.records.errors import InputError
from runtally.store.run_names import RunSelection

# `12`, `0.5`, `3e-5`, and `10k` or `7B`. A hyphen before it is a separator and not a sign.
_NUMBER = re.compile(r"([0-9]+(?:\.[0-9]+)?(?:e-?[0-9]{1,2}(?![0-9]))?(?:[kKmMbB](?![a-zA-Z]))?)")
_MULTIPLES = {"k": 10**3, "K": 10**3, "m": 10**6, "M": 10**6, "B": 10**9, "b": 10**9}


@dataclass(frozen=True)
class CurvePoint:
    """One system, or the seeds of one configuration.

    Attributes:
        system: Its name.
        series: Its name with `*` for the number. The points of a series are joined by a line.
        x: That number.
        value: Its score; with seeds, their mean.
        sd: The standard deviation of its seeds' scores, or None without seeds.
        seeds: How many outputs it stands for.
    """

    system: str
    series: str
    x: float
    value: float | None
    sd: float | None
    seeds: int


@dataclass(frozen=True)
class Curve:
    """A metric in one group, at each number.

    Attributes:
        metric: The metric's name.
        group: The group, or `all`.
        is_share: Whether its values are printed in percent.
        points: Series by series, in the order of `x`.
        warnings: The systems that were left out, and what stands in the way of the comparison.
    """

    metric: str
    group: str
    is_share: bool
    points: Sequence[CurvePoint]
    warnings: Sequence[str]

    def to_json(self) -> dict[str, Any]:
        """Return what `runtally curve --json` prints."""
        return asdict(self)


def read_curve(
    store_path: Path, chosen: Sequence[RunSelection], options: TableOptions, group: str = ALL
) -> Curve:
    """Set the systems that were named against the numbers in their names, or else in their labels.

    If several numbers vary among alike names, the last is `x`, and the others tell series apart.

    Raises:
        InputError: If no two systems differ in a number, or the metric or the group is unknown.
    """
    found = gather(store_path, chosen, options)
    if not any(group in run.groups for run, _ in chosen):
        chosen[0][0].require_group(group)
    rows = found.entrants
    places = _places([row.name for row in rows]) or _places([row.label for row in rows])
    if not places:
        hint = "Name them as in epoch1, epoch2. To plot seeds, add --no-seeds."
        raise InputError("no two of these systems differ in a number in their names", hint=hint)
    series = list(dict.fromkeys(name for name, _ in places.values()))
    points = [_point(rows[index], *place, group) for index, place in places.items()]
    points.sort(key=lambda point: (series.index(point.series), point.x))
    warnings = list(found.warnings)
    if left_out := [row.label for index, row in enumerate(rows) if index not in places]:
        warnings.append(f"left out, having no number that varies: {', '.join(left_out)}")
    return Curve(found.metric.name, group, found.is_share, points, warnings)


def _point(row: Entrant, series: str, x: float, group: str) -> CurvePoint:
    return CurvePoint(row.label, series, x, row.mean(group), row.deviation(group), len(row.outputs))


def _places(names: Sequence[str]) -> dict[int, tuple[str, float]]:
    """The series and the number of each name that has them, by its index."""
    # The parts of a split name are words and numbers in turn.
    split = [_NUMBER.split(name) for name in names]
    alike = defaultdict(list)
    for index, parts in enumerate(split):
        alike[tuple(parts[::2])].append(index)
    places = {}
    for indexes in alike.values():
        columns = list(zip(*(split[index] for index in indexes), strict=True))
        varying = [place for place, column in enumerate(columns) if len(set(column)) > 1]
        for index in indexes if varying else ():
            parts, place = split[index], varying[-1]
            places[index] = (
                "".join([*parts[:place], "*", *parts[place + 1 :]]),
                _value(parts[place]),
            )
    return places


def _value(text: str) -> float:
    multiple = _MULTIPLES.get(text[-1])
    number = Decimal(text[:-1]) * multiple if multiple else Decimal(text)
    return int(number) if number == number.to_integral_value() else float(number)
