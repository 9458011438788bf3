"""Reads CoNLL-U into columns, a few megabytes of whole sentences at a time."""

import unicodedata
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest

from runtally.evaluators.ud.reading import lines as column
from runtally.evaluators.ud.reading.characters import UnicodeScan, without_spaces
from runtally.evaluators.ud.reading.columns import (
    Array,
    Texts,
    Vocabularies,
    concatenated,
    narrow,
    segment_of,
)
from runtally.evaluators.ud.reading.defects import Defects
from runtally.evaluators.ud.reading.fields import BAD, EMPTY, INNER, RANGE, WORD, read_id
from runtally.evaluators.ud.reading.lines import MOST_BYTES, Lines, split_lines
from runtally.evaluators.ud.reading.mending import Mender, pieces_of_whole_rows
from runtally.evaluators.ud.reading.sources import Source
from runtally.evaluators.ud.reading.white_tokens import without_white_tokens
from runtally.plugin import InputError

MOST_LINES = 1_000_000
CODED_COLUMNS = {
    "upos": column.UPOS,
    "xpos": column.XPOS,
    "feats": column.FEATS,
    "head": column.HEAD,
    "deprel": column.DEPREL,
    "deps": column.DEPS,
}


@dataclass(frozen=True)
class Block:
    """Some whole sentences of a file, with a row for each token line.

    Attributes:
        data: Their lines after mending, with the comments. This is what the store keeps.
        form: Each row's FORM.
        lemma: Each row's LEMMA.
        numbers: Each row's `line`, `kind` (see `fields`), `width` (its bytes of the running text)
            and a vocabulary code for each of `CODED_COLUMNS`.
        text: The running text.
        sentence_rows: Sentence i has the rows from bound i up to bound i + 1.
        sentence_bytes: The same bounds in `data`.
        lines: The token lines that the rows were read from.
    """

    data: bytes
    form: Texts
    lemma: Texts
    numbers: dict[str, Array]
    text: bytes
    sentence_rows: Array
    sentence_bytes: Array
    lines: Lines

    def fingerprints(self) -> list[str]:
        """Hash the first nine columns of each sentence, for `Case.fingerprint`."""
        annotation = self.lines.annotation(len(self.form))
        ends = np.cumsum(pc.binary_length(annotation).to_numpy())[self.sentence_rows[1:] - 1]
        text = memoryview(concatenated(annotation))
        return [xxh3_64_hexdigest(text[start:end]) for start, end in pairwise([0, *ends.tolist()])]


def read_blocks(source: Source, vocabularies: Vocabularies, defects: Defects) -> Iterator[Block]:
    """Yield a file's blocks in order.

    Args:
        source: The file.
        vocabularies: Gives the codes, and gains any new value.
        defects: Gains what is untidy but can be scored.

    Raises:
        InputError: The file is not CoNLL-U, even after mending. The error names the line.
    """
    # NumPy and Arrow work outside the GIL, so one block is split while the last is being read.
    splitting = _split(source, defects)
    with ThreadPoolExecutor(1) as helper:
        coming = helper.submit(next, splitting, None)
        while split := coming.result():
            coming = helper.submit(next, splitting, None)
            if block := _block(*split, vocabularies, defects):
                yield block


def _split(source: Source, defects: Defects) -> Iterator[tuple[Lines, Array, Array]]:
    """Yield each piece's token lines, with the ids and the bounds of its whole sentences."""
    carried, first_line = b"", 1
    pieces, mender = pieces_of_whole_rows(source), Mender(source, defects)
    piece = next(pieces, None)
    while piece is not None:
        current, piece = piece, next(pieces, None)
        if len(carried) + len(current) > MOST_BYTES or carried.count(b"\n") > MOST_LINES:
            raise InputError(
                f"has a sentence of over {MOST_BYTES >> 20} MiB or {MOST_LINES:,} lines",
                where=f"{source.name}:{first_line}",
                hint="Split it, and remove long runs of blank lines or comments.",
            )
        lines = mender.split(carried, current, first_line, is_last=piece is None)
        ids, bounds = _sentences(lines)
        # The last sentence may go on in the next piece.
        bounds = bounds if piece is None else bounds[:-1]
        carried = lines.data
        if len(bounds) > 1:
            carried = lines.data[lines.ends[bounds[-1] - 1] :]
            first_line = int(lines.numbers[bounds[-1] - 1]) + 1
            yield lines, ids[: bounds[-1]], bounds


