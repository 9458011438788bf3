"""A system file against its gold, a stretch of sentences at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from runtally.evaluators.ud.reading.columns import Array, Vocabularies
from runtally.evaluators.ud.reading.fields import RANGE
from runtally.evaluators.ud.reading.lookups import Tables
from runtally.evaluators.ud.reading.treebank import Treebank
from runtally.evaluators.ud.reading.words import Words
from runtally.evaluators.ud.scores.agreement import Agreement, Pairs
from runtally.evaluators.ud.scores.agreement_rules import Rules
from runtally.evaluators.ud.scores.conll18 import Judgement
from runtally.evaluators.ud.scores.grameval import Positions
from runtally.evaluators.ud.scores.same_text import require_same_text

STRETCH_ROWS = 50_000


@dataclass(frozen=True)
class Stretch:
    judged: Judgement
    agreement: Agreement

    @cached_property
    def pairs(self) -> Pairs:
        return self.agreement.pairs(self.judged)

    @cached_property
    def positions(self) -> Positions:
        gold, system = self.judged.gold, self.judged.system
        return Positions(gold.treebank, system.treebank, gold.first, gold.last, self.judged.tables)

    @cached_property
    def counts(self) -> dict[str, Array | None]:
        """Every count for every gold sentence; None for one that cannot be measured."""
        agreement = self.agreement.counts(self.pairs, self.judged)
        return {**self.judged.counts(), **agreement, **self.positions.counts()}


def compare(
    gold: Treebank, system: Treebank, vocabularies: Vocabularies, rules: Rules
) -> Iterator[Stretch]:
    """Texts that differ are refused at once, before any stretch is asked for."""
    require_same_text(gold, system)
    tables = Tables(vocabularies)
    agreement = Agreement(rules, tables)
    return (
        Stretch(
            Judgement(Words(gold, a, b, tables), Words(system, c, d, tables), tables), agreement
        )
        for (a, c), (b, d) in pairwise(_cuts(gold, system))
    )


def comparison_warnings(gold: Treebank, system: Treebank) -> list[str]:
    same_lines = np.array_equal(gold.row_bounds, system.row_bounds) and all(
        np.array_equal(gold.numbers[name], system.numbers[name]) for name in ("width", "kind")
    )
    if not same_lines:
        return [
            f"{system.name}: its tokens or sentences differ from the gold's, so GramEval's"
            " figures, which compare line by line, mean nothing here; UD's metrics hold"
        ]
    if (gold.numbers["kind"] >= RANGE).any():
        return [
            f"{gold.name}: GramEval counts the lines of multiword tokens and empty nodes as"
            " words, and their _ as wrong, so even a perfect system scores under 1 there"
        ]
    return []


def _cuts(gold: Treebank, system: Treebank) -> list[tuple[int, int]]:
    """Sentence numbers at which both files end a sentence, and with the same token.

    Neither an arc nor the alignment reaches across such a place.
    """
    _, ours, theirs = np.intersect1d(gold.text_bounds, system.text_bounds, True, True)
    rows = gold.row_bounds[ours]
    last_width = gold.numbers["width"][rows - 1]
    clean = (last_width > 0) & (
        last_width == system.numbers["width"][system.row_bounds[theirs] - 1]
    )
    clean[0] = True
    _, chosen = np.unique(rows[clean] // STRETCH_ROWS, return_index=True)
    cuts = zip(ours[clean][chosen].tolist(), theirs[clean][chosen].tolist(), strict=True)
    return list(dict.fromkeys([*cuts, (len(gold), len(system))]))
