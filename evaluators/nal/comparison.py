"""What differs between the conclusions that several reasoners drew in one test.

A test stops once it is decided, so one play may be longer than another. A conclusion counts as
absent only from a play that had the same inputs, for as many cycles, when the other drew it.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from runtally.evaluators.nal.items import conclusion_rows, is_imported
from runtally.evaluators.nal.reasoners.logs import sentinel_remnant
from runtally.plugin import ItemChange, Result, System

_Row = dict[str, Any]
_SENTENCE = ("kind", "term", "punctuation", "tense")
_VALUES = ("frequency", "confidence", "dt")
# Half of the last digit that OpenNARS prints, and a little for floating point.
_ROUNDING = 0.00501


def compare_conclusions(outputs: Mapping[str, tuple[System, Result]]) -> list[ItemChange]:
    """List the conclusions that were gained, lost or given another value, the earliest first.

    One that met an expectation is also listed if it came earlier or later.

    Args:
        outputs: Each side by its label, with the base first. One that gave no verdict, or has no
            log, is left out.
    """
    sides = {
        label: (system, result, log)
        for label, (system, result) in outputs.items()
        if result.status in ("pass", "fail") and (log := (result.logs or {}).get("stdout"))
    }
    if len(sides) < 2:
        return []
    rows = [
        conclusion_rows(system, result, None if is_imported(result) else sentinel_remnant(log))
        for system, result, log in sides.values()
    ]
    horizon = _horizon([result for _, result, _ in sides.values()], rows)
    # Reasoners of different kinds print different numbers of decimals.
    dialects = {system.info.get("dialect") for system, _, _ in sides.values()}
    tolerance = _ROUNDING if len(dialects) > 1 else 0
    changes = []
    for aligned in _align(rows, tolerance):
        if change := _change(aligned, horizon, tolerance):
            present = [row for row in aligned if row]
            cycles = [row["cycle"] for row in present if row["cycle"] is not None]
            outcomes = [row and {name: row[name] for name in _VALUES} for row in aligned]
            changes.append(
                ItemChange(
                    {name: present[0][name] for name in _SENTENCE},
                    dict(zip(sides, outcomes, strict=True)),
                    change,
                    {"cycle": min(cycles)} if cycles else {},
                )
            )
    return sorted(changes, key=lambda change: change.when.get("cycle", math.inf))


def _horizon(results: Sequence[Result], rows: Sequence[Sequence[_Row]]) -> float:
    """Return the last cycle up to which all the plays were alike; infinity if they always were.

    If they part at an input, it is half a cycle less, since a reasoner may conclude on input.
    """
    details = [result.detail or {} for result in results]
    # A play that was imported, or whose log was cut, is known only as far as its rows are dated.
    partly_known = [
        max((row["cycle"] or 0 for row in own), default=0)
        for detail, own in zip(details, rows, strict=True)
        if "cycles" not in detail or any(row["log_is_cut"] for row in own[:1])
    ]
    lengths = [detail["cycles"] for detail in details if "cycles" in detail]
    bounds = partly_known + (lengths if partly_known or len(set(lengths)) > 1 else [])
    for inputs in zip_longest(*(detail["inputs"] for detail in details if "inputs" in detail)):
        if any(one != inputs[0] for one in inputs):
            bounds.append(min(one[0] for one in inputs if one) - 0.5)
            break
    return min(bounds, default=math.inf)


def _align(rows: Sequence[Sequence[_Row]], tolerance: float) -> list[list[_Row | None]]:
    """Pair the sides' rows for each sentence: those with equal values, then the rest in order."""
    by_sentence: dict[tuple[Any, ...], list[list[_Row]]] = defaultdict(lambda: [[] for _ in rows])
    for side, own in enumerate(rows):
        for row in own:
            by_sentence[tuple(row[name] for name in _SENTENCE)][side].append(row)
    aligned: list[list[_Row | None]] = []
    for sides in by_sentence.values():
        for row in list(sides[0]):
            equals = [next((r for r in own if _agree(r, row, tolerance)), None) for own in sides]
            if all(equals):
                aligned.append(equals)
                sides[:] = [
                    [other for other in own if other is not equal]
                    for own, equal in zip(sides, equals, strict=True)
                ]
        aligned += map(list, zip_longest(*sides))
    return aligned


def _agree(one: _Row, other: _Row, tolerance: float) -> bool:
    pairs = ((one[name], other[name]) for name in _VALUES)
    return all(a == b or (None not in (a, b) and abs(a - b) <= tolerance) for a, b in pairs)


def _change(aligned: Sequence[_Row | None], horizon: float, tolerance: float) -> str | None:
    """Name how the sides differ on one conclusion, or return None if they are not known to."""
    present = [row for row in aligned if row]
    cycles = [math.inf if row["cycle"] is None else row["cycle"] for row in present]
    is_expected = any(row["met"] for row in present)
    # In the cycle of an input that only some plays had, what met an expectation came before it.
    if min(cycles) > horizon + (0.5 if is_expected else 0):
        return None
    if not all(_agree(row, present[0], tolerance) for row in present):
        return "other value"
    if len(present) < len(aligned):
        return "lost" if aligned[0] else "gained"
    if is_expected and all(row["cycle_is_exact"] for row in present) and len(set(cycles)) > 1:
        return "later" if max(cycles) > cycles[0] else "earlier"
    return None
