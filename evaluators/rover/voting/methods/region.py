"""The vote by region: the most frequent reading wins."""

from runtally.evaluators.rover.voting.interface import Outcome, VoteMethod
from runtally.evaluators.rover.voting.regions import Region


class RegionVote(VoteMethod):
    """Takes one voter's reading whole, so it never invents a span."""

    def decide(self, region: Region, text: str) -> Outcome:
        """Take the first reading. It is a tie if the second has as many votes."""
        tied = region.margin == 0
        return Outcome(() if tied and self.omit_ties else region.readings[0].spans, tied)


METHOD = RegionVote
