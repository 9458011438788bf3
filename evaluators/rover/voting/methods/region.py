"""The vote by region: the most frequent reading wins."""

from runtally.evaluators.rover.voting.interface import Outcome, VoteMethod
from runtally.evaluators.rover.voting.regions import Region, margin_of


class RegionVote(VoteMethod):
    """Takes one voter's reading whole, so it never invents a span."""

    def decide(self, region: Region, text: str) -> Outcome:
        """Take the first reading. It is a tie if the second has as many votes."""
        readings = region.count_readings()
        tied = margin_of(readings) == 0
        return Outcome(() if tied and self.omit_ties else readings[0].spans, tied)


METHOD = RegionVote
