"""The counts of some outputs on the cases that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Integers = NDArray[np.int64]

# The code of a case that does not have a tag.
UNTAGGED = -1


@dataclass(frozen=True)
class Block:
    """The counts that some rows of a sample give to one group.

    Attributes:
        rows: Their indices in the sample, in ascending order.
        counts: By output, row and count. NaN is a count that was not measured.
    """

    rows: Integers
    counts: Numbers

    def among(self, rows: Integers) -> "Block":
        """Keep only those of its rows that are in `rows`. Both must be in ascending order."""
        places = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
        places = places[self.rows[places] == rows] if len(self.rows) else places[:0]
        return Block(self.rows[places], self.counts[:, places])


def pooled(blocks: Sequence[Block]) -> Block:
    """Add up one or more blocks, of which several may have the same row."""
    if len(blocks) == 1:
        return blocks[0]
    rows = np.unique(np.concatenate([block.rows for block in blocks]))
    outputs, _, names = blocks[0].counts.shape
    counts = np.zeros((outputs, len(rows), names))
    for block in blocks:
        counts[:, np.searchsorted(rows, block.rows)] += block.counts
    return Block(rows, counts)


@dataclass(frozen=True)
class Tag:
    """The values of one tag: row `rows[i]` has `values[codes[i]]`. A row may have several.

    `rows` is in ascending order.
    """

    rows: Integers
    codes: Integers
    values: Sequence[str]

    @classmethod
    def of(cls, rows: Integers, codes: Integers, values: Sequence[str]) -> "Tag":
        """Make a tag from pairs of a row and a code that are in any order, and may repeat."""
        size = max(len(values), 1)
        pairs = np.unique(rows * size + codes)
        return cls(pairs // size, pairs % size, values)

    def rows_by_value(self) -> dict[str, Integers]:
        """List the rows that have each value, in ascending order."""
        order = np.argsort(self.codes, kind="stable")
        parts = np.split(
            self.rows[order], np.searchsorted(self.codes[order], range(1, len(self.values)))
        )
        return dict(zip(self.values, parts, strict=False))


@dataclass(frozen=True)
class Sample:
    """Cases with the counts of each output. Cases that are alike in everything share a row.

    Attributes:
        names: The counts' names.
        times: How many cases each row stands for.
        counts: Each row's whole counts, by output, row and count.
        groups: What the rows give to each group.
        tags: The tags that were read.
        unit_tags: The tags whose values are taken as drawn by chance, on the rows where they are.
        is_unit_chosen: Whether the user named them, so that they count however few their values.
    """

    names: Sequence[str]
    times: Integers
    counts: Numbers
    groups: Mapping[str, Block] = field(default_factory=dict)
    tags: Mapping[str, Tag] = field(default_factory=dict)
    unit_tags: Mapping[str, Tag] = field(default_factory=dict)
    is_unit_chosen: bool = False

    @cached_property
    def whole(self) -> Block:
        """The block of the group `all`."""
        return Block(np.arange(len(self.times)), self.counts)

    @cached_property
    def unit_codes(self) -> dict[str, Integers]:
        """For each unit tag, the rows' codes: their first values, then their second, and so on.

        A row that has no value in such a slot has `UNTAGGED` there.
        """
        found = {}
        for name, tag in self.unit_tags.items():
            slots = np.arange(len(tag.rows)) - np.searchsorted(tag.rows, tag.rows)
            found[name] = np.full((slots.max(initial=0) + 1, len(self.times)), UNTAGGED)
            found[name][slots, tag.rows] = tag.codes
        return found


def merge_alike(tags: Mapping[str, Tag]) -> dict[str, Tag]:
    """Make one tag of those that draw on the same values, as `adj1` and `adj2` do.

    A model that misses a word misses it in either place, so the word is the unit.
    """
    families: list[tuple[list[str], set[str]]] = []
    for name, tag in tags.items():
        names, values = [name], {tag.values[code] for code in np.unique(tag.codes)}
        for other in [f for f in families if 2 * len(f[1] & values) > min(len(f[1]), len(values))]:
            families.remove(other)
            names, values = [*other[0], *names], other[1] | values
        families.append((names, values))
    stems = ["/".join(dict.fromkeys(n.rstrip("0123456789") or n for n in f)) for f, _ in families]
    return {
        stem if names[1:] and stem not in tags.keys() - names else "/".join(names): _merged(
            tags, names
        )
        for stem, (names, _) in zip(stems, families, strict=True)
    }


def _merged(tags: Mapping[str, Tag], names: Sequence[str]) -> Tag:
    if len(names) == 1:
        return tags[names[0]]
    own = [tags[name] for name in names]
    code_of = {v: n for n, v in enumerate(dict.fromkeys(v for tag in own for v in tag.values))}
    codes = [np.array([code_of[value] for value in tag.values], int)[tag.codes] for tag in own]
    return Tag.of(np.concatenate([tag.rows for tag in own]), np.concatenate(codes), list(code_of))
