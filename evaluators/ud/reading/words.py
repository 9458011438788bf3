"""The words of some consecutive sentences."""

from collections.abc import Iterator

import numpy as np

from runtally.evaluators.ud.reading.columns import Array, index_in_segment, segment_of
from runtally.evaluators.ud.reading.defects import head_indexes
from runtally.evaluators.ud.reading.fields import INNER
from runtally.evaluators.ud.reading.lookups import Lookups
from runtally.evaluators.ud.reading.treebank import Treebank

_CHUNK_SENTENCES = 5000


class Words:
    """Indexes and text offsets count from the first of the sentences. A word spans its token."""

    def __init__(self, treebank: Treebank, first: int, last: int, lookups: Lookups) -> None:
        self.treebank, self.first, self.last = treebank, first, last
        rows = treebank.rows(first, last)
        kind, width = (treebank.numbers[name][rows] for name in ("kind", "width"))
        is_word = kind <= INNER
        end = np.cumsum(width, dtype=int)
        start = np.maximum.accumulate(np.where(width > 0, end - width, 0))
        self.token_start, self.token_end = start[width > 0], end[width > 0]
        self.sentence_bounds = treebank.text_bounds[first : last + 1] - treebank.text_bounds[first]

        def of_words(name: str) -> Array:
            return treebank.numbers[name][rows][is_word]

        self.start, self.end = start[is_word], end[is_word]
        self.in_multiword = kind[is_word] == INNER
        self.form, self.lemma = treebank.forms(rows), treebank.lemmas(rows)
        if not is_word.all():
            self.form, self.lemma = self.form.filter(is_word), self.lemma.filter(is_word)
        self.upos, self.xpos, self.feats = of_words("upos"), of_words("xpos"), of_words("feats")
        self.deprel, self.deps = of_words("deprel"), of_words("deps")
        self.ufeats = lookups.ufeats[self.feats]
        self.relation = lookups.relation[self.deprel]
        row_bounds = treebank.row_bounds[first : last + 1] - rows.start
        self.bounds = np.concatenate([[0], np.cumsum(is_word)])[row_bounds]
        self.sentence = segment_of(self.bounds)
        self.parent = head_indexes(lookups.head[of_words("head")], self.bounds, self.sentence)

    @classmethod
    def in_chunks(cls, treebank: Treebank, lookups: Lookups) -> Iterator["Words"]:
        """Yield all of a treebank's words, a few thousand sentences at a time."""
        for first in range(0, len(treebank), _CHUNK_SENTENCES):
            yield cls(treebank, first, min(first + _CHUNK_SENTENCES, len(treebank)), lookups)

    @property
    def ids(self) -> Array:
        """Each word's ID, which counts from 1 in its sentence."""
        return index_in_segment(np.diff(self.bounds)) + 1

    def __len__(self) -> int:
        return len(self.start)

    def per_sentence(self, values: Array) -> Array:
        """Add up a value that each word has."""
        return np.asarray(np.add.reduceat(values, self.bounds[:-1], dtype=np.int64))

    def sentence_at(self, offsets: Array) -> Array:
        """The sentence that holds each of these text offsets."""
        return np.asarray(np.searchsorted(self.sentence_bounds, offsets, side="right") - 1)

    def count_offsets(self, offsets: Array, weights: Array | None = None) -> Array:
        """How many of these text offsets, such as another file's words', each sentence holds."""
        running = np.searchsorted(offsets, self.sentence_bounds)
        if weights is not None:
            running = np.concatenate([[0], np.cumsum(weights)])[running]
        return np.asarray(np.diff(running))
