"""Selects the syntactic words of some consecutive sentences, which are what gets scored."""

from collections.abc import Iterator

import numpy as np

from runtally.evaluators.ud.reading.columns import Array, index_in_segment, segment_of
from runtally.evaluators.ud.reading.defects import head_indexes
from runtally.evaluators.ud.reading.fields import INNER
from runtally.evaluators.ud.reading.lookups import Lookups
from runtally.evaluators.ud.reading.treebank import Treebank

_CHUNK_SENTENCES = 5000


class Words:
    """The words of a treebank's sentences from `first` up to `last`, as columns.

    Multiword tokens and empty nodes are not words. Indexes and offsets in the running text count
    from the first of these sentences.

    Attributes:
        form, lemma: Each word's text.
        upos, xpos, feats, deprel, deps: Each word's vocabulary codes.
        ufeats, relation: Each word's indexes in `Lookups.ufeats_names` and `.relation_names`.
        parent: The index of each word's head, or a stand-in such as `fields.ROOT`.
        sentence: The index of each word's sentence.
        start, end: Each word's span of the running text, which is that of its whole token.
        in_multiword: Whether each word is part of a multiword token.
        token_start, token_end: Each token's span.
        bounds: Sentence i has the words from bound i up to bound i + 1.
        sentence_bounds: The same bounds in the running text.
    """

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
        """Add up, for each sentence, a number or a flag that each word has."""
        return np.asarray(np.add.reduceat(values, self.bounds[:-1], dtype=np.int64))

    def sentence_at(self, offsets: Array) -> Array:
        """Return the sentence that holds each of these offsets in the running text."""
        return np.asarray(np.searchsorted(self.sentence_bounds, offsets, side="right") - 1)

    def count_offsets(self, offsets: Array, weights: Array | None = None) -> Array:
        """Count the sorted offsets that fall in each sentence, or add up their `weights`.

        This is how another file's words are shared out among these sentences.
        """
        running = np.searchsorted(offsets, self.sentence_bounds)
        if weights is not None:
            running = np.concatenate([[0], np.cumsum(weights)])[running]
        return np.asarray(np.diff(running))
