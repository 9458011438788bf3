"""Works out each word's depth in its tree, and whether its arc is projective."""

from itertools import pairwise

import numpy as np

from runtally.evaluators.ud.reading.columns import Array
from runtally.evaluators.ud.reading.fields import ROOT


def depths(parent: Array) -> Array:
    """Count the arcs between each word and the top of its tree, so that the root word has 1.

    Args:
        parent: The index of each word's head, or a stand-in such as `ROOT`.

    Returns:
        0 for a word whose heads never lead to the root, as in a cycle.
    """
    top, nowhere = len(parent), len(parent) + 1
    above = np.where(parent >= 0, parent, np.where(parent == ROOT, top, nowhere))
    above = np.append(above, [top, nowhere])
    steps = np.append(np.ones(len(parent), int), [0, 0])
    # Each round doubles how far up a word looks.
    for _ in range(len(parent).bit_length()):
        if above.min() >= top:
            break
        steps, above = steps + steps[above], above[above]
    return np.where(above == top, steps, 0)[:top]


def projective_arcs(parent: Array, depth: Array) -> Array:
    """Say for each word whether its head dominates every word between the two.

    The root's arc is projective. The answer means nothing where `depth` is 0.
    """
    first, size = _subtrees(parent, depth)
    words = np.flatnonzero(depth > 1)
    heads = parent[words]
    ends = np.column_stack([np.minimum(words, heads), np.maximum(words, heads)]).ravel()
    projective = np.ones(len(parent), bool)
    if len(words):
        # Every other stretch is an arc's; those between them lead to the next arc.
        lowest, highest = (pick.reduceat(first, ends)[::2] for pick in (np.minimum, np.maximum))
        projective[words] = (lowest >= first[heads]) & (highest < first[heads] + size[heads])
    return projective


def _subtrees(parent: Array, depth: Array) -> tuple[Array, Array]:
    """Number the words so that each one's descendants follow it, and give its subtree's size.

    A word that hangs from no root gets the number -1.
    """
    order = np.lexsort((parent, depth))
    bounds = np.searchsorted(depth[order], np.arange(1, depth.max() + 2))
    levels = [order[start:end] for start, end in pairwise(bounds)]
    size, first = np.ones(len(parent), int), np.full(len(parent), -1)
    for words in levels[:0:-1]:
        np.add.at(size, parent[words], size[words])
    for level, words in enumerate(levels):
        heads = parent[words]
        before = np.cumsum(size[words]) - size[words]
        among_siblings = before - before[np.searchsorted(heads, heads)]
        first[words] = among_siblings + (first[heads] + 1 if level else 0)
    return first, size
