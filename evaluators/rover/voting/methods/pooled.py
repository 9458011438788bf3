"""The pooled vote: what the voters did with a string elsewhere counts too."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress, count

import numpy as np

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.span_table import Integers, each
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.formats.wording import spans_in_words
from runtally.evaluators.rover.voting.interface import VoteMethod
from runtally.evaluators.rover.voting.region_block import RegionBlock
from runtally.evaluators.rover.voting.region_table import RegionTable
from runtally.evaluators.rover.voting.regions import Outcome, Region
from runtally.evaluators.rover.voting.selection import PLACES, leaders, score_in_words, select
from runtally.plugin.display import counted

# Just over a third, so that one voter in three is not enough.
_LEAST_SCORE = 0.34
# The weight that the other places approach as they become many.
_MOST_WEIGHT = 0.7


class PooledVote(VoteMethod):
    """Scores a span by its share of the votes, mixed with its label's mean share elsewhere."""

    title = "the pooled vote"

    def learn(self, regions: Mapping[Document, RegionTable]) -> None:
        """Count the places where each string was proposed, and add up each label's shares there."""
        places: Counter[str] = Counter()
        # A pool is all the spans with one string and one label. Pools are numbered as they are met.
        self._pool_of: dict[tuple[str, str], int] = defaultdict(count().__next__)
        self._pools_in: dict[RegionBlock, Integers] = {}
        for document, found in regions.items():
            for block in found.blocks:
                spans = block.spans
                strings = list(map(str.casefold, spans.words(document.text)))
                places.update(compress(strings, each(spans.is_first_with_its_bounds())))
                pools = map(self._pool_of.__getitem__, zip(strings, spans.label, strict=True))
                self._pools_in[block] = np.fromiter(pools, np.int64, len(spans))
        self._places = np.array([places[string] for string, _ in self._pool_of], np.int64)
        self._shares = np.zeros(len(self._pool_of))
        for block, numbers in self._pools_in.items():
            np.add.at(self._shares, numbers, block.shares())

    def decide(self, regions: RegionTable, text: str) -> Iterator[Outcome]:
        """Accept the best spans that do not compete with each other."""
        for block in regions.blocks:
            pools = self._pools_in.pop(block)  # Each block is decided once.
            columns = block.shares(), self._places[pools], self._shares[pools]
            yield from select(block, map(_score, *map(each, columns)), _LEAST_SCORE, self.omit_ties)

    def scores(self, region: Region, text: str) -> Sequence[float]:
        """Mix each span's share here with its mean share in the other places."""
        shared = zip(region.spans, region.shares(), strict=True)
        return [_score(share, *self._pooled(span, text)) for span, share in shared]

    def explain(self, region: Region, text: str) -> str:
        """Give the score of each span that won, or of the best that did not, with its two parts."""
        reasons, voters = [], region.voters
        for span, score, votes in leaders(region, self.scores(region, text)):
            places, shares = self._pooled(span, text)
            others, there = places - 1, "nowhere else"
            if others:
                mean = abs(shares - votes / voters) / others
                there = f"{mean:.0%} in {counted(others, 'other place')}"
            reasons.append(
                f"{spans_in_words([span], text)} {score_in_words(score, _LEAST_SCORE)}:"
                f" {votes} of {counted(voters, 'vote')} here, {there}."
            )
        return " ".join(reasons)

    def _pooled(self, span: Span, text: str) -> tuple[int, float]:
        """Return how many places have a span's string, and the sum of its label's shares there."""
        pool = self._pool_of[span.words(text).casefold(), span.label]
        return self._places.item(pool), self._shares.item(pool)


METHOD = PooledVote


@lru_cache(1 << 12)  # Few strings differ in these numbers, and rounding is slow.
def _score(share: float, places: int, shares: float) -> float:
    """Score a span by its share. Its string's `places` and their `shares` include its own."""
    others = places - 1
    weight = _MOST_WEIGHT * others / places
    mean = abs(shares - share) / others if others else 0
    return round((1 - weight) * share + weight * mean, PLACES)
