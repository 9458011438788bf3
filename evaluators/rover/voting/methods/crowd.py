"""The vote of a crowd: each voter counts according to the mistakes that they are seen to make."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise

import numpy as np

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.spans import Span, Spans, share_characters
from runtally.evaluators.rover.formats.wording import spans_in_words
from runtally.evaluators.rover.voting.dawid_skene import tag_posteriors
from runtally.evaluators.rover.voting.interface import VoteMethod
from runtally.evaluators.rover.voting.region_table import RegionTable
from runtally.evaluators.rover.voting.regions import Outcome, Region
from runtally.evaluators.rover.voting.selection import PLACES, leaders, score_in_words, select
from runtally.plugin import ratio
from runtally.plugin.display import counted, percent

_LEAST_SCORE = 0.5
_CONFUSIONS_SHOWN = 3
_TOKEN = re.compile(r"[^\s\ufeff]+")
# A label's B tag has an odd number, and its I tag the next.
_OUTSIDE = 0


class CrowdVote(VoteMethod):
    """Scores a span by how likely its tokens' BIO tags are, given each voter's confusions.

    Tags cannot nest or leave gaps, so a region that has such a reading is scored by vote shares.
    """

    title = "the crowd vote"
    profiles_voters = True

    def learn(self, regions: Mapping[Document, RegionTable]) -> None:
        """Estimate every token's tag, score the spans by those, and compare each voter."""
        votes = _TokenVotes(self.voters)
        for document, found in regions.items():
            votes.add(document, [region for region in found if _has_tags(region, document.text)])
        self._scores = votes.span_scores()
        self._records: dict[str, _Record] = defaultdict(_Record)
        for document, found in regions.items():
            for region, (won, _) in zip(found, self.decide(found, document.text), strict=True):
                for spans, systems, _ in region.readings:
                    for voter in systems:
                        self._records[voter].add(spans, won)

    def decide(self, regions: RegionTable, text: str) -> Iterator[Outcome]:
        """Accept the spans that are at least as likely as not."""
        scores = (score for region in regions for score in self.scores(region, text))
        for block in regions.blocks:
            yield from select(block, islice(scores, len(block.spans)), _LEAST_SCORE, self.omit_ties)

    def scores(self, region: Region, text: str) -> Sequence[float]:
        """Give each span the probability of its least likely tag, or else its share of votes."""
        return self._scores.get(region) or [round(share, PLACES) for share in region.shares()]

    def explain(self, region: Region, text: str) -> str:
        """Give the score of each span that won, or of the best that did not."""
        how = "weighed by reliability" if region in self._scores else "counted equally"
        return " ".join(
            f"{spans_in_words([span], text)} {score_in_words(score, _LEAST_SCORE)}:"
            f" {votes} of {counted(region.voters, 'vote')}, {how}."
            for span, score, votes in leaders(region, self.scores(region, text))
        )

    def profile(self, voter: str) -> Mapping[str, str]:
        """Give a voter's exact F1 against this vote, and the ways in which they differ most."""
        record = self._records[voter]
        commonest = sorted(record.confusions.items(), key=lambda item: (-item[1], item[0]))
        listed = ", ".join(f"{what} ({times})" for what, times in commonest[:_CONFUSIONS_SHOWN])
        return {
            "Reliability": percent(ratio(2 * record.shared, record.entities)),
            "Commonest confusions": listed or "none",
        }


METHOD = CrowdVote


class _Record:
    """How one voter's readings compare with those that won."""

    def __init__(self) -> None:
        self.shared = self.entities = 0
        self.confusions: Counter[str] = Counter()

    def add(self, given: Spans, won: Spans) -> None:
        """Count a region."""
        self.entities += len(given) + len(won)
        extra, missed = sorted(set(given) - set(won)), sorted(set(won) - set(given))
        self.shared += len(given) - len(extra)
        for span in missed:
            near = [other for other in extra if share_characters(span.ranges, other.ranges)]
            if not near:
                self.confusions[f"misses {span.label}"] += 1
            elif any(other.label == span.label for other in near):
                self.confusions[f"other bounds for {span.label}"] += 1
            else:
                self.confusions[f"{span.label} as {near[0].label}"] += 1
        for span in extra:
            if not any(share_characters(span.ranges, other.ranges) for other in won):
                self.confusions[f"adds {span.label}"] += 1


