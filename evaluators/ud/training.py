"""Finds which of the gold's words a parser has seen in training."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from runtally.evaluators.ud.reading.blocks import read_blocks
from runtally.evaluators.ud.reading.columns import Texts, Vocabularies
from runtally.evaluators.ud.reading.defects import Defects
from runtally.evaluators.ud.reading.fields import INNER
from runtally.evaluators.ud.reading.sources import Source
from runtally.evaluators.ud.reading.treebank import Treebank, no_sentences
from runtally.plugin import Text


def seen_forms(gold: Treebank, training: Sequence[Source]) -> Text:
    """List, one on each line, the gold's forms that are words of the training files.

    Only this list is stored, and the training files are read a block at a time.

    Raises:
        InputError: A training file is not CoNLL-U.
    """
    forms, seen = pc.unique(gold.form), set()
    for source in training:
        defects = Defects(source.name)
        is_empty = True
        for block in read_blocks(source, Vocabularies(), defects):
            words = block.form.filter(block.numbers["kind"] <= INNER)
            seen |= set(forms.filter(pc.is_in(forms, words)).to_pylist())
            is_empty = False
        if is_empty:
            raise no_sentences(source)
    return Text("\n".join(sorted(seen)).encode())


def read_forms(stored: bytes) -> Texts:
    """Turn the text of `seen_forms` back into a column."""
    return pa.array(stored.decode().split("\n"))
