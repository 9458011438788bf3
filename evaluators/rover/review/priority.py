"""Where a person's time gains most, and dividing that work among several people."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from runtally.evaluators.rover.review.queue_entry import QueueEntry
from runtally.evaluators.rover.voting.interface import VoteMethod
from runtally.evaluators.rover.voting.selection import PLACES
from runtally.plugin import InputError

# What it is worth to remove a wrong entity from the reference, and to add a missing one.
_REMOVAL, _ADDITION = 0.3, 0.7


class Share(NamedTuple):
    """One person's part of the work: the `number`, from 1, of `people` parts."""

    number: int
    people: int

    def __str__(self) -> str:
        return f"{self.number}/{self.people}"

    @classmethod
    def parse(cls, given: str) -> "Share":
        """Read `K/N`, or raise `InputError`."""
        found = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", given.strip())
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            hint = "Give K/N, such as 2/3 for the second of three people."
            raise InputError(f"there is no share '{given}'", hint=hint)
        return cls(int(found[1]), int(found[2]))


def expected_gain(entry: QueueEntry, method: VoteMethod) -> float:
    """Estimate how much deciding a region would improve the reference.

    A span of the reference may have to go, and another may have to come in, each as likely as the
    vote's score says.
    """
    region = entry.region
    if region.doubt is not None:
        return _ADDITION * (1 - region.doubt / 2)
    voted = set(region.voted)
    return sum(
        _REMOVAL * (1 - score) if span in voted else _ADDITION * score
        for span, score in zip(
            region.spans, method.scores(region, entry.state.document.text), strict=True
        )
    )


def by_priority(entries: Sequence[QueueEntry], method: VoteMethod) -> list[QueueEntry]:
    """Order regions by their expected gain, plus the entropy of their readings.

    The entropy stands for what the scores cannot see: where voters scatter, often all are wrong.
    One decision can settle all the places of a string, so the best of them has their gains too.
    """
    gains = {entry: expected_gain(entry, method) for entry in entries}
    worth = {entry: gains[entry] + _entropy(entry) for entry in entries}
    for places in _by_string(entries):
        best, *others = sorted(places, key=lambda entry: -worth[entry])
        worth[best] += math.fsum(gains[entry] for entry in others)
    return sorted(entries, key=lambda entry: -round(worth[entry], PLACES))


def _entropy(entry: QueueEntry) -> float:
    voters = entry.region.voters
    shares = [reading.votes / voters for reading in entry.region.readings if reading.votes]
    return -sum(share * math.log(share) for share in shares)


def _by_string(entries: Iterable[QueueEntry]) -> Iterable[list[QueueEntry]]:
    """Group regions by their string, in any case."""
    strings = defaultdict(list)
    for entry in entries:
        strings[entry.text.casefold()].append(entry)
    return strings.values()


def deal(kinds: Mapping[QueueEntry, str], share: Share) -> set[QueueEntry]:
    """Return the regions of one share. It depends only on the vote, and not on any decision.

    Places with the same string go to one person, who can settle them together. Each string goes
    to whoever has the fewest of its kind so far, so that everyone gets about as many ties.

    Args:
        kinds: The voters' regions, the most urgent first, each with its queue while undecided.
        share: The one to return.
    """
    loads: Counter[tuple[str, int]] = Counter()
    dealt: set[QueueEntry] = set()
    for places in _by_string(kinds):
        _, person = min((loads[kinds[places[0]], n], n) for n in range(1, share.people + 1))
        loads.update((kinds[entry], person) for entry in places)
        if person == share.number:
            dealt.update(places)
    return dealt
