"""All the regions of a document, with their outcomes.

A run needs little more than each region's outcome, so a `Region` is made only when it is asked for.
"""

from array import array
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from runtally.evaluators.rover.formats.spans import Range
from runtally.evaluators.rover.voting.ballots import Ballots
from runtally.evaluators.rover.voting.region_block import RegionBlock
from runtally.evaluators.rover.voting.regions import NOTHING, Outcome, Region


class RegionTable:
    """The regions of a document's blocks of ballots, numbered from 0 in the order of the text.

    Iterating over it, or indexing it, gives the same `Region` objects each time.

    Attributes:
        blocks: The voters' regions, as arrays.
        starts: For each region, the offset of its first character.
        kinds: For each region, how its readings differ.
        outcomes: For each region, what `settle` was given.
    """

    def __init__(self, blocks: Iterable[Ballots] = ()) -> None:
        self.blocks = list(map(RegionBlock, blocks))
        self.starts = array("q", b"".join(block.starts().tobytes() for block in self.blocks))
        self.kinds = [kind for block in self.blocks for kind in block.kinds]
        self.outcomes = [NOTHING] * len(self.kinds)
        # The number of each block's first region.
        self._firsts = [0, *accumulate(map(len, self.blocks))][:-1]
        self._made: dict[int, Region] = {}
        self._grounds = ""

    def __len__(self) -> int:
        return len(self.kinds)

    def __iter__(self) -> Iterator[Region]:
        if len(self._made) < len(self):
            for number, region in enumerate(self.unvoted()):
                if number not in self._made:
                    self._keep(number, region)
        return map(self._made.__getitem__, range(len(self)))

    def __getitem__(self, number: int) -> Region:
        if number not in self._made:
            block = bisect_right(self._firsts, number) - 1
            place = number - self._firsts[block]
            self._keep(number, *self.blocks[block].make_regions(place, place + 1))
        return self._made[number]

    def unvoted(self) -> Iterator[Region]:
        """Yield a new object for each of the voters' regions, and keep none, to save memory."""
        return (region for block in self.blocks for region in block.make_regions())

    def settle(self, outcomes: Iterable[Outcome], grounds: str) -> None:
        """Take each region's outcome. One that no voter gave becomes a reading on `grounds`."""
        self.outcomes, self._grounds = list(outcomes), grounds
        for number, region in self._made.items():
            region.settle(self.outcomes[number], grounds)

    def append(self, region: Region) -> None:
        """Add a region that the voters' spans do not give, and that overlaps no other."""
        for piece in region.ranges:
            insort(self._pieces, (*piece, len(self)))
        self._made[len(self)] = region
        self.starts.append(region.start)
        self.kinds.append(region.kind)
        self.outcomes.append(Outcome(region.voted, region.tied))

    def numbers_on(self, ranges: Iterable[Range]) -> list[int]:
        """Return the numbers of the regions that share a character with some ranges."""
        found = []
        for start, end in ranges:
            pieces = self._pieces
            near = pieces[max(bisect_left(pieces, (start,)) - 1, 0) : bisect_left(pieces, (end,))]
            found += [number for _, stop, number in near if stop > start]
        return list(dict.fromkeys(found))

    @cached_property
    def _pieces(self) -> list[tuple[int, int, int]]:
        """The regions' ranges as sorted (start, end, region number), for binary search.

        No two ranges overlap, so their ends are in order as well as their starts.
        """
        return [
            (start, end, first + number)
            for first, block in zip(self._firsts, self.blocks, strict=True)
            for start, end, number in block.pieces()
        ]

    def _keep(self, number: int, region: Region) -> None:
        """Give a new object its outcome, and keep it."""
        region.settle(self.outcomes[number], self._grounds)
        self._made[number] = region
