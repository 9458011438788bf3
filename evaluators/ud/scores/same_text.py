"""Checks that two files' tokens spell the same text, and explains where they do not."""

import unicodedata

import numpy as np

from runtally.evaluators.ud.reading.characters import without_spaces
from runtally.evaluators.ud.reading.columns import Array, concatenated, equal
from runtally.evaluators.ud.reading.fields import INNER, RANGE
from runtally.evaluators.ud.reading.treebank import Treebank
from runtally.plugin import InputError

_CONTEXT_TOKENS = 4


def require_same_text(gold: Treebank, system: Treebank) -> None:
    """Check that the two files have the same running text, which alignment depends on.

    Raises:
        InputError: They differ. It shows both files' words there, and the likeliest cause.
    """
    if gold.text_hash == system.text_hash:
        return
    wanted, found = _text(gold), _text(system)
    shared = min(len(wanted), len(found))
    differs = wanted[:shared] != found[:shared]
    offset = int(differs.argmax()) if differs.any() else shared
    message, hint = "the text differs from the gold's", "Score the output for this very gold file."
    characters = ""
    if unpaired := _unpaired_token(gold, system, offset):
        hint = unpaired
    elif offset < len(wanted) and (white := _white_token_at(system, offset)):
        hint = f"At line {white} the form is empty or all spaces; a word may have been lost there."
    elif offset == len(found):
        message, hint = "the file ends before the gold does", "It was cut short; write it again."
    elif offset == len(wanted):
        message = "the file goes on after the gold ends"
    else:
        characters = _differing_characters(found, wanted, offset)
    (gold_line, gold_words), (line, words) = _around(gold, offset), _around(system, offset)
    raise InputError(
        f"{message}: it has «{words}» where {gold.name}:{gold_line} has «{gold_words}»{characters}",
        where=f"{system.name}:{line}",
        hint=hint,
    )


def _differing_characters(found: Array, wanted: Array, offset: int) -> str:
    """Name the first characters that differ, since they may be invisible or look alike."""
    while wanted[offset] & 0xC0 == 0x80:  # Back to the first byte of a UTF-8 character.
        offset -= 1
    pair = [
        text[offset : offset + 4].tobytes().decode(errors="ignore")[0] for text in (found, wanted)
    ]
    if all(character.isascii() and character.isprintable() for character in pair):
        return ""
    names = [f"U+{ord(c):04X} {unicodedata.name(c, '')}".strip() for c in pair]
    return f" ({names[0]} against {names[1]})"


def _unpaired_token(gold: Treebank, system: Treebank, offset: int) -> str | None:
    """Return a hint if the texts part at a gold multiword token that the system lacks."""
    rows, at = _token_at(gold, offset)
    their_rows, their_at = _token_at(system, offset)
    if at == len(rows) or their_at == len(their_rows):
        return None
    if (
        gold.numbers["kind"][rows[at]] != RANGE
        or system.numbers["kind"][their_rows[their_at]] == RANGE
    ):
        return None
    hint = "The gold's multiword-token line is missing here"
    ours, theirs = (np.flatnonzero(t.numbers["kind"] <= INNER) for t in (gold, system))
    shared = min(len(ours), len(theirs))
    same = equal(gold.form.take(ours[:shared]), system.form.take(theirs[:shared]))
    if not same.all():
        line = system.numbers["line"][theirs[same.argmin()]]
        hint += f", and the words differ too, from line {line}"
    elif len(ours) != len(theirs):
        hint += f", and the file has {len(theirs):,} words for the gold's {len(ours):,}"
    return f"{hint}. Write the multiword-token lines, or exactly the gold's words."


def _white_token_at(treebank: Treebank, offset: int) -> int | None:
    """Return the line of a white-space token left out just before this offset, if any."""
    rows, at = _token_at(treebank, offset)
    token_lines = treebank.numbers["line"][rows]
    found = np.flatnonzero(np.searchsorted(token_lines, treebank.white_lines) == at)
    return treebank.white_lines[found[0]] if len(found) else None


def _token_at(treebank: Treebank, offset: int) -> tuple[Array, int]:
    """Return the rows of all tokens, and the index among them of the one at this offset."""
    rows = np.flatnonzero(treebank.numbers["width"])
    ends = np.cumsum(treebank.numbers["width"][rows], dtype=int)
    return rows, int(np.searchsorted(ends, offset, side="right"))


def _text(treebank: Treebank) -> Array:
    """Return the file's running text, as an array of bytes."""
    tokens = treebank.form.filter(treebank.numbers["width"] > 0)
    return np.frombuffer(b"".join(concatenated(without_spaces(c)) for c in tokens.chunks), np.uint8)


def _around(treebank: Treebank, offset: int) -> tuple[int, str]:
    """Return the line of the token at this offset, and the words around it, as `a [b] c`."""
    rows, at = _token_at(treebank, offset)
    first = max(at - _CONTEXT_TOKENS, 0)
    shown = treebank.form.take(rows[first : at + _CONTEXT_TOKENS]).to_pylist()
    shown += ["end of file"] * (at == len(rows))
    shown[at - first] = f"[{shown[at - first]}]"
    return int(treebank.numbers["line"][rows[min(at, len(rows) - 1)]]), " ".join(shown)
