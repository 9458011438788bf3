"""Joins the blocks of a CoNLL-U file into one set of columns."""

import hashlib
from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from runtally.evaluators.ud.reading.blocks import read_blocks
from runtally.evaluators.ud.reading.columns import Array, Texts, Vocabularies
from runtally.evaluators.ud.reading.defects import Defects
from runtally.evaluators.ud.reading.documents import find_newdocs, find_sentence_ids
from runtally.evaluators.ud.reading.notices import Notice
from runtally.evaluators.ud.reading.sources import Source
from runtally.plugin import Batch, InputError, Text


@dataclass(frozen=True)
class Treebank:
    """A whole CoNLL-U file, with a row for each token line.

    Attributes:
        name: What messages call the file.
        form: Each row's FORM.
        lemma: Each row's LEMMA.
        numbers: The other columns, as in `Block.numbers`.
        row_bounds: Sentence i has the rows from bound i up to bound i + 1.
        text_bounds: The same bounds in the running text.
        text_hash: A hash of the running text. Two files can be compared only if it is equal.
        locations: Where each sentence is stored: an index in `digests`, and a range of bytes.
        digests: The digest under which the store keeps each block.
        fingerprints: A hash of each sentence, if they were asked for.
        sentence_ids: If `fingerprints` were asked for, each `# sent_id` by its sentence's index.
        newdocs: The id, or "", of each `# newdoc` comment, by the index of its sentence.
        has_heads: False for a tagger's output, in which every HEAD is `_`.
        white_lines: The lines of the white-space tokens that were left out.
        warnings: What was untidy.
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
    sentence_ids: dict[int, str]
    newdocs: dict[int, str]
    has_heads: bool
    white_lines: list[int]
    warnings: list[Notice]

    def __len__(self) -> int:
        return len(self.locations)

    def rows(self, first: int, last: int) -> slice:
        """Return the rows of the sentences from `first` up to `last`, or up to the file's end."""
        return slice(*(int(self.row_bounds[min(bound, len(self))]) for bound in (first, last)))

    def forms(self, rows: slice) -> Texts:
        """Return these rows' forms as one contiguous column."""
        return self.form[rows].combine_chunks()

    def lemmas(self, rows: slice) -> Texts:
        """Return these rows' lemmas as one contiguous column."""
        return self.lemma[rows].combine_chunks()


def read_treebank(source: Source, vocabularies: Vocabularies, *, strict: bool = False) -> Treebank:
    """Read a file as `stream_treebank` does, for a caller that stores nothing."""
    reading = stream_treebank(source, vocabularies, strict=strict, fingerprints=False)
    try:
        while True:
            next(reading)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]


def stream_treebank(
    source: Source, vocabularies: Vocabularies, *, strict: bool, fingerprints: bool
) -> Generator[Batch, None, Treebank]:
    """Read a file, yielding each block's text for the store so that it need not be held.

    Args:
        source: The file.
        vocabularies: Shared with the files that this one will be compared with.
        strict: Refuse it if its sentences are not all trees.
        fingerprints: Whether to hash each sentence and read its id, which only the gold needs.

    Returns:
        The whole file, as the value of `yield from`.

    Raises:
        InputError: It cannot be read, is not CoNLL-U, or has no sentences.
    """
    defects, text = Defects(source.name), hashlib.sha256()
    numbers: dict[str, list[Array]] = defaultdict(list)
    forms, lemmas, widths, locations = [], [], [], []
    row_counts: list[Array] = []
    digests: list[str] = []
    hashes: list[str] = []
    sentence_ids: dict[int, str] = {}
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
            sentence_ids |= {first + at: name for at, name in find_sentence_ids(block)}
    if not digests:
        raise no_sentences(source)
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
        sentence_ids=sentence_ids,
        newdocs=newdocs,
        has_heads=defects.has_heads,
        white_lines=defects.white_lines,
        warnings=defects.warnings(strict=strict),
    )


def no_sentences(source: Source) -> InputError:
    """Make the error for a file that has no token line."""
    return InputError("has no sentences", where=source.name, hint="Was it written to the end?")
