"""Scoring a system that has the gold's words but not its multiword-token lines.

A parser that is given the gold's words often writes `zu` and `dem` back without the line `3-4 zum`.
The two files then spell different texts, although their words pair off one for one.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from runtally.evaluators.ud.reading.columns import Array, Texts, segment_of
from runtally.evaluators.ud.reading.fields import INNER, RANGE
from runtally.evaluators.ud.reading.notices import Notice
from runtally.evaluators.ud.reading.treebank import Treebank
from runtally.plugin.display import counted


def with_gold_tokens(gold: Treebank, system: Treebank) -> Treebank:
    """Give a system the gold's multiword-token lines, if only those keep their texts apart.

    Returns:
        A copy with those lines and a warning. In any other case `system` itself, to be scored as
        udeval scores it, or refused.
    """
    if gold.text_hash == system.text_hash:
        return system
    gold_words, words = (np.flatnonzero(t.numbers["kind"] <= INNER) for t in (gold, system))
    if not gold.form.take(gold_words).equals(system.form.take(words)):
        return system
    wanted, found = _tokens(gold, gold_words), _tokens(system, words)
    if missing := wanted.keys() - found.keys():
        if found.keys() - wanted.keys():
            return system  # It has tokens of its own, and they spell another text.
        line = gold.numbers["line"][min(wanted[token] for token in missing)]
        warning = (
            f"{system.name}: {counted(len(missing), 'multiword-token line')} missing (first at"
            f" {gold.name}:{line}); it has the gold's words, so it takes the gold's tokens"
        )
    elif found and not wanted:
        warning = (
            f"{system.name}: {counted(len(found), 'multiword-token line')} ignored, since"
            f" {gold.name} has the same words and no such lines"
        )
    else:
        return system
    # A sentence cannot begin in the middle of a token.
    ranges = np.array(list(wanted.values()), int)
    continues = gold.numbers["kind"][gold_words] == INNER
    continues[np.searchsorted(gold_words, ranges)] = False
    if continues[np.searchsorted(words, system.row_bounds[:-1])].any():
        return system
    notice = Notice(
        "tokens missing" if missing else "tokens ignored", warning, len(missing or found)
    )
    retokenised = _retokenise(gold, system, gold_words, words, ranges)
    return replace(retokenised, warnings=[*system.warnings, notice])


def _tokens(treebank: Treebank, words: Array) -> dict[tuple[int, str], int]:
    """Map each multiword token, as the number of words before it and its form, to its row."""
    rows = np.flatnonzero(treebank.numbers["kind"] == RANGE)
    keys = zip(
        np.searchsorted(words, rows).tolist(), treebank.form.take(rows).to_pylist(), strict=True
    )
    return dict(zip(keys, rows.tolist(), strict=True))


def _retokenise(
    gold: Treebank, system: Treebank, gold_words: Array, words: Array, ranges: Array
) -> Treebank:
    """Drop the system's multiword-token rows, and put the gold's `ranges` before their words."""
    kept = np.flatnonzero(system.numbers["kind"] != RANGE)
    first_words = words[np.searchsorted(gold_words, ranges)]
    places = np.searchsorted(kept, first_words)
    # Each new row, as an index into the system's rows followed by the gold's ranges.
    order = np.insert(kept, places, len(system.form) + np.arange(len(ranges)))
    # The system's row whose line and sentence each new row has.
    homes = np.insert(kept, places, first_words)

    def merged(theirs: Texts, ours: Texts) -> Texts:
        return pa.chunked_array([*theirs.chunks, *ours.take(ranges).chunks]).take(order)

    numbers = {
        name: np.concatenate([values, gold.numbers[name][ranges]])[order]
        for name, values in system.numbers.items()
    }
    numbers["line"] = system.numbers["line"][homes]
    is_word = numbers["kind"] <= INNER
    for name in ("kind", "width"):
        numbers[name][is_word] = gold.numbers[name][gold_words]
    row_bounds = np.searchsorted(segment_of(system.row_bounds)[homes], np.arange(len(system) + 1))
    return replace(
        system,
        form=merged(system.form, gold.form),
        lemma=merged(system.lemma, gold.lemma),
        numbers=numbers,
        row_bounds=row_bounds,
        text_bounds=np.concatenate([[0], np.cumsum(numbers["width"], dtype=int)])[row_bounds],
        text_hash=gold.text_hash,
    )
