"""Naming the way in which the voters' readings of each region differ."""

import numpy as np

from runtally.evaluators.rover.formats.span_table import (
    Booleans,
    Integers,
    Objects,
    SpanTable,
    begins_run,
    each,
    pairs_in_ranges,
)
from runtally.evaluators.rover.formats.spans import Span

IDENTICAL = "identical"
ONLY_SOME = "annotated by only some"
OTHER_LABEL = "different label"
NESTED = "nested"
OVERLAPPING = "overlapping"
OTHER_NUMBER = "different number of spans"


def name_kinds(
    spans: SpanTable,
    region: Integers,
    backers: Objects,
    everyone: int,
    votes: tuple[Integers, Integers],
) -> list[str]:
    """Name, for each region, the gravest difference between any two readings that have spans.

    Args:
        spans: A document's distinct spans, region by region and in order within each.
        region: The number of each one's region.
        backers: The set of voters who gave each.
        everyone: The set of all voters.
        votes: Who gave what, as pairs of a voter's number and a row of `spans`.
    """
    first_row = begins_run(region).nonzero()[0]
    # Sorted by voter and row, the votes of one voter in one region are a run: that voter's reading.
    voter, row = np.divmod(_sorted_set(votes[0] * len(spans) + votes[1]), len(spans))
    begins = begins_run(voter) | begins_run(region[row])
    first_vote, reading = begins.nonzero()[0], begins.cumsum() - 1
    place_in_reading = np.arange(len(row)) - first_vote[reading]

    # Readings are compared span by span: the first of each with each other, then the second.
    slot = first_row[region[row]] + place_in_reading
    slot, member = np.divmod(_sorted_set(slot * len(spans) + row), len(spans))
    pairs = pairs_in_ranges(np.arange(1, len(slot) + 1), slot.searchsorted(slot, "right"))
    one, other = (spans.take(member[side]) for side in pairs)
    region_of_pair = region[member[pairs[0]]]

    # Each step overwrites the milder kinds.
    kinds = np.empty(len(first_row), object)
    kinds[:] = OTHER_LABEL
    kinds[region_of_pair[~one.has_bounds_of(other)]] = NESTED
    kinds[region_of_pair[~(_holds(one, other) | _holds(other, one))]] = OVERLAPPING
    region_of_reading, size = region[row[first_vote]], np.bincount(reading)
    size_of_any = np.empty_like(first_row)
    size_of_any[region_of_reading] = size
    kinds[region_of_reading[size != size_of_any[region_of_reading]]] = OTHER_NUMBER
    has_one_reading = np.logical_and.reduceat(backers == backers[first_row][region], first_row)
    kinds[has_one_reading] = ONLY_SOME
    kinds[has_one_reading & (backers[first_row] == everyone)] = IDENTICAL
    return list(kinds)


def _sorted_set(numbers: Integers) -> Integers:
    """Do as `np.unique`, which imports `numpy.ma` and is slower."""
    ordered = np.sort(numbers)
    return ordered[begins_run(ordered)]


def _holds(outer: SpanTable, inner: SpanTable) -> Booleans:
    """Tell, row by row, whether one span lies wholly within another."""
    holds = (outer.start <= inner.start) & (inner.end <= outer.end)
    for row in each((holds & outer.is_discontinuous()).nonzero()[0]):
        holds[row] = _fragments_hold(outer[row], inner[row])
    return holds


def _fragments_hold(outer: Span, inner: Span) -> bool:
    return all(any(a <= c and d <= b for a, b in outer.fragments) for c, d in inner.ranges)
