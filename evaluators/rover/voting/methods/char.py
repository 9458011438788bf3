"""The vote by character: the most frequent labelling of each character wins."""

from collections import Counter
from collections.abc import Iterable, Sequence

from runtally.evaluators.rover.formats.spans import Span, Spans
from runtally.evaluators.rover.formats.whitespace import trimmed
from runtally.evaluators.rover.voting.interface import VoteMethod
from runtally.evaluators.rover.voting.region_table import RegionTable
from runtally.evaluators.rover.voting.regions import Outcome, Reading, Region

# The labels on one character, in order. Nested spans give several, and one label may repeat.
_Labels = tuple[str, ...]


class CharacterVote(VoteMethod):
    """Votes on each character apart, so it can make spans that nobody proposed."""

    title = "the vote by character"

    def decide(self, regions: RegionTable, text: str) -> Iterable[Outcome]:
        """Decide each region by itself."""
        return (self._outcome(region, text) for region in regions.unvoted())

    def _outcome(self, region: Region, text: str) -> Outcome:
        """Join the characters that win a label into spans. A tie on any of them is a tie."""
        if region.has_majority:  # That reading wins every character.
            return Outcome(region.readings[0].spans)
        proposed = {span for reading in region.readings for span in reading.spans}
        bounds = sorted({bound for span in proposed for piece in span.ranges for bound in piece})
        any_tied = False
        spans: list[Span] = []
        running: list[tuple[str, int]] = []
        # Between two bounds, all characters have the same votes.
        for start in bounds:
            winner, backers, tied = _winner(region.readings, start)
            any_tied |= tied
            wanted = Counter(() if tied and self.omit_ties else winner)
            carried = wanted - _beginning(backers, start)
            still = []
            for label, since in running:
                if carried[label] > 0:
                    carried[label] -= 1
                    wanted[label] -= 1
                    still.append((label, since))
                else:
                    spans.append(Span(since, start, label))
            running = [*still, *((label, start) for label in wanted.elements())]
        return Outcome(_tidied(spans, proposed, text), any_tied)


METHOD = CharacterVote


def _winner(readings: Sequence[Reading], offset: int) -> tuple[_Labels, list[Reading], bool]:
    """Return the labels that win a character, the readings that have them, and whether it tied."""
    backers: dict[_Labels, list[Reading]] = {}
    for reading in readings:
        here = (s.label for s in reading.spans for a, b in s.ranges if a <= offset < b)
        backers.setdefault(tuple(sorted(here)), []).append(reading)
    votes = {labels: sum(r.votes for r in found) for labels, found in backers.items()}
    first, *others = sorted(votes, key=lambda labels: (-votes[labels], not labels, labels))
    return first, backers[first], bool(others) and votes[others[0]] == votes[first]


def _beginning(backers: Sequence[Reading], offset: int) -> Counter[str]:
    """Return the labels with which most of `backers`, by votes, begin a span at `offset`.

    A new span starts there, so two touching entities with one label are not merged.
    """
    votes: Counter[str] = Counter()
    for reading in backers:
        for label in {s.label for s in reading.spans for start, _ in s.ranges if start == offset}:
            votes[label] += reading.votes
    total = sum(reading.votes for reading in backers)
    return Counter(label for label, count in votes.items() if 2 * count > total)


def _tidied(runs: Sequence[Span], proposed: set[Span], text: str) -> Spans:
    """Rejoin an entity whose fragments all won, and trim the spans that nobody proposed."""
    spans = set(runs)
    for whole in sorted(span for span in proposed if span.fragments):
        parts = {Span(start, end, whole.label) for start, end in whole.fragments}
        if parts <= spans and not parts <= proposed:
            spans = spans - parts | {whole}
    for span in spans - proposed:
        spans.remove(span)
        if span.words(text).strip():
            spans.add(trimmed(span, text))
    return tuple(sorted(spans))
