"""The pooled vote: what the voters did with a string elsewhere counts too."""

from collections.abc import Mapping, Sequence

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.spans import Span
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
        self._places: dict[str, int] = {}
        self._shares: dict[tuple[str, str], float] = {}
        for document, found in regions.items():
            for region in found:
                seen = set()
                for span, share in region.shares().items():
                    string = span.words(document.text).casefold()
                    key = string, span.label
                    self._shares[key] = self._shares.get(key, 0) + share
                    if span.ranges not in seen:
                        seen.add(span.ranges)
                        self._places[string] = self._places.get(string, 0) + 1

    def decide(self, region: Region, text: str) -> Outcome:
        """Accept the best spans that do not compete with each other."""
        return select(region, self.scores(region, text), _LEAST_SCORE, self.omit_ties)

    def scores(self, region: Region, text: str) -> Mapping[Span, float]:
        """Mix each span's share here with its mean share in the other places."""
        scores = {}
        for span, share in region.shares().items():
            others, mean = self._elsewhere(span, share, text)
            weight = _MOST_WEIGHT * others / (others + 1)
            scores[span] = round((1 - weight) * share + weight * mean, PLACES)
        return scores

    def explain(self, region: Region, text: str) -> str:
        """Give the score of each span that won, or of the best that did not, with its two parts."""
        scores, votes, voters = self.scores(region, text), region.votes(), region.voters
        reasons = []
        for span in leaders(region, scores):
            others, mean = self._elsewhere(span, votes[span] / voters, text)
            there = f"{mean:.0%} in {counted(others, 'other place')}" if others else "nowhere else"
            short = f", under {_LEAST_SCORE}" * (scores[span] < _LEAST_SCORE)
            reasons.append(
                f"{spans_in_words([span], text)} scores {scores[span]:.2f}{short}:"
                f" {votes[span]} of {counted(voters, 'vote')} here, {there}."
            )
        return " ".join(reasons)

    def _elsewhere(self, span: Span, share: float, text: str) -> tuple[int, float]:
        """Return how many other places have a span's string, and its label's mean share there."""
        string = span.words(text).casefold()
        others = self._places[string] - 1
        return others, max(self._shares[string, span.label] - share, 0) / others if others else 0


METHOD = PooledVote
