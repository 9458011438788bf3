"""Parses single values of CoNLL-U's fields, and lists UD's relations and features."""

import re

# The kinds of row. A multiword token is a RANGE row, followed by its INNER words.
WORD, INNER, RANGE, EMPTY, BAD = range(5)

# Stand-ins for a head that is no word.
ROOT, NO_HEAD, OUT_OF_RANGE, NOT_A_NUMBER = -1, -2, -3, -4

# Unicode's category Zs, which the CoNLL 2018 alignment removes from forms.
SPACES = "[ \u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]"

CONTENT_RELATIONS = frozenset(
    """acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl fixed
    flat goeswith iobj list nmod nsubj nummod obj obl orphan parataxis reparandum root vocative
    xcomp""".split()  # noqa: SIM905
)
FUNCTION_RELATIONS = frozenset(["aux", "case", "cc", "clf", "cop", "det", "mark"])
UNIVERSAL_FEATURES = frozenset(
    """Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood NumType Number Person
    Polarity Polite Poss PronType Reflex Tense VerbForm Voice""".split()  # noqa: SIM905
)

_ID = re.compile(r"\s*([0-9]{1,9})(?:([-.])([0-9]{1,9}))?\s*")
_HEAD = re.compile(r"\s*[-+]?[0-9]{1,9}\s*")


def read_id(text: str) -> tuple[int, int, int]:
    """Parse an ID into the row's kind, its first number, and how many words a range spans."""
    found = _ID.fullmatch(text)
    if not found:
        return BAD, 0, 0
    first = int(found[1])
    if found[2] == "-":
        return (RANGE if int(found[3]) >= first else BAD), first, int(found[3]) - first + 1
    return (EMPTY if found[2] else WORD), first, 0


def read_head(text: str) -> int:
    """Parse a HEAD into an index in its sentence, from 0, or a stand-in such as `ROOT`."""
    if not _HEAD.fullmatch(text):
        return NO_HEAD if text.strip() in ("_", "") else NOT_A_NUMBER
    return int(text) - 1 if int(text) >= 0 else OUT_OF_RANGE


def base_relation(label: str) -> str:
    """Drop a label's subtype: `nsubj:pass` gives `nsubj`."""
    return label.partition(":")[0]


def universal_features(feats: str) -> str:
    """Reduce FEATS to what UFeats compares: the universal features, sorted."""
    kept = (part for part in feats.split("|") if part.partition("=")[0] in UNIVERSAL_FEATURES)
    return "|".join(sorted(kept))


def feature_sets(feats: str) -> dict[str, frozenset[str]]:
    """Parse FEATS into each feature's set of values, so `Acc,Nom` equals `Nom,Acc`."""
    pairs = (part.partition("=") for part in feats.split("|") if part not in ("_", ""))
    return {name: frozenset(values.split(",")) for name, _, values in pairs}


def enhanced_edges(deps: str) -> list[tuple[int, str]]:
    """Parse DEPS into heads and labels, leaving out the edges that an empty node heads."""
    edges = (edge.partition(":") for edge in deps.split("|") if deps not in ("_", ""))
    return [
        (read_head(head) if colon else NOT_A_NUMBER, label)
        for head, colon, label in edges
        if "." not in head
    ]
