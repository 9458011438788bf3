"""Exact F1 against the reference, kept up to date one decision at a time."""

from collections import Counter
from collections.abc import Sequence

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.brat import Annotations
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.voting.vote import CorpusVote

# Stands beside the systems' names.
_GOLD = None


class LiveScores:
    """The scores that a rescored run would record: `vote.exact.F1`, and the vote's `exact.F1`."""

    def __init__(self, vote: CorpusVote) -> None:
        self._systems = vote.corpus.systems
        self._shared: Counter[str | None] = Counter()
        self._entities: Counter[str | None] = Counter()
        self._given: dict[Document, dict[str | None, set[Span]]] = {}
        self._incomplete: set[str | None] = set()
        for state in vote.states:
            document = state.document
            self._incomplete.update(document.absent, () if state.voters else [_GOLD])
            sides: dict[str | None, Annotations] = {_GOLD: document.gold} if document.gold else {}
            sides = {**sides, **document.answers} if state.voters else {}  # type: ignore[dict-item]
            self._given[document] = {name: set(side.spans) for name, side in sides.items()}
            self._entities.update({n: len(s.spans) + len(s.strays) for n, s in sides.items()})
            self.change(document, [], state.reference())

    def change(self, document: Document, before: Sequence[Span], after: Sequence[Span]) -> None:
        """Update the scores, where the reference's entities `before` have become `after`."""
        for name, given in self._given[document].items():
            self._shared[name] += len(given.intersection(after)) - len(given.intersection(before))
            self._entities[name] += len(after) - len(before)

    @property
    def ranking(self) -> list[tuple[str, float | None]]:
        """Each system with its F1, the best first. One that lacks a file has None."""
        scores = [(system, self._f1(system)) for system in self._systems]
        return sorted(scores, key=lambda score: 1 if score[1] is None else -score[1])

    @property
    def against_gold(self) -> float | None:
        """The reference's F1 against the gold, or None if that cannot be measured."""
        return self._f1(_GOLD)

    def _f1(self, name: str | None) -> float | None:
        if name in self._incomplete or not self._entities[name]:
            return None
        return 2 * self._shared[name] / self._entities[name]