class _TokenVotes:
    """The tag that each voter gives to each token of the corpus."""

    def __init__(self, voters: Sequence[str]) -> None:
        # In the order of their names, so that the order in which they were given changes no sum.
        self._voters = {voter: number for number, voter in enumerate(sorted(voters))}
        self._begin_tags: dict[str, int] = {}
        self._votes: list[tuple[int, int, int]] = []
        self._copies: list[int] = []
        # Each span's first token, the one after its last, and whether that is in its region.
        self._tokens_of: dict[Region, dict[Span, tuple[int, int, bool]]] = {}

    def add(self, document: Document, regions: Sequence[Region]) -> None:
        """Add a document. All its tokens outside the regions are alike, and are held as one."""
        text, before = document.text, len(self._copies)
        for region in regions:
            self._add_region(region, text)
        outside = len(_TOKEN.findall(text)) - (len(self._copies) - before)
        voters = [number for voter, number in self._voters.items() if voter in document.answers]
        if voters and outside > 0:
            self._votes += [(len(self._copies), voter, _OUTSIDE) for voter in voters]
            self._copies.append(outside)

    def _add_region(self, region: Region, text: str) -> None:
        """Add a region's tokens, which end at white space and at the bounds of any span."""
        spans = region.spans
        bounds = sorted({bound for span in spans for bound in (span.start, span.end)})
        starts = [t.start() for piece in pairwise(bounds) for t in _TOKEN.finditer(text, *piece)]
        origin = len(self._copies)
        self._copies += [1] * len(starts)
        places = {s: (bisect_left(starts, s.start), bisect_left(starts, s.end)) for s in spans}
        for given, systems, _ in region.readings:
            tags = [_OUTSIDE] * len(starts)
            for span in given:
                begin = self._begin_tags.setdefault(span.label, 2 * len(self._begin_tags) + 1)
                first, stop = places[span]
                tags[first:stop] = [begin, *[begin + 1] * (stop - first - 1)]
            self._votes += [
                (token, self._voters[voter], tag)
                for voter in systems
                for token, tag in enumerate(tags, origin)
            ]
        self._tokens_of[region] = {
            span: (origin + first, origin + stop, stop < len(starts))
            for span, (first, stop) in places.items()
        }

    def span_scores(self) -> dict[Region, list[float]]:
        """Score each span by its least likely tag, or by the next token not continuing it."""
        if not self._tokens_of:
            return {}
        token, voter, tag = np.array(self._votes).T
        posterior = tag_posteriors(token, voter, tag, np.array(self._copies))
        posterior = np.pad(posterior, ((0, 0), (0, 1)))  # Nobody may have given the last I tag.

        def score(span: Span, first: int, stop: int, is_followed: bool) -> float:
            begin = self._begin_tags[span.label]
            chances = [posterior[first, begin], *posterior[first + 1 : stop, begin + 1]]
            chances += [1 - posterior[stop, begin + 1]] if is_followed else []
            return round(float(min(chances)), PLACES)

        return {
            region: [score(span, *place) for span, place in places.items()]
            for region, places in self._tokens_of.items()
        }


def _has_tags(region: Region, text: str) -> bool:
    """Tell whether BIO tags can express every reading of a region."""
    return all(
        all(not span.fragments and _TOKEN.search(text, span.start, span.end) for span in spans)
        and all(one.end <= other.start for one, other in pairwise(spans))
        for spans, _, _ in region.readings
    )
