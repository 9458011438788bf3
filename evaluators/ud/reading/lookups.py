"""Look-up tables from a column's codes to what the metrics ask of its values."""

from functools import cached_property

import numpy as np

from runtally.evaluators.ud.reading import fields
from runtally.evaluators.ud.reading.columns import Array, Vocabularies, factorize


class Lookups:
    """Made once both files are read, since reading adds to the vocabularies."""

    def __init__(self, vocabularies: Vocabularies) -> None:
        self.vocabularies = vocabularies
        labels = vocabularies.deprel
        self.head = vocabularies.head.map(fields.read_head, int)
        self.relation = labels.classes(fields.base_relation)
        self.relation_names = list(dict.fromkeys(map(fields.base_relation, labels.values)))
        self.is_content = np.isin(self.relation_names, list(fields.CONTENT_RELATIONS))
        self.is_function = np.isin(self.relation_names, list(fields.FUNCTION_RELATIONS))
        universal = [fields.universal_features(feats) for feats in vocabularies.feats.values]
        self.ufeats = factorize(universal)
        self.ufeats_names = list(dict.fromkeys(universal))
        self.feature_sets = [fields.feature_sets(feats) for feats in vocabularies.feats.values]

    @cached_property
    def feature_names(self) -> list[str]:
        return list(dict.fromkeys(name for sets in self.feature_sets for name in sets))

    @cached_property
    def features(self) -> Array:
        """For each FEATS code and feature name, a number for its set of values; -1 if absent."""
        matrix = np.full((len(self.feature_sets), len(self.feature_names)), -1, np.int32)
        for column, name in enumerate(self.feature_names):
            matrix[:, column] = self.feature(name)
        return matrix

    def feature(self, name: str) -> Array:
        return factorize(sets.get(name) for sets in self.feature_sets)

    @cached_property
    def edges(self) -> dict[str, Array]:
        """The enhanced edges of every DEPS code, end to end; `count` and `first` find a code's."""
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
