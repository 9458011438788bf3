"""Two files can be compared only if their tokens spell the same text."""

import numpy as np

from runtally.evaluators.ud.characters import without_spaces
from runtally.evaluators.ud.columns import Array, joined
from runtally.evaluators.ud.treebank import Treebank
from runtally.records.errors import InputError

_CONTEXT_TOKENS = 4


def require_same_text(gold: Treebank, system: Treebank) -> None:
    if gold.text_hash == system.text_hash:
        return
    wanted, found = _text(gold), _text(system)
    shared = min(len(wanted), len(found))
    differs = wanted[:shared] != found[:shared]
    offset = int(differs.argmax()) if differs.any() else shared
    message, hint = "the text differs from the gold's", "Score the output for this very gold file."
    if offset == len(found):
        message, hint = "the file ends before the gold does", "It was cut short; write it again."
    elif offset == len(wanted):
        message = "the file goes on after the gold ends"
    (gold_line, gold_words), (line, words) = _around(gold, offset), _around(system, offset)
    raise InputError(
        f"{message}: it has «{words}» where {gold.name}:{gold_line} has «{gold_words}»",
        where=f"{system.name}:{line}",
        hint=hint,
    )


def _text(treebank: Treebank) -> Array:
    tokens = treebank.form.filter(treebank.numbers["width"] > 0)
    return np.frombuffer(b"".join(joined(without_spaces(c)) for c in tokens.chunks), np.uint8)


def _around(treebank: Treebank, offset: int) -> tuple[int, str]:
    """The line of the token at this offset, and the tokens around it, that one in brackets."""
    rows = np.flatnonzero(treebank.numbers["width"])
    ends = np.cumsum(treebank.numbers["width"][rows], dtype=int)
    at = int(np.searchsorted(ends, offset, side="right"))
    first = max(at - _CONTEXT_TOKENS, 0)
    shown = treebank.form.take(rows[first : at + _CONTEXT_TOKENS]).to_pylist()
    shown += ["end of file"] * (at == len(rows))
    shown[at - first] = f"[{shown[at - first]}]"
    return int(treebank.numbers["line"][rows[min(at, len(rows) - 1)]]), " ".join(shown)
