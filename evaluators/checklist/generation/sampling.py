"""Seeded choices that are the same on any machine. `random` promises that only for `random()`.

Case keys depend on these draws, so a change here would part new runs from stored ones.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeVar

from xxhash import xxh3_64_intdigest

Item = TypeVar("Item")
_ROUNDS = 4
_SHUFFLED_WHOLE = 64


class SeededRandom:
    """A stream of random choices, which depends only on the JSON values that it is seeded with."""

    def __init__(self, *seed: object) -> None:
        self._seed = xxh3_64_intdigest(json.dumps(seed).encode())
        self._count = 0

    def below(self, limit: int) -> int:
        """Draw a whole number from 0 to `limit - 1`."""
        self._count += 1
        return xxh3_64_intdigest(self._count.to_bytes(8, "little"), self._seed) % limit

    def choice(self, items: Sequence[Item]) -> Item:
        """Draw one of the items."""
        return items[self.below(len(items))]

    def sample(self, items: Sequence[Item], size: int) -> list[Item]:
        """Draw `size` items without replacement, or all of them shuffled if there are no more."""
        return [items[index] for index in islice(self.shuffled(len(items)), size)]

    def shuffled(self, size: int) -> Iterator[int]:
        """Yield the numbers below `size` in a random order, in constant memory."""
        if size <= _SHUFFLED_WHOLE:
            left = list(range(size))
            while left:
                yield left.pop(self.below(len(left)))
            return
        # A Feistel network permutes the numbers of twice `half` bits; the large ones are skipped.
        half = ((size - 1).bit_length() + 1) // 2
        mask, width = (1 << half) - 1, half // 8 + 1
        keys = [self.below(1 << 63) for _ in range(_ROUNDS)]
        for number in range(1 << 2 * half):
            high, low = number >> half, number & mask
            for key in keys:
                mixed = xxh3_64_intdigest(low.to_bytes(width, "little"), key)
                high, low = low, high ^ (mixed & mask)
            if (permuted := high << half | low) < size:
                yield permuted
