"""Merging the voters' spans in a document, so that each distinct span has its set of backers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from runtally.evaluators.rover.formats.span_table import (
    Integers,
    Objects,
    SpanTable,
    begins_run,
)

# A long document is voted on in blocks of about this many spans, which bounds the memory needed.
BLOCK_SPANS = 20_000


class Voters:
    """The voters on a document. A set of them is an integer, with a bit for each of the `names`.

    Attributes:
        everyone: The set of them all.
        named: Lists the names in a set. Regions share the results, as a large corpus has millions.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names = listed = tuple(names)
        self.everyone = (1 << len(listed)) - 1
        self.named: Callable[[int], tuple[str, ...]] = cache(
            lambda bits: tuple(name for number, name in enumerate(listed) if bits >> number & 1)
        )


class Ballots(NamedTuple):
    """Every span that any voter gave in a document, or in one block of it.

    Attributes:
        voters: Those who have a file for the document.
        spans: A row for each span of each voter.
        voter: For each row, its voter's place among `voters.names`.
    """

    voters: Voters
    spans: SpanTable
    voter: Integers

    def backers(self, places: Integers, size: int) -> Objects:
        """Return the set of voters for each of `size` distinct spans, given each row's place.

        The sets are Python's integers, since NumPy's have room for only 64 voters.
        """
        bits = np.array([1 << number for number in range(len(self.voters.names))], object)
        backers = np.zeros(size, object)
        np.bitwise_or.at(backers, places, bits[self.voter])
        return backers


def ballots_in_blocks(given: Mapping[str, SpanTable]) -> Iterator[Ballots]:
    """Cut each voter's sorted spans in a document into one block or more, in the order of the text.

    No span crosses a cut, so each block can be voted on by itself.
    """
    voters, tables = Voters(given), list(given.values())
    cuts = _cuts(tables)
    bounds = [[0, *table.start.searchsorted(cuts), len(table)] for table in tables]
    for block in range(len(cuts) + 1):
        parts = [
            table.take(slice(rows[block], rows[block + 1]))
            for table, rows in zip(tables, bounds, strict=True)
        ]
        voter = np.arange(len(parts)).repeat([len(part) for part in parts])
        yield Ballots(voters, SpanTable.joined(parts), voter)


def _cuts(tables: Sequence[SpanTable]) -> list[int]:
    """Choose offsets that are inside no span, with about `BLOCK_SPANS` from each to the next."""
    if sum(map(len, tables)) <= BLOCK_SPANS:
        return []
    starts = np.concatenate([table.start for table in tables])
    ends = np.concatenate([table.end for table in tables])
    starts.sort()
    ends.sort()
    # If the nth end is not after the next start, then all the spans that began have ended.
    before = (ends[:-1] <= starts[1:]).nonzero()[0] + 1
    cuts: list[int] = starts[before[begins_run(before // BLOCK_SPANS)][1:]].tolist()
    return cuts


def count_voters(sets: Objects) -> Integers:
    """Count the members of each of some sets of voters."""
    return np.fromiter(map(int.bit_count, sets), np.int64, len(sets))
