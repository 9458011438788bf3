"""Agreement between pairs of systems: F1 over their exact entities."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.voting.ballots import Voters, ballots_in_blocks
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
        texts: How many such documents there are.
        shared: How many both gave.
        given: How many the first gave, plus how many the second did.
    """

    first: str
    second: str
    texts: int = 0
    shared: Counter[str] = field(default_factory=Counter)
    given: Counter[str] = field(default_factory=Counter)

    def f1(self, label: str | None = None) -> float | None:
        """Return the F1 on one label or on all, or None if neither system gave an entity."""
        shared = self.shared.total() if label is None else self.shared[label]
        given = self.given.total() if label is None else self.given[label]
        return ratio(2 * shared, given)


def agreements(documents: Iterable[Document], systems: Sequence[str]) -> list[Agreement]:
    """Compare each pair of the systems."""
    pairs = {pair: Agreement(*pair) for pair in combinations(systems, 2)}
    # Documents with the same systems are added up first, so that no step is by document and pair.
    texts: Counter[tuple[str, ...]] = Counter()
    entities: dict[tuple[str, ...], Counter[tuple[int, str]]] = defaultdict(Counter)
    for document in documents:
        present = tuple(name for name in systems if name in document.answers)
        texts[present] += 1
        for block in ballots_in_blocks({name: document.answers[name].spans for name in present}):
            spans, places = block.spans.distinct()
            backers = block.backers(places, len(spans))
            entities[present].update(zip(backers, spans.label, strict=True))
    backed: Counter[tuple[tuple[str, ...], str]] = Counter()
    for present, counts in entities.items():
        named = Voters(present).named
        given: dict[str, Counter[str]] = defaultdict(Counter)
        for (bits, label), times in counts.items():
            backed[named(bits), label] += times
            for name in named(bits):
                given[name][label] += times
        for first, second in combinations(present, 2):
            pairs[first, second].texts += texts[present]
            pairs[first, second].given.update(given[first] + given[second])
    for (names, label), times in backed.items():
        for pair in combinations(names, 2):
            pairs[pair].shared[label] += times
    return list(pairs.values())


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
