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
    """The values of one tag: row `rows[i]` has `values[codes[i]]`. A row may have several."""

    rows: Integers
    codes: Integers
    values: Sequence[str]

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
        """Each row's code for each unit tag: that of its first value, or `UNTAGGED`."""
        found = {}
        for name, tag in self.unit_tags.items():
            codes = np.full(len(self.times), UNTAGGED)
            rows, first = np.unique(tag.rows, return_index=True)
            codes[rows] = tag.codes[first]
            found[name] = codes
        return found