def _sentences(lines: Lines) -> tuple[Array, Array]:
    """Return each row's `read_id`, and the rows at which sentences begin and the last ends.

    A sentence begins where the ids restart, since blank lines often get lost.
    """
    if not len(lines.numbers):
        return np.empty((0, 3), int), np.zeros(1, int)
    values, rows = lines.distinct(column.ID, len(lines.numbers))
    ids = np.array([read_id(value) for value in values], np.int32).take(rows, axis=0)
    kind, number = ids[:, 0], ids[:, 1]
    for row in np.flatnonzero(kind == BAD)[:1]:
        hint = "An id is a number, a range such as 1-2, or an empty node such as 1.1."
        raise InputError(f"'{values[rows[row]][:40]}' is no id", where=lines.where(row), hint=hint)
    # A sentence opens with word 1, or with the 0.1 and 1-2 lines just before that word.
    leads = (kind != WORD) & (number == np.where(kind == EMPTY, 0, 1))
    others = np.flatnonzero(~leads)
    after_previous = np.concatenate([[0], others[:-1] + 1])[: len(others)]
    opens = np.zeros(len(kind), bool)
    opens[after_previous[((kind == WORD) & (number == 1))[others]]] = True
    opens[0] = True
    return ids, np.append(np.flatnonzero(opens), len(opens))


def _block(
    lines: Lines, ids: Array, bounds: Array, vocabularies: Vocabularies, defects: Defects
) -> Block | None:
    """Check and encode whole sentences. Return None if they have only white-space tokens."""
    count = len(ids)
    form, lemma = lines.column(column.FORM, count), lines.column(column.LEMMA, count)
    in_forms, in_lemmas = UnicodeScan(form), UnicodeScan(lemma)
    kind = _kinds(lines, ids, segment_of(bounds), bounds)
    white = in_forms.white_rows()
    if len(white := white[kind[white] == WORD]):
        defects.note("white token", lines.numbers[white])
        defects.white_lines += lines.numbers[white].tolist()
        data = without_white_tokens(lines, bounds, white)
        lines = split_lines(lines.name, data, lines.first_line)
        if not len(lines.numbers):
            return None
        return _block(lines, *_sentences(lines), vocabularies, defects)
    defects.note("padded", lines.numbers[in_lemmas.padded_rows()])
    changed = np.concatenate([c.decomposed_rows() for c in (in_forms, in_lemmas)])
    if len(changed):
        defects.note("composed", lines.numbers[np.sort(changed)])
        lines = _composed(lines, np.unique(changed))
        form, lemma = lines.column(column.FORM, count), lines.column(column.LEMMA, count)
    is_token = (kind == WORD) | (kind == RANGE)
    spelt = without_spaces(form) if in_forms.has_spaces else form
    width = np.where(is_token, pc.binary_length(spelt).to_numpy(), 0)
    for row in np.flatnonzero(is_token & (width == 0))[:1]:
        hint = "Write the token as it stands in the text."
        raise InputError("the form is empty or all spaces", where=lines.where(row), hint=hint)
    found = {name: lines.distinct(index, count) for name, index in CODED_COLUMNS.items()}
    defects.inspect(lines, bounds, kind, found)
    coded = {name: getattr(vocabularies, name).encode(*found[name]) for name in CODED_COLUMNS}
    numbers = {"line": lines.numbers[:count], "kind": kind, "width": width}
    return Block(
        lines.data[: lines.ends[count - 1]],
        form,
        lemma,
        coded | {name: narrow(values) for name, values in numbers.items()},
        concatenated(spelt if is_token.all() else spelt.filter(is_token)),
        bounds,
        np.concatenate([[0], lines.ends[bounds[1:] - 1]]),
        lines,
    )


def _composed(lines: Lines, rows: Array) -> Lines:
    """Return the lines with these rows in Unicode's composed form, NFC."""
    parts, done = [], 0
    for start, end in zip(lines.starts[rows].tolist(), lines.ends[rows].tolist(), strict=True):
        line = unicodedata.normalize("NFC", lines.data[start:end].decode())
        parts += [lines.data[done:start], line.encode()]
        done = end
    return split_lines(lines.name, b"".join([*parts, lines.data[done:]]), lines.first_line)


def _kinds(lines: Lines, ids: Array, sentence: Array, bounds: Array) -> Array:
    """Check that the ids are in order, and return the rows' kinds with `INNER` filled in."""
    kind, number, spanned = ids[:, 0].copy(), ids[:, 1], ids[:, 2]
    words = np.flatnonzero(kind == WORD)
    words_before = np.concatenate([[0], np.cumsum(kind == WORD)])
    first_word = words_before[bounds]
    for row in bounds[:-1][np.diff(first_word) == 0][:1]:
        raise InputError("the sentence has no word", where=lines.where(row))
    expected = words_before[:-1] - first_word[sentence] + 1
    for row in np.flatnonzero((kind == WORD) & (number != expected))[:1]:
        message = f"the id is {number[row]} where {expected[row]} should come"
        raise InputError(message, where=lines.where(row), hint="A line is missing or repeated.")
    ranges = np.flatnonzero(kind == RANGE)
    begin = words_before[ranges]
    end = begin + spanned[ranges]
    limit = np.minimum(first_word[sentence[ranges] + 1], np.append(begin, len(words))[1:])
    for row in ranges[end > limit][:1]:
        raise InputError("the multiword token lacks some of its words", where=lines.where(row))
    depth = np.bincount(begin, minlength=len(words) + 1) - np.bincount(
        end, minlength=len(words) + 1
    )
    kind[words[np.cumsum(depth)[:-1] > 0]] = INNER
    return kind
