"""The pooled vote: what the voters did with a string elsewhere counts too."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.wording import spans_in_words
from runtally.evaluators.rover.voting.interface import Outcome, VoteMethod
from runtally.evaluators.rover.voting.regions import Region
from runtally.evaluators.rover.voting.selection import PLACES, leaders, select
from runtally.plugin.display import counted

# Just over a third, so that one voter in three is not enough.
_LEAST_SCORE = 0.34
# The weight that the other places approach as they become many.
_MOST_WEIGHT = 0.7


class PooledVote(VoteMethod):
    """Scores a span by its share of the votes, mixed with its label's mean share elsewhere."""

    title = "the pooled vote"

    def learn(self, regions: Mapping[Document, Sequence[Region]]) -> None:
        """Count the places where each string was proposed, and add up each label's shares there."""
        places: dict[str, int] = defaultdict(int)
        shares: dict[tuple[str, str], float] = defaultdict(float)
        for document, found in regions.items():
            text = document.text
            for region in found:
                seen, voters = set(), region.voters
                for span, backers in zip(region.spans, region.backers, strict=True):
                    start, end, label, fragments = span
                    string = span.words(text).casefold()
                    shares[string, label] += backers.bit_count() / voters
                    if (start, end, fragments) not in seen:
                        seen.add((start, end, fragments))
                        places[string] += 1
        self._places, self._shares = places, shares

    def decide(self, region: Region, text: str) -> Outcome:
        """Accept the best spans that do not compete with each other."""
        return select(region, self.scores(region, text), _LEAST_SCORE, self.omit_ties)

    def scores(self, region: Region, text: str) -> Sequence[float]:
        """Mix each span's share here with its mean share in the other places."""
        scores = []
        for span, share in zip(region.spans, region.shares(), strict=True):
            string = span.words(text).casefold()
            scores.append(_score(share, self._places[string], self._shares[string, span.label]))
        return scores

    def explain(self, region: Region, text: str) -> str:
        """Give the score of each span that won, or of the best that did not, with its two parts."""
        reasons, voters = [], region.voters
        for span, score, votes in leaders(region, self.scores(region, text)):
            string = span.words(text).casefold()
            others, there = self._places[string] - 1, "nowhere else"
            if others:
                mean = abs(self._shares[string, span.label] - votes / voters) / others
                there = f"{mean:.0%} in {counted(others, 'other place')}"
            short = f", under {_LEAST_SCORE}" * (score < _LEAST_SCORE)
            reasons.append(
                f"{spans_in_words([span], text)} scores {score:.2f}{short}:"
                f" {votes} of {counted(voters, 'vote')} here, {there}."
            )
        return " ".join(reasons)


METHOD = PooledVote


@lru_cache(1 << 12)  # Few strings differ in these numbers, and rounding is slow.
def _score(share: float, places: int, shares: float) -> float:
    """Score a span by its share. Its string's `places` and their `shares` include its own."""
    others = places - 1
    weight = _MOST_WEIGHT * others / places
    mean = abs(shares - share) / others if others else 0
    return round((1 - weight) * share + weight * mean, PLACES)
