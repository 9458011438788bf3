"""The vote by region: the most frequent reading wins."""

from collections.abc import Iterator

from runtally.evaluators.rover.voting.interface import VoteMethod
from runtally.evaluators.rover.voting.region_table import RegionTable
from runtally.evaluators.rover.voting.regions import Outcome


class RegionVote(VoteMethod):
    """Takes one voter's reading whole, so it never invents a span."""

    def decide(self, regions: RegionTable, text: str) -> Iterator[Outcome]:
        """Take each region's first reading. It is a tie if the second has as many votes."""
        for region in regions.unvoted():
            tied = region.margin == 0
            yield Outcome(() if tied and self.omit_ties else region.readings[0].spans, tied)


METHOD = RegionVote
