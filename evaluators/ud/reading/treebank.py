"""A whole CoNLL-U file in columns."""

import hashlib
from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from runtally.evaluators.ud.reading.blocks import read_blocks
from runtally.evaluators.ud.reading.columns import Array, Texts, Vocabularies
from runtally.evaluators.ud.reading.defects import Defects
from runtally.evaluators.ud.reading.documents import find_newdocs
from runtally.evaluators.ud.reading.sources import Source
from runtally.plugin import Batch, InputError, Text


@dataclass(frozen=True)
class Treebank:
    """Sentence i has the rows, and the bytes of running text, from bound i up to bound i + 1.

    `locations[i]` says where its lines are kept: a block of `digests`, and a range of bytes in it.
    `white_lines` are the lines of the white-space tokens that were left out.
    `newdocs` has the id, or "", of each `# newdoc` comment, by the index of its sentence.
    """

    name: str
    form: Texts
    lemma: Texts
    numbers: dict[str, Array]
    row_bounds: Array
    text_bounds: Array
    text_hash: str
    locations: Array
    digests: list[str]
    fingerprints: list[str]
    newdocs: dict[int, str]
    has_heads: bool
    white_lines: list[int]
    warnings: list[str]

    def __len__(self) -> int:
        return len(self.locations)

    def rows(self, first: int, last: int) -> slice:
        """Those of the sentences from `first` up to `last`, as far as there are any."""
        return slice(*(int(self.row_bounds[min(bound, len(self))]) for bound in (first, last)))

    def forms(self, rows: slice) -> Texts:
        return self.form[rows].combine_chunks()

    def lemmas(self, rows: slice) -> Texts:
        return self.lemma[rows].combine_chunks()


def read_treebank(source: Source, vocabularies: Vocabularies, *, strict: bool = False) -> Treebank:
    reading = stream_treebank(source, vocabularies, strict=strict, fingerprints=False)
    try:
        while True:
            next(reading)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]


def stream_treebank(
    source: Source, vocabularies: Vocabularies, *, strict: bool, fingerprints: bool
) -> Generator[Batch, None, Treebank]:
    """Yields each block's text, so that it can be stored without the whole being held."""
    defects, text = Defects(source.name), hashlib.sha256()
    numbers: dict[str, list[Array]] = defaultdict(list)
    forms, lemmas, widths, locations = [], [], [], []
    row_counts: list[Array] = []
    digests: list[str] = []
    hashes: list[str] = []
    newdocs: dict[int, str] = {}
    for block in read_blocks(source, vocabularies, defects):
        kept = Text(block.data)
        yield Batch([], [kept])
        text.update(block.text)
        forms.append(block.form)
        lemmas.append(block.lemma)
        for name, values in block.numbers.items():
            numbers[name].append(values)
        first = sum(map(len, row_counts))
        for sentence, name in find_newdocs(block):
            newdocs[first + sentence] = name or newdocs.get(first + sentence, "")
        row_counts.append(np.diff(block.sentence_rows))
        widths.append(np.add.reduceat(block.numbers["width"], block.sentence_rows[:-1], dtype=int))
        starts, ends = block.sentence_bytes[:-1], block.sentence_bytes[1:]
        locations.append(np.column_stack([np.full(len(ends), len(digests)), starts, ends]))
        digests.append(kept.digest)
        if fingerprints:
            hashes += block.fingerprints()
    if not digests:
        raise InputError("has no sentences", where=source.name, hint="Was it written to the end?")
    return Treebank(
        name=source.name,
        form=pa.chunked_array(forms),
        lemma=pa.chunked_array(lemmas),
        numbers={name: np.concatenate(numbers.pop(name)) for name in list(numbers)},
        row_bounds=np.cumsum(np.concatenate([[0], *row_counts])),
        text_bounds=np.cumsum(np.concatenate([[0], *widths])),
        text_hash=text.hexdigest(),
        locations=np.concatenate(locations),
        digests=digests,
        fingerprints=hashes,
        newdocs=newdocs,
        has_heads=defects.has_heads,
        white_lines=defects.white_lines,
        warnings=defects.warnings(strict=strict),
    )
