"""Agreement between pairs of systems: F1 over their exact entities."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.voting.ballots import ballots_in_blocks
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
    for present, counts in entities.items():
        by_label: dict[str, dict[int, int]] = defaultdict(dict)
        for (backers_of_one, label), times in counts.items():
            by_label[label][backers_of_one] = times
        tables = {label: _both_gave(sets, len(present)) for label, sets in by_label.items()}
        for one, other in combinations(range(len(present)), 2):
            pair = pairs[present[one], present[other]]
            pair.texts += texts[present]
            for label, both in tables.items():
                if given := both[one][one] + both[other][other]:
                    pair.given[label] += given
                    pair.shared[label] += both[one][other]
    return list(pairs.values())


def _both_gave(entities: Mapping[int, int], systems: int) -> list[list[int]]:
    """Count the entities that each two systems gave, from how many each set of systems gave.

    The diagonal has each system's own count.
    """
    packed = b"".join(bits.to_bytes(systems // 8 + 1, "little") for bits in entities)
    octets = np.frombuffer(packed, np.uint8).reshape(len(entities), -1)
    # Floats are exact for such counts, and NumPy multiplies them many times faster.
    gave = np.unpackbits(octets, axis=1, count=systems, bitorder="little").astype(float)
    both: list[list[int]] = ((gave.T * list(entities.values())) @ gave).astype(int).tolist()
    return both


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
