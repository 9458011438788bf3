"""AgreementScore: whether both words of a pair that agrees in the gold have the gold's values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runtally.evaluators.ud.reading.columns import Array, Vocabularies
from runtally.evaluators.ud.reading.fields import base_relation, feature_sets
from runtally.evaluators.ud.reading.lookups import Lookups
from runtally.evaluators.ud.reading.notices import Notice
from runtally.evaluators.ud.reading.treebank import Treebank
from runtally.evaluators.ud.reading.words import Words
from runtally.evaluators.ud.scores.agreement_rules import (
    AgreementRules,
    Pattern,
    WordCondition,
    load_rules,
)
from runtally.evaluators.ud.scores.conll18 import Judgement


@dataclass(frozen=True)
class AgreementPairs:
    """The gold arcs that AgreementScore grades in one stretch.

    Attributes:
        dependent: The index of each pair's dependent among the gold words.
        head: That of its head.
        pattern: The index of the first pattern that it fits.
        graded: A column for each category: whether the gold gives both words the same value.
        right: The same shape: whether it is graded, and both system words have that value.
    """

    dependent: Array
    head: Array
    pattern: Array
    graded: Array
    right: Array

    @property
    def correct(self) -> Array:
        """Whether each pair is right in all of its graded categories."""
        return np.asarray((self.right == self.graded).all(axis=1))


class AgreementScorer:
    """Applies agreement rules to a pair of files. Each distinct value is tested only once."""

    def __init__(self, rules: AgreementRules, lookups: Lookups) -> None:
        self.rules, self._lookups = rules, lookups
        self._values = np.column_stack([lookups.feature(name) for name in rules.categories])
        self._tests = [
            (self._label_test(p), self._word_tests(p.head), self._word_tests(p.dependent))
            for p in rules.patterns
        ]

    def pairs(self, judged: Judgement) -> AgreementPairs:
        """Find and grade the gold arcs that fit a pattern and agree in some category."""
        gold = judged.gold
        pattern = np.full(len(gold), -1)
        for number, (labels, heads, dependents) in enumerate(self._tests):
            arcs = np.flatnonzero(labels[gold.deprel] & (gold.parent >= 0) & (pattern < 0))
            fits = _fits(gold, arcs, dependents) & _fits(gold, gold.parent[arcs], heads)
            pattern[arcs[fits]] = number
        dependent = np.flatnonzero(pattern >= 0)
        head = gold.parent[dependent]
        wanted = self._values[gold.feats[dependent]]
        graded = (wanted >= 0) & (wanted == self._values[gold.feats[head]])
        right = graded.copy()
        for word in (dependent, head):
            found = self._values[judged.system.feats[judged.safe_partner[word]]]
            right &= (found == wanted) & judged.aligned[word, None]
        if self.rules.require_head:
            right &= judged.head[dependent, None]
        kept = graded.any(axis=1)
        return AgreementPairs(
            *(a[kept] for a in (dependent, head, pattern[dependent], graded, right))
        )

    def counts(self, pairs: AgreementPairs, judged: Judgement) -> dict[str, Array | None]:
        """Count each sentence's correct and graded pairs: in all, by pattern and by category.

        The correct counts are None if the rules require heads and a file has none.
        """
        gold = judged.gold
        correct = pairs.correct
        parts = {"Agreement": (correct, np.ones(len(correct), bool))}
        for number, pattern in enumerate(self.rules.patterns):
            chosen = pairs.pattern == number
            parts[f"Agreement.{pattern.name}"] = (correct & chosen, chosen)
        for column, category in enumerate(self.rules.categories):
            parts[f"Agreement.{category}"] = (pairs.right[:, column], pairs.graded[:, column])
        sentence, size = gold.sentence[pairs.dependent], len(gold.bounds) - 1
        measurable = judged.has_syntax or not self.rules.require_head
        counts: dict[str, Array | None] = {}
        for name, (right, graded) in parts.items():
            counts[name] = np.bincount(sentence[right], minlength=size) if measurable else None
            counts[f"{name}:graded"] = np.bincount(sentence[graded], minlength=size)
        return counts

    def _label_test(self, pattern: Pattern) -> Array:
        """Say for each DEPREL code whether the pattern accepts that label."""

        def fits(label: str) -> bool:
            names = {label, base_relation(label)} if self.rules.subtypes else {label}
            return label not in pattern.excepted and not names.isdisjoint(pattern.relations)

        return self._lookups.vocabularies.deprel.map(fits)

    def _word_tests(self, conditions: Sequence[WordCondition]) -> list[tuple[Array, Array]]:
        """Say for each condition which UPOS codes and which FEATS codes meet it."""
        tags, all_sets = self._lookups.vocabularies.upos.values, self._lookups.feature_sets

        def has(sets: dict[str, frozenset[str]], wanted: WordCondition) -> bool:
            return all(n in sets and not sets[n].isdisjoint(v) for n, v in wanted.feats.items())

        return [
            (
                np.array([not wanted.upos or tag in wanted.upos for tag in tags]),
                np.array([has(sets, wanted) for sets in all_sets]),
            )
            for wanted in conditions
        ]


def unused_name_warnings(
    rules: AgreementRules, gold: Treebank, vocabularies: Vocabularies
) -> list[Notice]:
    """Warn of labels and features that the user's rules add and the gold never has.

    They match nothing, so they are most likely misspelt.
    """
    added = rules.names - load_rules(None).names
    if not added:
        return []
    labels, feats = vocabularies.deprel.values, vocabularies.feats.values
    for code in np.unique(gold.numbers["deprel"]).tolist():
        added -= {labels[code], base_relation(labels[code])}
    for code in np.unique(gold.numbers["feats"]).tolist():
        for name, values in feature_sets(feats[code]).items():
            added -= {name, *(f"{name}={value}" for value in values)}
    text = f"{gold.name}: never has {', '.join(sorted(added))}, which the agreement patterns name"
    return [Notice("unused pattern", text)] if added else []


def _fits(gold: Words, words: Array, tests: list[tuple[Array, Array]]) -> Array:
    """Say whether each of these gold words meets any of the conditions of `_word_tests`."""
    upos, feats = gold.upos[words], gold.feats[words]
    return np.asarray(np.any([tags[upos] & features[feats] for tags, features in tests], axis=0))
