"""With one voter there is nothing to vote on, so look for where it disagrees with itself."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.spans import Span, merged
from runtally.evaluators.rover.formats.whitespace import trimmed_range
from runtally.evaluators.rover.formats.words import WORD
from runtally.evaluators.rover.voting.region_table import RegionTable
from runtally.evaluators.rover.voting.regions import Reading, Region

MISSED = "missed"
OTHER_LABEL = "labelled otherwise elsewhere"
OTHER_BOUNDS = "longer elsewhere"

# Below these lengths, case and a single letter make another word: "US" and "us", "Mali" and "Bali".
_SHORTEST_FOLDED = 4
_SHORTEST_MISSPELT = 6
_MOST_WORDS = 12

_Key = tuple[str, ...]


@dataclass(frozen=True)
class _Occurrence:
    """A place where an annotated string occurs. `key` is its words in their usual spelling."""

    document: Document
    start: int
    end: int
    key: _Key

    @property
    def words(self) -> str:
        return self.document.text[self.start : self.end]


def add_proposals(regions: dict[Document, RegionTable], voter: str) -> None:
    """Offer another reading wherever a string was annotated otherwise in another place.

    Args:
        regions: Each document's regions, which are replaced by a table that has the proposals too.
        voter: The one system that votes.
    """
    marked = [
        (span.words(document.text).strip(), span.label)
        for document, found in regions.items()
        for region in found
        for span in region.voted
        if not span.fragments
    ]
    speller = _SpellingIndex(
        Counter(_fold(word) for words, _ in marked for word in WORD.findall(words))
    )
    labels: dict[_Key, Counter[str]] = defaultdict(Counter)
    spellings: dict[_Key, Counter[str]] = defaultdict(Counter)
    for words, label in marked:
        key = tuple(map(speller.usual, WORD.findall(words)))
        if len(key) <= _MOST_WORDS and re.search(r"\w", words):
            labels[key][label] += 1
            spellings[key][words] += 1
    lengths: dict[str, set[int]] = defaultdict(set)
    for key in labels:
        lengths[key[0]].add(len(key))
    occurrences = {
        document: list(_occurrences(document, labels, lengths, speller))
        for document in regions
        if voter in document.answers
    }
    totals = Counter(one.key for found in occurrences.values() for one in found)
    for document, found in occurrences.items():
        revised = _revised(list(regions[document]), found, labels, spellings, totals, voter)
        regions[document] = RegionTable()
        for region in revised:
            regions[document].append(region)


def _revised(
    regions: list[Region],
    occurrences: Sequence[_Occurrence],
    labels: Mapping[_Key, Counter[str]],
    spellings: Mapping[_Key, Counter[str]],
    totals: Counter[_Key],
    voter: str,
) -> list[Region]:
    """Return a document's regions, with a proposal for each occurrence that has a rival label.

    Args:
        regions: The voter's regions.
        occurrences: Where annotated strings occur in this document.
        labels: How often each string has each label in the corpus.
        spellings: How often it was annotated in each spelling.
        totals: How often it occurs, annotated or not.
        voter: The system's name.
    """
    pieces = sorted((*piece, n) for n, region in enumerate(regions) for piece in region.ranges)
    starts, ends = [piece[0] for piece in pieces], [piece[1] for piece in pieces]
    absorbed: set[int] = set()
    proposals = []
    for one in occurrences:
        near = pieces[bisect_right(ends, one.start) : bisect_left(starts, one.end)]
        touched = {number for _, _, number in near}
        own = tuple(sorted(span for number in touched for span in regions[number].voted))
        bounds = [trimmed_range(span.start, span.end, one.document.text) for span in own]
        if any(start < one.start or end > one.end for start, end in bounds):
            continue  # Part of a longer entity.
        given = {s.label for s, b in zip(own, bounds, strict=True) if b == (one.start, one.end)}
        support = max((labels[one.key][label] for label in given), default=0)
        rivals = [(label, n) for label, n in labels[one.key].most_common() if label not in given]
        rivals = [(label, times) for label, times in rivals if times >= support]
        if not rivals or touched & absorbed:
            continue
        alike = one.words not in spellings[one.key]
        model = f" as “{spellings[one.key].most_common(1)[0][0]}”" if alike else ""
        readings = [
            Reading((Span(one.start, one.end, label),), (), f"{times}× elsewhere{model}")
            for label, times in rivals
        ]
        ranges = merged([(one.start, one.end), *(p for n in touched for p in regions[n].ranges)])
        kind = OTHER_LABEL if given else OTHER_BOUNDS if own else MISSED
        # A mere resemblance comes after every repeat.
        doubt = alike + 1 - rivals[0][1] / max(totals[one.key], rivals[0][1])
        proposal = Region.of(ranges, [*readings, Reading(own, (voter,))], kind)
        proposal.voted, proposal.doubt = own, doubt
        proposals.append(proposal)
        absorbed |= touched
    kept = [region for number, region in enumerate(regions) if number not in absorbed]
    return sorted([*kept, *proposals], key=lambda region: region.start)


def _occurrences(
    document: Document,
    known: Mapping[_Key, object],
    lengths: Mapping[str, set[int]],
    speller: "_SpellingIndex",
) -> Iterator[_Occurrence]:
    """Find the `known` strings as whole words in a line; of overlaps, the first and longest."""
    for line in document.lines:
        words = list(WORD.finditer(document.text, line.start, line.start + len(line.text)))
        usual = [speller.usual(word[0]) for word in words]
        free = 0
        for index, first in enumerate(usual):
            if index >= free and first in lengths:
                keys = (tuple(usual[index : index + n]) for n in sorted(lengths[first])[::-1])
                if key := next((key for key in keys if key in known), None):
                    free = index + len(key)
                    yield _Occurrence(document, words[index].start(), words[free - 1].end(), key)


class _SpellingIndex:
    """Maps a word to the commonest annotated word within one typing error of it."""

    def __init__(self, annotated: Counter[str]) -> None:
        self._annotated = annotated
        self._usual: dict[str, str] = {}
        self._by_stub: dict[str, list[str]] = defaultdict(list)
        for word in annotated:
            for stub in _deletions(word):
                self._by_stub[stub].append(word)

    def usual(self, word: str) -> str:
        """Return a word's usual spelling, without case or accents unless it is short."""
        if word not in self._usual:
            folded = _fold(word)
            near = {other for stub in _deletions(folded) for other in self._by_stub.get(stub, ())}
            self._usual[word] = max(
                (other for other in near if OSA.distance(folded, other) <= 1),
                key=lambda other: (self._annotated[other], other),
                default=folded,
            )
        return self._usual[word]


def _deletions(word: str) -> set[str]:
    """Return a word and its forms less one letter. Words one error apart share one of these."""
    if not (_SHORTEST_MISSPELT <= len(word) <= 40 and word.isalpha()):
        return set()
    return {word, *(word[:index] + word[index + 1 :] for index in range(len(word)))}


def _fold(word: str) -> str:
    """Drop a word's case and accents, unless it is short."""
    if len(word) < _SHORTEST_FOLDED:
        return word
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
