"""Agreement between pairs of systems: F1 over their exact entities."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from runtally.evaluators.rover.corpus.documents import Document
from runtally.plugin import Breakdown, Finding, RunView, ratio

AGREEMENT = "agreement"
_NEAR_IDENTICAL = 0.95
# Fewer entities than this agree by chance too easily.
_ENOUGH_ENTITIES = 10


@dataclass
class Agreement:
    """Entities by label, over the documents for which both have a file."""

    first: str
    second: str
    shared: Counter[str] = field(default_factory=Counter)
    given: Counter[str] = field(default_factory=Counter)

    # The positions of the lines on which they differ.
    differing: set[int] = field(default_factory=set)

    def f1(self, label: str | None = None) -> float | None:
        shared = self.shared.total() if label is None else self.shared[label]
        given = self.given.total() if label is None else self.given[label]
        return ratio(2 * shared, given)


def agreements(documents: Iterable[Document], systems: Sequence[str]) -> list[Agreement]:
    pairs = [Agreement(*pair) for pair in combinations(systems, 2)]
    for document in documents:
        spans = {name: set(document.answers[name].spans) for name in document.answers}
        positions = [document.position(line) for line in document.lines]
        labels = {name: Counter([span.label for span in found]) for name, found in spans.items()}
        for pair in pairs:
            if pair.first in spans and pair.second in spans:
                these, those = spans[pair.first], spans[pair.second]
                pair.shared.update(span.label for span in these & those)
                pair.differing.update(
                    [positions[bisect_right(document.bounds, span.start)] for span in these ^ those]
                )
                pair.given.update(labels[pair.first] + labels[pair.second])
    return pairs


def near_identical(pairs: Iterable[Agreement], voters: Sequence[str]) -> list[str]:
    """One warning for each voter that repeats an earlier one."""
    told: dict[str, str] = {}
    for pair in pairs:
        both_vote = pair.first in voters and pair.second in voters
        enough = pair.given.total() >= 2 * _ENOUGH_ENTITIES
        if both_vote and enough and (f1 := pair.f1() or 0) >= _NEAR_IDENTICAL:
            told.setdefault(
                pair.second,
                f"the voters {pair.first} and {pair.second} are near-identical"
                f" ({f1:.1%} agreement), so one view has two votes. Choose with --voters",
            )
    return list(told.values())


def agreement_record(pairs: Iterable[Agreement]) -> list[list[Any]]:
    return [
        [p.first, p.second, p.shared.total(), p.given.total(), sorted(p.differing)] for p in pairs
    ]


def break_down(view: RunView, system: str) -> Sequence[Breakdown]:
    """A row's cases are the lines on which the two differ."""
    findings = [
        Finding(
            second if first == system else first,
            {"shared": shared, "F1": ratio(2 * shared, given)},
            positions,
        )
        for first, second, shared, given, positions in view.records.get(AGREEMENT, ())
        if system in (first, second)
    ]
    findings.sort(key=lambda finding: -(finding.values["F1"] or 0))
    title = "agreement with each other system, and the lines where they differ"
    return [Breakdown("agreement", title, "System", findings)]
