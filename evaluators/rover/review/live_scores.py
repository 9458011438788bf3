"""Exact F1 against the reference, kept up to date one decision at a time."""

from collections import Counter
from collections.abc import Sequence

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.brat import Annotations
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.voting.vote import CorpusVote
from runtally.plugin import comparable, ratio

# Stands beside the systems' names.
_GOLD = None


class LiveScores:
    """The scores that a rescored run would record: `vote.exact.F1`, and the vote's `exact.F1`.

    Attributes:
        ranked: The systems that have a rank: they have a score, and were given the same texts.
    """

    def __init__(self, vote: CorpusVote) -> None:
        self._systems = vote.corpus.systems
        self._shared: Counter[str | None] = Counter()
        self._own: Counter[str | None] = Counter()
        # The size of the reference on each one's texts.
        self._entities: Counter[str | None] = Counter()
        self._given: dict[Document, dict[str | None, set[Span]]] = {}
        self._incomplete: set[str | None] = set()
        for state in vote.states:
            document = state.document
            if not vote.is_partial:
                self._incomplete.update(document.absent, () if state.voters else [_GOLD])
            sides: dict[str | None, Annotations] = {_GOLD: document.gold} if document.gold else {}
            sides = {**sides, **document.answers} if state.voters else {}  # type: ignore[dict-item]
            self._given[document] = {name: set(side.spans) for name, side in sides.items()}
            self._own.update({n: len(s.spans) + len(s.strays) for n, s in sides.items()})
            self.change(document, [], state.reference())
        scored = [system for system in self._systems if self._f1(system) is not None]
        alike = comparable([vote.coverage(system) for system in scored])
        self.ranked = [system for index, system in enumerate(scored) if index in alike]

    def change(self, document: Document, before: Sequence[Span], after: Sequence[Span]) -> None:
        """Update the scores, where the reference's entities `before` have become `after`."""
        for name, given in self._given[document].items():
            self._shared[name] += len(given.intersection(after)) - len(given.intersection(before))
            self._entities[name] += len(after) - len(before)

    def given(self, document: Document, system: str) -> set[Span] | None:
        """Return a system's entities in a document, or None if it is not scored there."""
        return self._given[document].get(system)

    def counts(self, system: str) -> tuple[int, int]:
        """Return how many of a system's entities the reference has, and how many it gave."""
        return self._shared[system], self._own[system]

    @property
    def size(self) -> int:
        """The number of the reference's entities, on the texts of the `ranked` systems."""
        return self._entities[self.ranked[0]] if self.ranked else 0

    @property
    def ranking(self) -> list[tuple[str, float | None]]:
        """Each system with its F1: those `ranked`, the best first, and then the others."""
        scores = [(system, self._f1(system)) for system in self._systems]
        return sorted(scores, key=lambda score: -(score[1] or 0) if score[0] in self.ranked else 1)

    @property
    def against_gold(self) -> float | None:
        """The reference's F1 against the gold, or None if that cannot be measured."""
        return self._f1(_GOLD)

    def _f1(self, name: str | None) -> float | None:
        entities = self._own[name] + self._entities[name]
        return None if name in self._incomplete else ratio(2 * self._shared[name], entities)
