"""Leaving out tokens that are only white space, which have no place in the text that is aligned."""

import re
from bisect import bisect_right

import numpy as np

from runtally.evaluators.ud.reading.columns import Array
from runtally.evaluators.ud.reading.lines import DEPS, HEAD, ID, Lines
from runtally.plugin import InputError

_LEFT_OUT = b"# a white-space token was left out here\n"
# The word numbers in an id (3, 3-4, 3.1), a head, or DEPS (3:obj|4.1:conj).
_WORD_NUMBER = re.compile(r"(?:^\s*|(?<=\|)|(?<=[0-9]-))[0-9]{1,9}")


def without_white_tokens(lines: Lines, bounds: Array, white_rows: Array) -> bytes:
    """The text of these sentences, with a comment for each white row and the rest renumbered.

    Raises:
        InputError: A white-space token is the head of a word, which would be left with none.
    """
    parts, done, white = [], 0, set(white_rows.tolist())
    for sentence in np.unique(np.searchsorted(bounds, white_rows, side="right") - 1).tolist():
        rows = {
            row: lines.data[lines.starts[row] : lines.ends[row]].decode().split("\t")
            for row in range(bounds[sentence], bounds[sentence + 1])
        }
        removed = {int(cells[ID]): row for row, cells in rows.items() if row in white}
        for row, cells in rows.items():
            parts.append(lines.data[done : lines.starts[row]])
            done = lines.ends[row]
            if row in white:
                parts.append(_LEFT_OUT)
                continue
            edges = [edge.partition(":")[0] for edge in cells[DEPS].split("|")]
            for number in {head.strip() for head in (cells[HEAD], *edges)} & {*map(str, removed)}:
                raise InputError(
                    f"the white-space token {number} is the head of word {cells[ID]},"
                    " so it cannot be left out",
                    where=lines.where(removed[int(number)]),
                    hint="Attach that word to another, or parse the text without the extra space.",
                )
            for column in (ID, HEAD, DEPS):
                cells[column] = _renumbered(cells[column], list(removed))
            parts.append("\t".join(cells).encode())
    return b"".join([*parts, lines.data[done : lines.ends[bounds[-1] - 1]]])


def _renumbered(value: str, removed: list[int]) -> str:
    return _WORD_NUMBER.sub(lambda n: str(int(n[0]) - bisect_right(removed, int(n[0]))), value)
