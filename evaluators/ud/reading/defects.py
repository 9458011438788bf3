"""Counts what is untidy in a file that can still be scored, and words the warnings."""

from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np

from runtally.evaluators.ud.reading import fields
from runtally.evaluators.ud.reading.characters import is_decomposed, is_padded
from runtally.evaluators.ud.reading.columns import Array, segment_of
from runtally.evaluators.ud.reading.lines import Lines
from runtally.evaluators.ud.reading.notices import Notice
from runtally.plugin import InputError
from runtally.plugin.display import counted

# What is counted, and what is said of it.
_TREE_DEFECTS = {
    "cycle": ("sentence", "with a cycle"),
    "several roots": ("sentence", "with several roots"),
    "no root": ("sentence", "with no root"),
    "out of range": ("word", "with a head outside the sentence"),
    "no head": ("word", "with no head"),
}
_OTHER_DEFECTS = {
    "composed": ("value", "in decomposed Unicode (NFD), read as NFC"),
    "no blank": ("sentence", "with no blank line before, split off where the ids restart"),
    "stray blank": ("blank line", "inside a sentence, ignored"),
    "capitals": (
        "label",
        "in capitals: ROOT matches ROOT but not root, and CLAS, MLAS and BLEX know only lower case",
    ),
    "spaces for tabs": ("row", "with spaces between columns, read as tabs"),
    "white token": ("white-space token", "left out, and the other words renumbered"),
    "padded": ("value", "with a space around it, which makes it another value"),
    "bare feature": ("word", "with a feature that has no value"),
    "bad deps": ("word", "with a malformed DEPS edge, which matches nothing"),
}


