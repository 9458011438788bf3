"""Finds the token lines of CoNLL-U text, and their ten columns."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from runtally.evaluators.ud.reading.columns import Array, Texts, distinct, slice_texts
from runtally.evaluators.ud.reading.sources import Source
from runtally.plugin import InputError

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)

# No sentence comes near this, and offsets into a block are 32-bit.
MOST_BYTES = 64 << 20
_TAB, _LINE_FEED, _SPACE, _HASH = b"\t\n #"
_FIRST_BYTES = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)
_AS_UTF8 = "Save the file as UTF-8."


class WrongColumns(InputError):
    """A token line does not have ten tab-separated columns."""


@dataclass(frozen=True)
class Lines:
    """The token lines of a piece of a file. Comments and blank lines have no row.

    Attributes:
        name: The file's name, for messages.
        data: The piece.
        first_line: The number, in the file, of the piece's first line.
        numbers: Each row's line number in the file.
        starts: The offset in `data` at which each row begins.
        ends: The offset just after each row's line feed.
        blanks: How many blank lines of the piece come before each row.
        separators: The offset of every tab and line feed.
        first_separator: The index in `separators` of each row's first tab.
    """

    name: str
    data: bytes
    first_line: int
    numbers: Array
    starts: Array
    ends: Array
    blanks: Array
    separators: Array
    first_separator: Array

    def column(self, index: int, count: int) -> Texts:
        """Return one column, such as `FORM`, of the first `count` rows."""
        return slice_texts(self.data, *self._span(index, count))

    def annotation(self, count: int) -> Texts:
        """Return the first `count` rows without MISC, which no metric reads."""
        return slice_texts(
            self.data, self.starts[:count], self.separators[self.first_separator[:count] + DEPS]
        )

    def distinct(self, index: int, count: int) -> tuple[list[str], Array]:
        """Return a column's distinct values in the first `count` rows, and each row's index."""
        starts, ends = self._span(index, count)
        lengths = ends - starts
        if lengths.max() >= len(_FIRST_BYTES) or starts[-1] + 8 > len(self.data):
            return distinct(slice_texts(self.data, starts, ends))
        # A short value fits in an integer, which is much quicker to compare than text.
        at_every_byte = np.ndarray(len(self.data) - 7, "<u8", self.data, strides=(1,))
        packed, rows = distinct(pa.array(at_every_byte[starts] & _FIRST_BYTES[lengths]))
        return [number.to_bytes(8, "little").rstrip(b"\0").decode() for number in packed], rows

    def _span(self, index: int, count: int) -> tuple[Array, Array]:
        """Return the offsets at which a column begins and ends in each row."""
        at = self.first_separator[:count] + index
        return (self.separators[at - 1] + 1 if index else self.starts[:count]), self.separators[at]

    def where(self, row: int) -> str:
        """Return `FILE:LINE` for a row, for messages."""
        return f"{self.name}:{self.numbers[row]}"


def pieces_of_whole_lines(source: Source) -> Iterator[bytes]:
    """Yield pieces that end with a line feed, without byte-order marks or carriage returns.

    Raises:
        InputError: The file cannot be read, is UTF-16, or has an overlong line.
    """
    rest = b""
    for number, piece in enumerate(source.pieces()):
        if not number and piece.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError("is UTF-16", where=f"{source.name}:1", hint=_AS_UTF8)
        end = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
        if end:
            yield _normalise_line_ends(b"".join([rest, memoryview(piece)[:end]]))
        rest = piece[end:] if end else rest + piece
        if len(rest) > MOST_BYTES:
            message = f"has a line of over {MOST_BYTES >> 20} MiB"
            raise InputError(message, where=source.name, hint="Check that it is CoNLL-U.")
    if rest:
        yield _normalise_line_ends(rest + b"\n")


def split_lines(name: str, data: bytes, first_line: int) -> Lines:
    """Find the token lines of `data`, a piece of the file `name` that begins at `first_line`.

    Raises:
        WrongColumns: A token line does not have ten columns.
        InputError: The piece is not UTF-8 text.
    """
    require_utf8(name, data, first_line)
    codes = np.frombuffer(data, np.uint8)
    separators = np.flatnonzero(codes <= _LINE_FEED)
    kinds = codes[separators]
    if kinds.min() < _TAB:
        if (at := data.find(b"\0")) >= 0:
            where = f"{name}:{first_line + data.count(_LINE_FEED, 0, at)}"
            raise InputError("holds NUL bytes: it is binary or UTF-16", where=where, hint=_AS_UTF8)
        separators, kinds = separators[kinds >= _TAB], kinds[kinds >= _TAB]
    last_separator = np.flatnonzero(kinds == _LINE_FEED)
    tabs = np.diff(last_separator, prepend=-1) - 1
    ends = separators[last_separator]
    starts = np.concatenate([[0], ends[:-1] + 1])
    openers = codes[starts]
    blank = openers == _LINE_FEED
    is_token = ~blank & (openers != _HASH)
    for line in np.flatnonzero(is_token & ((tabs != MISC) | (openers <= _SPACE))).tolist():
        text = data[starts[line] : ends[line]].decode()
        blank[line] = not text.strip()
        is_token[line] = text.strip()[:1] not in ("", "#")
        columns = text.split("\t")
        if is_token[line] and (len(columns) <= MISC or "".join(columns[MISC + 1 :]).strip()):
            raise WrongColumns("does not have 10 columns", where=f"{name}:{first_line + line}")
    rows = np.flatnonzero(is_token)
    return Lines(
        name,
        data,
        first_line,
        rows + first_line,
        starts[rows],
        ends[rows] + 1,
        np.cumsum(blank)[rows],
        separators,
        (last_separator - tabs)[rows],
    )


def _normalise_line_ends(data: bytes) -> bytes:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Files joined with cat have a mark at the start of each.
    if b"\xef" in data:
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    return data


def require_utf8(name: str, data: bytes, first_line: int) -> None:
    """Raise an `InputError` that names the line, unless `data` is valid UTF-8."""
    try:
        offsets = pa.py_buffer(np.array([0, len(data)], np.int32))
        pa.Array.from_buffers(pa.string(), 1, [None, offsets, pa.py_buffer(data)]).validate(
            full=True
        )
    except pa.ArrowInvalid:
        try:
            data.decode()
        except UnicodeDecodeError as error:
            where = f"{name}:{first_line + data.count(_LINE_FEED, 0, error.start)}"
            message = f"is not valid UTF-8 (byte 0x{data[error.start]:02x})"
            raise InputError(message, where=where, hint=_AS_UTF8) from error
        raise
