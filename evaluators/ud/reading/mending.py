"""Turning rows that are not ten tab-separated columns into rows that are.

This is the slow path, a line at a time: a piece of a file comes here only if it has such a row, or
names other columns in a CoNLL-U Plus header. Every line keeps its number, for later messages.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from runtally.evaluators.ud.reading.defects import Defects
from runtally.evaluators.ud.reading.fields import BAD, read_id
from runtally.evaluators.ud.reading.lines import (
    MOST_BYTES,
    Lines,
    WrongColumns,
    pieces_of_whole_lines,
    require_utf8,
    split_lines,
)
from runtally.evaluators.ud.reading.sources import Source
from runtally.plugin import InputError

STANDARD = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")

_OLDER_NAMES = {"UPOSTAG": "UPOS", "XPOSTAG": "XPOS"}
_STANDARD_HEADER = f"global.columns = {' '.join(STANDARD)}\n".encode()
_HEADER = re.compile(r"\s*#\s*global\.columns\s*=(.*)")
# A row whose form and lemma are white space has, up to some point, nothing but an id.
_ONLY_AN_ID = re.compile(r"^[0-9]+\t\s*\Z", re.MULTILINE)
_LONGEST_WHITE_TOKEN = 4096
# A row with more fields than this is not searched for its columns.
_MOST_FIELDS = 200
_TAG = re.compile(r"[A-Z]+|_")
_HEAD_DEPREL_DEPS = re.compile(r"(?:[0-9]+|_) (?![0-9]+ )\S+ (?:_|[0-9.]+:\S+)")


def pieces_of_whole_rows(source: Source) -> Iterator[bytes]:
    """Yield pieces of whole lines, none of which ends inside a token that is a line break."""
    held = b""
    for piece in pieces_of_whole_lines(source):
        piece, held = held + piece, b""
        tail = piece[-_LONGEST_WHITE_TOKEN:].decode(errors="replace")
        if unfinished := _ONLY_AN_ID.search(tail):
            held = unfinished[0].encode()
            piece = piece[: -len(held)]
        if piece:
            yield piece
    if held:
        yield held


class Mender:
    """Splits the pieces of one file, in order, and remembers which columns the file has named."""

    def __init__(self, source: Source, defects: Defects) -> None:
        self._source, self._defects = source, defects
        self._names: tuple[str, ...] = STANDARD
        self._places: list[int | None] = []
        # The line of a `global.columns` comment that no row has followed yet.
        self._header_line: int | None = None

    def split(self, carried: bytes, piece: bytes, first_line: int, *, is_last: bool) -> Lines:
        """Find the token lines of the next piece, mending it first if it needs that.

        Args:
            carried: The unfinished sentence from the previous piece, which is mended already.
            piece: The text that follows it.
            first_line: The line number at which `carried` begins.
            is_last: Whether the file ends with this piece.

        Raises:
            InputError: A row cannot be mended, or could be in several ways.
        """
        name = self._source.name
        if self._source.is_mended:
            return split_lines(name, carried + piece, first_line)
        # Many UD treebanks name the standard columns, which need no mending.
        headers = piece.count(b"global.columns")
        if self._names == STANDARD and (not headers or headers == piece.count(_STANDARD_HEADER)):
            try:
                return split_lines(name, carried + piece, first_line)
            except WrongColumns:
                pass
        start = first_line + carried.count(b"\n")
        require_utf8(name, piece, start)
        mended = "\n".join(self._mend(piece.decode().split("\n"), start, is_last)).encode()
        if len(mended) > MOST_BYTES:
            raise InputError("has too long a sentence", where=f"{name}:{start}", hint="Split it.")
        return split_lines(name, carried + mended, first_line)

    def _mend(self, lines: list[str], start: int, is_last: bool) -> Iterator[str]:
        """Yield one line for each of `lines`, with every row in the ten standard columns."""
        spaced: list[int] = []
        index = 0
        while index < len(lines):
            line, number = lines[index], start + index
            index += 1
            if line.lstrip()[:1] in ("", "#"):
                if header := _HEADER.match(line):
                    self._names, self._header_line = _column_names(header[1]), number
                yield line
                continue
            cells, continued = line.split("\t"), 0
            if self._header_line:
                self._adopt_header(self._header_line, len(cells))
            width = len(self._names)
            if len(cells) < width or "".join(cells[width:]).strip():
                if white := _white_token(lines, index - 1, self._names):
                    cells, continued = white
                elif len(splits := _possible_splits(line, self._names)) == 1:
                    cells = splits[0]
                    spaced.append(number)
                else:
                    ends_file = is_last and index == len(lines) - 1
                    raise self._refusal(line, number, bool(splits), ends_file)
            if self._names != STANDARD:
                cells = ["_" if place is None else cells[place] for place in self._places]
            yield "\t".join(cells)
            yield from "#" * continued
            index += continued
        self._defects.note("spaces for tabs", np.array(spaced))

    def _adopt_header(self, line: int, cells_in_first_row: int) -> None:
        """Start reading rows by the columns that the latest `global.columns` line names."""
        self._header_line = None
        # A parser copies its input's comments, this one too, above its own ten columns.
        if cells_in_first_row == len(STANDARD) != len(self._names):
            self._names = STANDARD
        names, where = self._names, f"{self._source.name}:{line}"
        for name in STANDARD:
            if names.count(name) > 1:
                raise InputError(f"global.columns names {name} twice", where=where)
            if name in ("ID", "FORM") and name not in names:
                hint = "Words are matched by their ids and forms, so add that column."
                raise InputError(f"global.columns has no {name}", where=where, hint=hint)
        self._places = [names.index(name) if name in names else None for name in STANDARD]
        # No metric reads MISC, and most files leave DEPS empty anyway.
        if absent := [name for name in STANDARD[:-2] if name not in names]:
            self._defects.remark(f"global.columns has no {', '.join(absent)}, read as _")

    def _refusal(self, line: str, number: int, is_ambiguous: bool, ends_file: bool) -> InputError:
        """Make the error for a row that cannot be mended, with its likeliest cause."""
        where, found, wanted = f"{self._source.name}:{number}", line.count("\t") + 1, self._names
        if is_ambiguous:
            return InputError(
                f"a space may end a column or be part of the form or lemma: {line[:80]!r}",
                where=where,
                hint="Separate this row's columns with tabs.",
            )
        if found > len(wanted):
            hint = "Remove the extra tab, or name every column in a '# global.columns =' line."
        elif found == 1:
            hint = "Separate columns with tabs, not spaces, and begin comments with #."
        elif ends_file:
            hint = "It is the last line, so the file may have been cut short."
        elif " " in line.strip():
            hint = "If a space stands for a tab, write the tab; write _ in an empty column."
        else:
            hint = "Write _ in an empty column."
        named = "" if wanted == STANDARD else " that global.columns names"
        message = f"has {found} columns instead of {len(wanted)}{named}: {line[:80]!r}"
        return InputError(message, where=where, hint=hint)


def _column_names(listed: str) -> tuple[str, ...]:
    return tuple(_OLDER_NAMES.get(name, name) for name in listed.upper().replace(",", " ").split())


def _white_token(
    lines: list[str], first: int, names: tuple[str, ...]
) -> tuple[list[str], int] | None:
    """Read a row whose form is line breaks or tabs, as spaCy makes of those in a text.

    Returns:
        Its cells, with one space for the form, and how many more lines it takes up. None if the
        row at `first` is no such row.
    """
    if names[:3] != STANDARD[:3]:
        return None
    last = first
    if _ONLY_AN_ID.match(lines[first]):
        last = next((at for at in range(first + 1, len(lines)) if lines[at].strip()), first)
    cells = "\n".join(lines[first : last + 1]).rstrip().split("\t")
    lemma = len(cells) - len(names) + 2
    if lemma < 2 or not "\t".join(cells[1:lemma]).isspace():
        return None
    return [cells[0], " ", "_", *cells[lemma + 1 :]], last - first


def _possible_splits(line: str, names: tuple[str, ...]) -> list[list[str]]:
    """Every way to read a row in which spaces stand for some or all of the tabs.

    A tab or a run of spaces always ends a column. One space may also lie inside a form, a lemma or
    MISC, so a reading counts only if the columns after the lemma look as they should.
    """
    parts = re.split(r"([ \t]+)", line.strip(" \t"))
    fields, gaps = parts[::2], parts[1::2]
    if len(fields) > _MOST_FIELDS or any(gap.count("\t") > 1 for gap in gaps):
        return []
    if names != STANDARD:
        has_only_spaces = "\t" not in line and len({gap == " " for gap in gaps}) == 1
        return [fields] if has_only_spaces and len(fields) == len(names) else []
    if read_id(fields[0])[0] == BAD:
        return []
    sure_starts = {number for number, gap in enumerate(gaps, 1) if gap != " "}
    splits = []
    for upos in range(3, len(fields) - 6):
        is_tag = upos in sure_starts or _TAG.fullmatch(fields[upos])
        if is_tag and _HEAD_DEPREL_DEPS.fullmatch(" ".join(fields[upos + 3 : upos + 6])):
            for lemma in range(2, upos):
                starts = [0, 1, lemma, *range(upos, upos + 7)]
                if sure_starts.issubset(starts):
                    bounds = pairwise([*starts, len(fields)])
                    splits.append([" ".join(fields[a:b]) for a, b in bounds])
    return splits