class Defects:
    """Collects one file's defects: how many of each kind, and the line of the first.

    Attributes:
        has_heads: Whether any word so far has a head. A tagger's output has none.
        white_lines: The lines of the white-space tokens that were left out.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._found: dict[str, tuple[int, int]] = {}
        self._remarks: list[str] = []
        self.has_heads = False
        self.white_lines: list[int] = []

    def remark(self, text: str) -> None:
        """Add a warning about columns that the whole file lacks, once."""
        if text not in self._remarks:
            self._remarks.append(text)

    def note(self, kind: str, lines: Array) -> None:
        """Count a defect of this kind on each of the lines, whose numbers are in order."""
        if len(lines):
            count, first = self._found.get(kind, (0, int(lines[0])))
            self._found[kind] = count + len(lines), min(first, int(lines[0]))

    def warnings(self, *, strict: bool) -> list[Notice]:
        """Return the file's warnings, once all of it has been read.

        Raises:
            InputError: With `strict`, if any sentence is not a tree.
        """
        trees = self._describe(_TREE_DEFECTS) if self.has_heads else {}
        if strict and (trees or not self.has_heads):
            found = "; ".join(trees.values()) or "it has no heads"
            line = min((self._found[kind][1] for kind in trees), default=None)
            raise InputError(
                f"--strict refuses it: {found}",
                where=f"{self._name}:{line}" if trees else self._name,
                hint="Without --strict it is scored as it stands.",
            )
        texts = {
            kind: f"not all trees, scored as they stand: {text}" for kind, text in trees.items()
        }
        texts |= self._describe(_OTHER_DEFECTS)
        said = [Notice(k, f"{self._name}: {text}", self._found[k][0]) for k, text in texts.items()]
        said += [Notice("absent columns", f"{self._name}: {text}") for text in self._remarks]
        if not self.has_heads:
            text = (
                f"{self._name}: has no heads, so UD's syntax metrics are undefined, GramEval's"
                " count as 0, and sentences are judged on tags and lemmas alone"
            )
            said.append(Notice("no heads", text))
        return said

    def inspect(
        self, lines: Lines, bounds: Array, kind: Array, found: Mapping[str, tuple[list[str], Array]]
    ) -> None:
        """Note the defects in one block's values, blank lines and trees.

        Args:
            lines: The block's token lines.
            bounds: The rows at which its sentences begin, and the last ends.
            kind: Each row's kind.
            found: For each coded column, its distinct values and each row's index among them.

        Raises:
            InputError: A head is neither a number nor `_`.
        """
        numbers = lines.numbers[: len(kind)]
        is_word = kind <= fields.INNER

        def note_values(defect: str, column: str, test: Callable[[str], bool]) -> None:
            values, rows = found[column]
            if any(bad := [test(value) for value in values]):
                self.note(defect, numbers[np.array(bad)[rows] & is_word])

        note_values("capitals", "deprel", lambda label: not _is_lower(fields.base_relation(label)))
        note_values("bare feature", "feats", _has_bare_feature)
        note_values("bad deps", "deps", _has_bad_edge)
        for column in ("upos", "xpos", "feats", "deprel", "deps"):
            note_values("padded", column, is_padded)
            note_values("composed", column, is_decomposed)
        opens = np.zeros(len(kind), bool)
        opens[bounds[:-1]] = True
        after_blank = np.diff(lines.blanks[: len(kind)], prepend=0) > 0
        after_blank[0] |= lines.first_line == 1
        self.note("no blank", numbers[opens & ~after_blank])
        self.note("stray blank", numbers[after_blank & ~opens] - 1)
        values, rows = found["head"]
        heads = np.array([fields.read_head(value) for value in values])[rows]
        for row in np.flatnonzero(is_word & (heads == fields.NOT_A_NUMBER))[:1]:
            hint = "Column 7 holds a word's number, 0 for the root, or _."
            message = f"the head is '{values[rows[row]][:40]}'"
            raise InputError(message, where=lines.where(row), hint=hint)
        first_word = np.concatenate([[0], np.cumsum(is_word)])[bounds]
        self._inspect_trees(heads[is_word], first_word, numbers[is_word])

    def _inspect_trees(self, heads: Array, first_word: Array, numbers: Array) -> None:
        """Note missing heads, heads out of range, cycles, and any number of roots but one."""
        self.has_heads |= bool((heads != fields.NO_HEAD).any())
        sentence = segment_of(first_word)
        parent = head_indexes(heads, first_word, sentence)
        self.note("no head", numbers[parent == fields.NO_HEAD])
        self.note("out of range", numbers[parent == fields.OUT_OF_RANGE])
        openings = numbers[first_word[:-1]]
        roots = np.bincount(sentence[parent == fields.ROOT], minlength=len(openings))
        self.note("several roots", openings[roots > 1])
        self.note("no root", openings[roots == 0])
        # Each round doubles how far up a word looks. One that never gets out is in a cycle.
        outside = len(parent)
        ancestor = np.append(np.where(parent < 0, outside, parent), outside)
        for _ in range(int(np.diff(first_word).max()).bit_length()):
            ancestor = ancestor[ancestor]
        self.note("cycle", openings[np.unique(sentence[ancestor[:-1] != outside])])

    def _describe(self, kinds: Mapping[str, tuple[str, str]]) -> dict[str, str]:
        """Describe each of these kinds that was found."""
        found = [(kind, *self._found[kind], *kinds[kind]) for kind in kinds if kind in self._found]
        return {
            kind: f"{counted(count, noun)} {words} (first at line {line})"
            for kind, count, line, noun, words in found
        }


def head_indexes(heads: Array, first_word: Array, sentence: Array) -> Array:
    """Turn heads that count within their sentences into indexes among all the words.

    Args:
        heads: From `fields.read_head`. The negative stand-ins stay as they are.
        first_word: The index of each sentence's first word, and then the number of words.
        sentence: Each head's sentence. A head beyond its end becomes `OUT_OF_RANGE`.
    """
    index = first_word[sentence] + heads
    inside = np.where(index < first_word[sentence + 1], index, fields.OUT_OF_RANGE)
    return np.where(heads < 0, heads, inside)


def _is_lower(text: str) -> bool:
    return text == text.lower()


@lru_cache(maxsize=1 << 16)
def _has_bare_feature(feats: str) -> bool:
    return feats not in ("_", "") and not all(part.partition("=")[2] for part in feats.split("|"))


def _has_bad_edge(deps: str) -> bool:
    return any(head < fields.ROOT for head, _ in fields.enhanced_edges(deps))
