"""Many entities as the columns of a table, which is how they are read, voted on and matched.

An object for each entity would take five times the memory, and a Python loop for each step.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtally.evaluators.rover.formats.spans import Range, Span, share_characters

Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]
Floats = NDArray[np.float64]
Objects = NDArray[np.object_]


@dataclass(frozen=True, eq=False, slots=True)
class SpanTable:
    """An array for each field of `Span`. Iterating over it, or indexing it, makes `Span`s."""

    start: Integers
    end: Integers
    label: Objects
    fragments: Objects

    @classmethod
    def of(cls, spans: Iterable[Span] = ()) -> "SpanTable":
        """Make a table of some entities, in the order given."""
        return cls.of_columns(*(list(zip(*spans, strict=True)) or [()] * 4))

    @classmethod
    def of_columns(
        cls,
        start: Sequence[int],
        end: Sequence[int],
        label: Sequence[str],
        fragments: Sequence[tuple[Range, ...]],
    ) -> "SpanTable":
        """Make a table from a list for each field."""
        bounds = np.array(start, np.int64), np.array(end, np.int64)
        return cls(*bounds, np.fromiter(label, object), np.fromiter(fragments, object))

    @classmethod
    def joined(cls, tables: Sequence["SpanTable"]) -> "SpanTable":
        """Make a table of the rows of several, one table after another."""
        if len(tables) < 2:
            return tables[0] if tables else cls.of()
        columns = zip(*(table._columns for table in tables), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.start)

    def __iter__(self) -> Iterator[Span]:
        return map(Span, each(self.start), each(self.end), self.label, self.fragments)

    def __getitem__(self, row: int) -> Span:
        return Span(self.start.item(row), self.end.item(row), self.label[row], self.fragments[row])

    @property
    def _columns(self) -> tuple[NDArray[Any], ...]:
        return self.start, self.end, self.label, self.fragments

    def packed(self, origins: Integers | int = 0) -> Iterator[tuple[Any, ...]]:
        """Yield each entity as `spans.pack` gives it, with its offsets counted from its origin."""
        start = self.start - origins
        plain = zip(self.label, each(start), each(self.end - origins), strict=True)
        if not np.count_nonzero(self.fragments):
            return plain
        return (
            (row[0], *(bound - origin for piece in pieces for bound in piece)) if pieces else row
            for row, pieces, origin in zip(
                plain, self.fragments, each(self.start - start), strict=True
            )
        )

    def take(self, rows: Integers | Booleans | slice) -> "SpanTable":
        """Return a table of some rows, chosen as from an array."""
        return SpanTable(self.start[rows], self.end[rows], self.label[rows], self.fragments[rows])

    def is_discontinuous(self) -> Booleans:
        """Mark the entities that have fragments."""
        return self.fragments.astype(bool)

    def has_bounds_of(self, other: "SpanTable") -> Booleans:
        """Compare two tables row by row, whatever their labels."""
        same: Booleans = (self.start == other.start) & (self.end == other.end)
        return same & (self.fragments == other.fragments)  # type: ignore[no-any-return]

    def order(self) -> tuple[Integers, Booleans]:
        """Return the rows in the order of `Span`, and mark those that repeat no earlier one."""
        keys = (ranks(self.fragments), ranks(self.label), self.end, self.start)
        order = np.lexsort(keys)
        return order, np.logical_or.reduce([begins_run(key[order]) for key in keys])

    def distinct(self) -> tuple["SpanTable", Integers]:
        """Return the distinct entities in order, and each row's place among them."""
        order, is_new = self.order()
        places = np.empty_like(order)
        places[order] = is_new.cumsum() - 1
        return self.take(order[is_new]), places

    def is_first_with_its_bounds(self) -> Booleans:
        """Mark one entity of each set that differs only in its labels."""
        order, is_new = replace(self, label=np.full(len(self), "", object)).order()
        is_first = np.empty_like(is_new)
        is_first[order] = is_new
        return is_first

    def words(self, text: str) -> list[str]:
        """Return each entity's text in a document, as `Span.words` does."""
        found = [text[a:b] for a, b in zip(each(self.start), each(self.end), strict=True)]
        for row in each(self.is_discontinuous().nonzero()[0]):
            found[row] = self[row].words(text)
        return found


def touch(these: SpanTable, one: Integers, those: SpanTable, other: Integers) -> Booleans:
    """Tell which pairs of rows share a character, given that neither ends before the other starts.

    All do, unless one of the two lies between the other's fragments.
    """
    sharing = ~(these.is_discontinuous()[one] | those.is_discontinuous()[other])
    for pair in each((~sharing).nonzero()[0]):
        sharing[pair] = share_characters(these[one[pair]].ranges, those[other[pair]].ranges)
    return sharing


def each(numbers: NDArray[Any]) -> Iterator[Any]:
    """Yield an array's numbers as Python's own, without making a list of them all."""
    return iter(numbers.data)


def ranks(values: Objects) -> Integers:
    """Replace values, such as labels, with numbers that sort as they do."""
    listed = values.tolist()
    rank_of = {value: rank for rank, value in enumerate(sorted(set(listed)))}
    if len(rank_of) < 2:
        return np.zeros(len(listed), np.int64)
    return np.fromiter(map(rank_of.__getitem__, listed), np.int64, len(listed))


def begins_run(values: NDArray[Any]) -> Booleans:
    """Mark the first value, and each that differs from the one before it."""
    marks = np.empty(len(values), bool)
    marks[:1] = True
    marks[1:] = values[1:] != values[:-1]
    return marks


def pairs_in_ranges(first: Integers, stop: Integers) -> tuple[Integers, Integers]:
    """Pair each index `n` with every number in `range(first[n], stop[n])`.

    For example, `[5, 2]` and `[7, 3]` give `[0, 0, 1]` and `[5, 6, 2]`.
    """
    sizes = stop - first
    indexes = np.arange(len(sizes)).repeat(sizes)
    return indexes, np.arange(len(indexes)) + (stop - sizes.cumsum())[indexes]
