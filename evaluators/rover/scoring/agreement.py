"""Agreement between pairs of systems: F1 over their exact entities."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from runtally.evaluators.rover.corpus.documents import Document
from runtally.plugin import ratio

_NEAR_IDENTICAL = 0.95
# Fewer entities than this agree by chance too easily.
_ENOUGH_ENTITIES = 10


@dataclass
class Agreement:
    """Two systems' distinct entities by label, in the documents for which both have a file.

    Attributes:
        first: One system.
        second: The other.
        shared: How many both gave.
        given: How many the first gave, plus how many the second did.
    """

    first: str
    second: str
    shared: Counter[str] = field(default_factory=Counter)
    given: Counter[str] = field(default_factory=Counter)

    def f1(self, label: str | None = None) -> float | None:
        """Return the F1 on one label or on all, or None if neither system gave an entity."""
        shared = self.shared.total() if label is None else self.shared[label]
        given = self.given.total() if label is None else self.given[label]
        return ratio(2 * shared, given)


def agreements(documents: Iterable[Document], systems: Sequence[str]) -> list[Agreement]:
    """Compare each pair of the systems."""
    pairs = [Agreement(*pair) for pair in combinations(systems, 2)]
    for document in documents:
        spans = {name: set(document.answers[name].spans) for name in document.answers}
        labels = {name: Counter([span.label for span in found]) for name, found in spans.items()}
        for pair in pairs:
            if pair.first in spans and pair.second in spans:
                pair.shared.update(span.label for span in spans[pair.first] & spans[pair.second])
                pair.given.update(labels[pair.first] + labels[pair.second])
    return pairs


def near_identical(pairs: Iterable[Agreement]) -> list[str]:
    """Return a warning for each voter that nearly repeats an earlier one."""
    messages: dict[str, str] = {}
    for pair in pairs:
        enough = pair.given.total() >= 2 * _ENOUGH_ENTITIES
        if enough and (f1 := pair.f1() or 0) >= _NEAR_IDENTICAL:
            messages.setdefault(
                pair.second,
                f"the voters {pair.first} and {pair.second} are near-identical"
                f" ({f1:.1%} agreement), so one view has two votes. Choose with --voters",
            )
    return list(messages.values())
