"""GramEval 2020 compares line j of sentence i with line j of sentence i, and aligns nothing."""

import numpy as np
import pyarrow.compute as pc

from runtally.evaluators.ud.reading.columns import Array, Texts, equal, segment_of, to_mask
from runtally.evaluators.ud.reading.lookups import Lookups
from runtally.evaluators.ud.reading.treebank import Treebank

# The keys of `LineComparison.counts`.
COUNTS = [
    f"GramEval.{name}"
    for name in ("total", "features", "pos", "lemma", "uas", "las", "forms", "compared")
]
_SMOOTHING = 0.00001


def fold(text: str) -> str:
    """Replace ё with е and then lower the case, as GramEval does. So Ё stays apart from е."""
    return text.replace("ё", "е").lower()


class LineComparison:
    """Compares the gold's sentences from `first` up to `last` with the system's, by line.

    Attributes:
        present: For each gold row, whether the system's sentence has a row in that place.
        pos, lemma, form, uas, las: For each gold row, whether the system has that right.
        features: For each gold row, the share of its features that the system has.
        system_rows, system_forms, system_lemmas: The system's side of each row that is present.
        bounds: Sentence i has the gold rows from bound i up to bound i + 1.
    """

    def __init__(
        self, gold: Treebank, system: Treebank, first: int, last: int, lookups: Lookups
    ) -> None:
        self._gold, self._system = gold, system
        self._ours, self._theirs = gold.rows(first, last), system.rows(first, last)
        self.bounds = gold.row_bounds[first : last + 1] - self._ours.start
        their_bounds = system.row_bounds[np.minimum(np.arange(first, last + 1), len(system))]
        sentence = segment_of(self.bounds)
        row = their_bounds[sentence] + np.arange(len(sentence)) - self.bounds[sentence]
        self.present = row < their_bounds[sentence + 1]
        self.system_rows = row[self.present]
        vocabularies = lookups.vocabularies
        self.pos = self._same_code("upos", vocabularies.upos.classes(_folded_value))
        self.uas = self._same_code("head", vocabularies.head.classes(_folded_value))
        self.las = self.uas & self._same_code("deprel", vocabularies.deprel.classes(_folded_value))
        self.features = self._for_gold_lines(self._feature_recall(lookups.features))
        forms, lemmas = self._texts(gold.forms(self._ours), gold.lemmas(self._ours))
        self.system_forms, self.system_lemmas = forms[1], lemmas[1]
        # `_` means no value and matches nothing, unless both form and lemma are that.
        blank = [
            (equal(form, "_"), equal(lemma, "_")) for form, lemma in zip(forms, lemmas, strict=True)
        ]
        no_form = np.any([form & ~lemma for form, lemma in blank], axis=0)
        no_lemma = np.any([lemma & ~form for form, lemma in blank], axis=0)
        self.form = self._for_gold_lines(_same_folded(*forms) & ~no_form)
        self.lemma = self._for_gold_lines(_same_folded(*lemmas) & ~no_lemma)

    def counts(self) -> dict[str, Array]:
        """Return each count that GramEval's metrics use, with a value for each gold sentence."""
        starts = self.bounds[:-1]
        whole = {"pos": self.pos, "lemma": self.lemma, "uas": self.uas, "las": self.las}
        whole |= {"forms": self.form, "compared": self.present}
        return {
            "GramEval.total": np.diff(self.bounds),
            "GramEval.features": np.add.reduceat(self.features, starts),
            **{f"GramEval.{n}": np.add.reduceat(v, starts, dtype=int) for n, v in whole.items()},
        }

    def _codes(self, column: str) -> tuple[Array, Array]:
        """Return the gold's and the system's codes of a column, in the rows that are present."""
        ours = self._gold.numbers[column][self._ours][self.present]
        return ours, self._system.numbers[column][self.system_rows]

    def _texts(self, forms: Texts, lemmas: Texts) -> tuple[list[Texts], list[Texts]]:
        """Pair the gold's forms with the system's, and its lemmas, in the rows that are present."""
        rows = self.system_rows - self._theirs.start
        return (
            [forms.filter(self.present), self._system.forms(self._theirs).take(rows)],
            [lemmas.filter(self.present), self._system.lemmas(self._theirs).take(rows)],
        )

    def _same_code(self, column: str, folded: Array) -> Array:
        """Say for each gold row whether the values are equal after folding, and are not `_`."""
        ours, theirs = (folded[codes] for codes in self._codes(column))
        return self._for_gold_lines((ours == theirs) & (ours >= 0))

    def _feature_recall(self, features: Array) -> Array:
        """Work out the smoothed share of gold features found, in each row that is present."""
        ours, theirs = self._codes("feats")
        differs = np.flatnonzero(ours != theirs)
        wanted, found = features[ours[differs]], features[theirs[differs]]
        given = wanted >= 0
        recall = np.ones(len(ours))
        recall[differs] = (((wanted == found) & given).sum(1) + _SMOOTHING) / (
            given.sum(1) + _SMOOTHING
        )
        return recall

    def _for_gold_lines(self, values: Array) -> Array:
        """Spread the values of the present rows over all gold rows. The others get 0."""
        spread = np.zeros(len(self.present), values.dtype)
        spread[self.present] = values
        return spread


def _folded_value(text: str) -> str | None:
    return None if text == "_" else fold(text)


def _same_folded(left: Texts, right: Texts) -> Array:
    """Compare two text columns row by row, as `fold` would."""
    same = equal(left, right)
    rows = np.flatnonzero(~same)
    left, right = left.take(rows), right.take(rows)
    folded = [pc.utf8_lower(pc.replace_substring(side, "ё", "е")) for side in (left, right)]
    same[rows] = equal(*folded)
    # Arrow lowers letter by letter. Python, whose answer counts, treats these two specially.
    special = [to_mask(pc.match_substring_regex(side, "[Σİ]")) for side in (left, right)]
    for index in np.flatnonzero(special[0] | special[1]).tolist():
        same[rows[index]] = fold(left[index].as_py()) == fold(right[index].as_py())
    return same
