"""Whether the open ties could still change the order of the systems."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from operator import sub

from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.review.live_scores import LiveScores
from runtally.evaluators.rover.review.queue_entry import QueueEntry

# How a choice would change the number of the reference's entities, and of each system's matches.
_Effect = tuple[int, ...]


class Outlook:
    """Bounds the ranking by agreement, over all ways to give each open tie a reading or nothing.

    A is ahead of B while `shared(A) * (given(B) + R) > shared(B) * (given(A) + R)`, where R is the
    size of the reference. For a fixed R, each tie adds to the difference by itself, so the worst
    case is the sum of each tie's worst. It is linear in R, so the least and the greatest R bound
    it. Hence "cannot change" is certain, whereas "may change" errs on the side of more work.
    """

    def __init__(self, scores: LiveScores) -> None:
        self._scores = scores
        self._systems = scores.ranked
        self._effects: dict[QueueEntry, frozenset[_Effect]] = {}
        # Few ties differ in their effects, so the work of a key does not grow with their number.
        self._kinds: Counter[frozenset[_Effect]] = Counter()

    def update(self, entries: Iterable[QueueEntry]) -> None:
        """Take note of regions that may have become, or ceased to be, open ties."""
        for entry in entries:
            if entry in self._effects:
                self._kinds[self._effects.pop(entry)] -= 1
            if entry.is_open:
                self._effects[entry] = effects = self._effects_of(entry)
                self._kinds[effects] += 1
        self._kinds = +self._kinds

    def unsettled(self) -> list[tuple[str, str]]:
        """List the neighbours in the ranking whose order the open ties may change."""
        order = [system for system, _ in self._scores.ranking if system in self._systems]
        sizes = [
            self._scores.size + sum(n * pick(e[0] for e in kind) for kind, n in self._kinds.items())
            for pick in (min, max)
        ]
        return [pair for pair in pairwise(order) if self._may_change(*pair, sizes)]

    def _may_change(self, ahead: str, behind: str, sizes: list[int]) -> bool:
        a, b = (1 + self._systems.index(system) for system in (ahead, behind))
        (shared_a, given_a), (shared_b, given_b) = map(self._scores.counts, (ahead, behind))
        is_level = shared_a * (given_b + self._scores.size) == shared_b * (
            given_a + self._scores.size
        )
        for size in sizes:
            weight_a, weight_b = given_b + size, given_a + size
            least, most = (
                shared_a * weight_a
                - shared_b * weight_b
                + sum(
                    times * pick(effect[a] * weight_a - effect[b] * weight_b for effect in kind)
                    for kind, times in self._kinds.items()
                )
                for pick in (min, max)
            )
            if (least or most) if is_level else least <= 0:
                return True
        return False

    def _effects_of(self, entry: QueueEntry) -> frozenset[_Effect]:
        state, region = entry.state, entry.region
        given = [self._scores.given(state.document, system) for system in self._systems]
        if not all(spans is not None for spans in given):
            return frozenset([(0,) * (1 + len(given))])  # None of them is scored on this text.

        def counts(spans: Iterable[Span]) -> list[int]:
            chosen = set(spans)
            return [len(chosen), *(len(chosen & (own or set())) for own in given)]

        now = state.reference(region.ranges)
        options = [now, (), *(reading.spans for reading in region.readings)]
        options += [choice.spans or () for choice in state.choices_on(region.ranges)]
        before = counts(now)
        return frozenset(tuple(map(sub, counts(spans), before)) for spans in options)
