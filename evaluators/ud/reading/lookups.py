"""Works out once, for each distinct value of a column, what the metrics need to know."""

from functools import cached_property

import numpy as np

from runtally.evaluators.ud.reading import fields
from runtally.evaluators.ud.reading.columns import Array, Vocabularies, factorize


class Lookups:
    """Arrays that turn vocabulary codes into what is compared.

    Make it after both files are read, since reading adds to the vocabularies.

    Attributes:
        head: By HEAD code, the value of `fields.read_head`.
        relation: By DEPREL code, the index in `relation_names` of the label without its subtype.
        is_content: By that index, whether CLAS counts the relation.
        is_function: By that index, whether MLAS treats its words as function words.
        is_punctuation: By UPOS code, whether it is `PUNCT`.
        ufeats: By FEATS code, the index in `ufeats_names` of its universal features.
        feature_sets: By FEATS code, the values of each of its features.
    """

    def __init__(self, vocabularies: Vocabularies) -> None:
        self.vocabularies = vocabularies
        labels = vocabularies.deprel
        self.head = vocabularies.head.map(fields.read_head, int)
        self.relation = labels.classes(fields.base_relation)
        self.relation_names = list(dict.fromkeys(map(fields.base_relation, labels.values)))
        self.is_content = np.isin(self.relation_names, list(fields.CONTENT_RELATIONS))
        self.is_function = np.isin(self.relation_names, list(fields.FUNCTION_RELATIONS))
        self.is_punctuation = vocabularies.upos.map(lambda tag: tag == "PUNCT")
        universal = [fields.universal_features(feats) for feats in vocabularies.feats.values]
        self.ufeats = factorize(universal)
        self.ufeats_names = list(dict.fromkeys(universal))
        self.feature_sets = [fields.feature_sets(feats) for feats in vocabularies.feats.values]

    @cached_property
    def feature_names(self) -> list[str]:
        """Every feature that any word has."""
        return list(dict.fromkeys(name for sets in self.feature_sets for name in sets))

    @cached_property
    def features(self) -> Array:
        """A matrix with a row for each FEATS code, and `feature` for each name as its columns."""
        matrix = np.full((len(self.feature_sets), len(self.feature_names)), -1, np.int32)
        for column, name in enumerate(self.feature_names):
            matrix[:, column] = self.feature(name)
        return matrix

    def feature(self, name: str) -> Array:
        """Give each FEATS code a number for its values of one feature, or -1 if it has none."""
        return factorize(sets.get(name) for sets in self.feature_sets)

    @cached_property
    def edges(self) -> dict[str, Array]:
        """The enhanced edges of every DEPS code, end to end.

        `first` and `count` locate a code's edges. `head` has each edge's head, and `ELAS` and
        `EULAS` a number for its label as that metric compares it.
        """
        lists = [fields.enhanced_edges(deps) for deps in self.vocabularies.deps.values]
        labels = [label for edges in lists for _, label in edges]
        count = np.array([len(edges) for edges in lists])
        return {
            "count": count,
            "first": np.cumsum(count) - count,
            "head": np.array([head for edges in lists for head, _ in edges], int),
            "ELAS": factorize(labels),
            # A label is a path where empty nodes were collapsed: conj:and>obl:in.
            "EULAS": factorize(
                tuple(map(fields.base_relation, label.split(">"))) for label in labels
            ),
        }
