"""Compares a system's file with its gold, a stretch of sentences at a time to bound memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from runtally.evaluators.ud.reading.columns import Array, Vocabularies
from runtally.evaluators.ud.reading.fields import RANGE
from runtally.evaluators.ud.reading.lookups import Lookups
from runtally.evaluators.ud.reading.notices import Notice
from runtally.evaluators.ud.reading.treebank import Treebank
from runtally.evaluators.ud.reading.words import Words
from runtally.evaluators.ud.scores.agreement import AgreementPairs, AgreementScorer
from runtally.evaluators.ud.scores.agreement_rules import AgreementRules
from runtally.evaluators.ud.scores.conll18 import Judgement
from runtally.evaluators.ud.scores.grameval import COUNTS, LineComparison
from runtally.evaluators.ud.scores.same_text import require_same_text

STRETCH_ROWS = 50_000


@dataclass(frozen=True)
class Stretch:
    """Consecutive sentences that cover the same text in both files, and their scores.

    Attributes:
        judged: The aligned words, and which of their fields are right.
        agreement: The scorer that all stretches of the file share.
        by_lines: Whether GramEval's counts are taken. If not, they are None.
    """

    judged: Judgement
    agreement: AgreementScorer
    by_lines: bool

    @cached_property
    def pairs(self) -> AgreementPairs:
        """The pairs that AgreementScore grades."""
        return self.agreement.pairs(self.judged)

    @cached_property
    def by_line(self) -> LineComparison:
        """GramEval's comparison of the same gold sentences."""
        gold, system = self.judged.gold, self.judged.system
        return LineComparison(
            gold.treebank, system.treebank, gold.first, gold.last, self.judged.lookups
        )

    @cached_property
    def counts(self) -> dict[str, Array | None]:
        """Every count for every gold sentence; None for one that cannot be measured."""
        agreement = self.agreement.counts(self.pairs, self.judged)
        grameval = self.by_line.counts() if self.by_lines else dict.fromkeys(COUNTS)
        return {**self.judged.counts(), **agreement, **grameval}


def compare(
    gold: Treebank,
    system: Treebank,
    vocabularies: Vocabularies,
    rules: AgreementRules,
    *,
    as_grameval: bool = False,
) -> Iterator[Stretch]:
    """Return an iterator over the scored stretches of two files that share `vocabularies`.

    GramEval's counts compare line by line, so they are None where the files' tokens or sentences
    differ. With `as_grameval` they are taken all the same, as `evaluate.py` takes them.

    Raises:
        InputError: At once, if the two files spell different texts.
    """
    lookups = Lookups(vocabularies)
    agreement = AgreementScorer(rules, lookups)
    by_lines = as_grameval or _same_lines(gold, system)
    return (
        Stretch(judged, agreement, by_lines) for judged in judge_stretches(gold, system, lookups)
    )


def judge_stretches(gold: Treebank, system: Treebank, lookups: Lookups) -> Iterator[Judgement]:
    """Align and judge the words of each stretch, without AgreementScore or GramEval.

    Raises:
        InputError: At once, if the two files spell different texts.
    """
    require_same_text(gold, system)
    return (
        Judgement(Words(gold, a, b, lookups), Words(system, c, d, lookups), lookups)
        for (a, c), (b, d) in pairwise(_stretch_bounds(gold, system))
    )


def grameval_warnings(gold: Treebank, system: Treebank) -> list[Notice]:
    """Warn if `evaluate.py`'s line-by-line figures are misleading for this pair of files."""
    if not _same_lines(gold, system):
        text = (
            f"{system.name}: its tokens or sentences differ from the gold's, so GramEval's"
            " figures, which compare line by line, mean nothing here; UD's metrics hold"
        )
    elif (gold.numbers["kind"] >= RANGE).any():
        text = (
            f"{gold.name}: GramEval counts the lines of multiword tokens and empty nodes as"
            " words, and their _ as wrong, so even a perfect system scores under 1 there"
        )
    else:
        return []
    return [Notice("grameval", text)]


def _same_lines(gold: Treebank, system: Treebank) -> bool:
    return np.array_equal(gold.row_bounds, system.row_bounds) and all(
        np.array_equal(gold.numbers[name], system.numbers[name]) for name in ("width", "kind")
    )


def _stretch_bounds(gold: Treebank, system: Treebank) -> list[tuple[int, int]]:
    """Choose where to cut, as pairs of sentence indexes in the gold and in the system.

    A cut lies where both files end a sentence with the same token, since neither an arc nor the
    alignment reaches across such a place.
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
