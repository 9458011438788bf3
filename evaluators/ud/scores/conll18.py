"""Judges each gold word's fields, and counts what the CoNLL 2018 metrics need."""

import numpy as np

from runtally.evaluators.ud.reading.columns import Array, equal, index_in_segment
from runtally.evaluators.ud.reading.defects import head_indexes
from runtally.evaluators.ud.reading.fields import NO_HEAD, ROOT
from runtally.evaluators.ud.reading.lookups import Lookups
from runtally.evaluators.ud.reading.words import Words
from runtally.evaluators.ud.scores.alignment import UNALIGNED, align, equal_spans


class Judgement:
    """Aligns a system's words with the gold's, and says which fields it has right.

    Each flag has a value for every gold word, and is false where the word is not aligned.

    Attributes:
        has_syntax: Whether both files have heads. If not, ignore the flags from `head` on.
        partner: For each gold word, the index of its system word, or `UNALIGNED`.
        safe_partner: The same with 0 for `UNALIGNED`, so that it can always be used as an index.
        gold_partner: For each system word, the index of its gold word; negative if it has none.
        system_parent: For each gold word, the system's head as the index of a gold word, or a
            stand-in such as `ROOT`.
        aligned: The flag for having a partner.
        upos, xpos, feats, lemma, head, label: A flag for each field, as UD's metrics compare it.
        las, mlas: The flags for counting as correct in those metrics.
    """

    def __init__(self, gold: Words, system: Words, lookups: Lookups) -> None:
        self.gold, self.system, self.lookups = gold, system, lookups
        self.has_syntax = gold.treebank.has_heads and system.treebank.has_heads
        self.partner = align(gold, system)
        self.aligned = aligned = self.partner != UNALIGNED
        self.safe_partner = at = np.maximum(self.partner, 0)
        self.gold_partner = np.full(len(system), NO_HEAD)
        self.gold_partner[self.partner[aligned]] = np.flatnonzero(aligned)
        self.system_parent = np.where(aligned, self._as_gold_indexes(system.parent[at]), NO_HEAD)
        self.upos = aligned & (gold.upos == system.upos[at])
        self.xpos = aligned & (gold.xpos == system.xpos[at])
        self.feats = aligned & (gold.ufeats == system.ufeats[at])
        self.lemma = aligned & (equal(gold.lemma, system.lemma.take(at)) | equal(gold.lemma, "_"))
        self.head = (gold.parent == self.system_parent) & (gold.parent >= ROOT)
        self.label = aligned & (gold.relation == system.relation[at])
        self.las = self.head & self.label
        whole = self.las & self.upos & self.feats
        self.mlas = lookups.is_content[gold.relation] & whole & self._same_function_words(whole)

    def counts(self) -> dict[str, Array | None]:
        """Return each count that UD's metrics use, with a value for each gold sentence.

        A system's word is counted in the sentence that holds its first character. Without
        `has_syntax`, the correct counts of the syntax metrics are None.
        """
        gold, system = self.gold, self.system
        tokens = equal_spans(gold.token_start, gold.token_end, system.token_start, system.token_end)
        ours, theirs = gold.sentence_bounds, system.sentence_bounds
        sentences = equal_spans(ours[:-1], ours[1:], theirs[:-1], theirs[1:])
        tags = {
            "Tokens": gold.count_offsets(gold.token_start, tokens != UNALIGNED),
            "tokens.gold": gold.count_offsets(gold.token_start),
            "tokens.system": gold.count_offsets(system.token_start),
            "Sentences": (sentences != UNALIGNED).astype(int),
            "sentences.gold": np.ones(len(sentences), int),
            "sentences.system": gold.count_offsets(theirs[:-1]),
            "Words": gold.per_sentence(self.aligned),
            "words.gold": np.diff(gold.bounds),
            "words.system": gold.count_offsets(system.start),
            "UPOS": gold.per_sentence(self.upos),
            "XPOS": gold.per_sentence(self.xpos),
            "UFeats": gold.per_sentence(self.feats),
            "AllTags": gold.per_sentence(self.upos & self.xpos & self.feats),
            "Lemmas": gold.per_sentence(self.lemma),
        }
        is_content = self.lookups.is_content[gold.relation]
        # The gold's tag decides what is punctuation, except for a word that the gold does not have.
        is_word, is_their_word = (~self.lookups.is_punctuation[w.upos] for w in (gold, system))
        is_their_word[self.partner[self.aligned]] = is_word[self.aligned]
        nopunct = {
            "nopunct.gold": gold.per_sentence(is_word),
            "nopunct.system": gold.count_offsets(system.start, is_their_word),
        }
        same_subtype = gold.deprel == system.deprel[self.safe_partner]
        syntax = {
            "UAS.nopunct": gold.per_sentence(is_word & self.head),
            "LAS.nopunct": gold.per_sentence(is_word & self.las),
            "LAS.subtypes": gold.per_sentence(same_subtype & self.las),
            "UAS": gold.per_sentence(self.head),
            "LAS": gold.per_sentence(self.las),
            "CLAS": gold.per_sentence(is_content & self.las),
            "MLAS": gold.per_sentence(self.mlas),
            "BLEX": gold.per_sentence(is_content & self.las & self.lemma),
        }
        content = {
            "content.gold": gold.per_sentence(is_content),
            "content.system": gold.count_offsets(
                system.start, self.lookups.is_content[system.relation]
            ),
            "content.aligned": gold.per_sentence(is_content & self.aligned),
        }
        syntax |= {name: self._matching_edges(name) for name in ("ELAS", "EULAS")}
        edge_count = self.lookups.edges["count"]
        edges = {
            "edges.gold": gold.per_sentence(edge_count[gold.deps]),
            "edges.system": gold.count_offsets(system.start, edge_count[system.deps]),
        }
        return {
            **tags,
            **content,
            **nopunct,
            **edges,
            **(syntax if self.has_syntax else dict.fromkeys(syntax)),
        }

    def _as_gold_indexes(self, system_parents: Array) -> Array:
        """Replace indexes of system words by those of their gold words. Stand-ins stay."""
        return np.where(
            system_parents < 0, system_parents, self.gold_partner[np.maximum(system_parents, 0)]
        )

    def _same_function_words(self, whole: Array) -> Array:
        """Say whether each word's function words are all `whole`, with none added by the system."""

        def children(words: Words, chosen: Array | bool = True) -> Array:
            chosen = chosen & self.lookups.is_function[words.relation] & (words.parent >= 0)
            return np.bincount(words.parent[chosen], minlength=len(words))

        right = children(self.gold, whole)
        return np.asarray(
            np.logical_and(
                children(self.gold) == right, children(self.system)[self.safe_partner] == right
            )
        )

    def _matching_edges(self, metric: str) -> Array:
        """Count each sentence's enhanced edges that are correct for `ELAS` or `EULAS`.

        As in udeval, every matching combination counts, so an edge listed twice matches twice.
        """
        gold, labels = self.gold, self.lookups.edges[metric]
        word, parent, edge = self._edges(gold)
        their_word, their_parent, their_edge = self._edges(self.system)
        their_word, their_parent = (
            self.gold_partner[their_word],
            self._as_gold_indexes(their_parent),
        )
        usable = (their_word >= 0) & (their_parent >= ROOT)
        label_count = int(labels.max(initial=0)) + 1

        def keys(words: Array, heads: Array, edges: Array) -> Array:
            return np.asarray(
                (words * (len(gold) + 1) + heads - ROOT) * label_count + labels[edges]
            )

        theirs = np.sort(keys(their_word[usable], their_parent[usable], their_edge[usable]))
        ours = keys(word, parent, edge)
        matches = np.searchsorted(theirs, ours, side="right") - np.searchsorted(theirs, ours)
        matches[parent < ROOT] = 0
        return np.bincount(gold.sentence[word], matches, len(gold.bounds) - 1).astype(int)

    def _edges(self, words: Words) -> tuple[Array, Array, Array]:
        """Return each enhanced edge's word, its head, and its index in `Lookups.edges`."""
        table = self.lookups.edges
        count = table["count"][words.deps]
        word = np.repeat(np.arange(len(words)), count)
        edge = table["first"][words.deps[word]] + index_in_segment(count)
        return word, head_indexes(table["head"][edge], words.bounds, words.sentence[word]), edge
