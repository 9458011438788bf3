"""Splitting the lines of a CoNLL file into rows that all have the same columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from runtally.evaluators.rover.formats.tags import Repairs, is_tag, prefixed
from runtally.plugin import InputError

DOCUMENT_START = "-DOCSTART-"

_ROWS_THAT_PROVE_A_WIDTH = 20
_LEAST_NUMBERS = 0.7
_QUOTED = re.compile(r'".*"')
# A spreadsheet may have turned 2 into 2E+00, or into an error such as #NUM!.
_NUMBER = re.compile(r"\d+([-.,]\d+)?([Ee][-+]?\d+)?")
_SPREADSHEET_ERROR = re.compile(r"#([A-Z][A-Z/0_]*[!?]|N/A|#{2,})")
_TOKEN_HEADING = re.compile(r"(token|word|form|text)s?", re.IGNORECASE)
_TAG_HEADING = re.compile(
    r".*(tag|label)s?|(ner?|bio|iob2?|entity|gold|pred)([-_].*)?", re.IGNORECASE
)


class Row(NamedTuple):
    """A token's line. Rows with the same `sentence` or `document` number belong together."""

    line: int
    text: str
    cells: list[str]
    sentence: int
    document: int


@dataclass(frozen=True)
class Table:
    """The rows of a file. Columns are counted from 0."""

    rows: Sequence[Row]
    width: int
    token_at: int

    def column(self, at: int) -> list[str]:
        """Return a column's cells, with an empty one where a row is too short."""
        return [row.cells[at] if at < len(row.cells) else "" for row in self.rows]


def read_table(
    content: str, where: str, token_column: int | None, tag_column: int | None, repairs: Repairs
) -> Table:
    """Split a file into rows, without its comments and header.

    Args:
        content: The file's text.
        where: Its name, for errors.
        token_column: The tokens' column, counted from 1, if the user named it.
        tag_column: Likewise the tags' column.
        repairs: Counts what was mended.

    Raises:
        InputError: There is no token, or a line has extra columns that nothing explains.
    """
    rows = _split(content)
    if rows and _is_header(rows[0].cells):
        repairs["header lines skipped"] += 1
        del rows[0]
    # A line that begins with # may be a comment or a hashtag, so the others set the layout.
    sure = [row for row in rows if not row.cells[0].startswith("#")]
    sure = sure or [row for row in rows if is_tag(row.cells[-1])]
    if not sure:
        raise InputError("holds no token", where=where)
    # A line that ends in a tag has not been widened by a label with a space in it.
    widths = Counter(len(row.cells) for row in sure if row.cells[1:] and is_tag(row.cells[-1]))
    widths = widths or Counter(len(row.cells) for row in sure)
    width = max(sorted(widths), key=lambda cells: (cells > 1, widths[cells]))
    # Some formats put numbers first: the sentence's, the token's, or its offsets.
    regular = [row.cells for row in sure if len(row.cells) == width]
    numbers = 0
    while numbers < width - 2 and _are_numbers([cells[numbers] for cells in regular]):
        numbers += 1
    layout = _Layout(
        regular,
        width,
        (token_column or 1 + numbers) - 1,
        (tag_column or width) - 1,
        tag_column is not None,
    )
    if layout.token_at >= width:
        hint = "Check --token-column."
        raise InputError(f"has no column {token_column}", where=where, hint=hint)
    kept = [
        row if len(row.cells) == width else row._replace(cells=layout.mend(row, where, repairs))
        for row in rows
        if not row.cells[0].startswith("#")
        or ((not numbers or _SPREADSHEET_ERROR.fullmatch(row.cells[0])) and layout.is_token(row))
    ]
    table = Table(kept, width, layout.token_at)
    forms = set(table.column(table.token_at))
    if (
        token_column is None
        and "O" in forms
        and all(map(is_tag, forms))
        and any(map(prefixed, forms))
    ):
        hint = (
            "Say which column has the tokens with --token-column N, and the tags with --column N."
        )
        raise InputError("has tags where the tokens should be", where=where, hint=hint)
    return table


def _are_numbers(cells: Sequence[str]) -> bool:
    """Tell whether most cells are numbers, so that a damaged one does not hide the column."""
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > _LEAST_NUMBERS * len(cells)


def _split(content: str) -> list[Row]:
    """Split each line into cells, at tabs if it has any and otherwise at spaces."""
    rows = []
    sentence = document = 0
    for number, line in enumerate(content.split("\n"), 1):
        if not line.strip():
            sentence += 1
        elif line.split(maxsplit=1)[0] == DOCUMENT_START:
            sentence, document = sentence + 1, document + 1
        else:
            inner = line.strip(" \t")
            cells = [cell.strip(" ") for cell in re.split(r"\t+" if "\t" in inner else " +", inner)]
            rows.append(Row(number, line, cells, sentence, document))
    # R and spreadsheets can quote every cell.
    if all(_QUOTED.fullmatch(cell) for row in rows for cell in row.cells):
        return [row._replace(cells=[c[1:-1].replace('""', '"') for c in row.cells]) for row in rows]
    # A tagger may add its column with a tab to columns that are separated by spaces.
    firsts = [row.cells[0].split(" ") for row in rows if not row.text.startswith("#")]
    if len(firsts) > 1 and all(
        words[1:] and (is_tag(words[-1]) or words[-1] == words[-1].upper()) for words in firsts
    ):
        return [row._replace(cells=re.split(r"[ \t]+", row.text.strip(" \t"))) for row in rows]
    return rows


def _is_header(cells: Sequence[str]) -> bool:
    return (
        any(map(_TOKEN_HEADING.fullmatch, cells))
        and any(map(_TAG_HEADING.fullmatch, cells))
        and not any(map(is_tag, cells))
    )


@dataclass(frozen=True)
class _Layout:
    """What the lines of the usual width look like, by which the other lines are judged."""

    regular: Sequence[Sequence[str]]
    width: int
    token_at: int
    tag_at: int
    tag_column_named: bool

    @cached_property
    def seen(self) -> list[set[str]]:
        """The values that occur in each column."""
        return [set(column) for column in zip(*self.regular, strict=True)]

    def is_token(self, row: Row) -> bool:
        """Tell a token that begins with # from a comment."""
        cells = row.cells
        if len(cells) != self.width:
            is_hashtag = cells[0] != "#" and "=" not in row.text
            return is_hashtag and len(cells) > 1 and is_tag(cells[-1])
        if self.tag_at >= self.width:
            return False
        tag, seen = cells[self.tag_at], self.seen[self.tag_at]
        if is_tag(tag) or tag in seen:
            return True
        # Among plain labels, a hashtag may be the only token with its label.
        has_positions = any(map(is_tag, seen - {"O"}))
        return not has_positions and cells[0] != "#" and ("\t" in row.text or tag.isupper())

    def mend(self, row: Row, where: str, repairs: Repairs) -> list[str]:
        """Put each cell of a row that has too few or too many in its proper column."""
        cells, after = row.cells, self.token_at + 1
        extra = len(cells) - self.width
        if extra < 0:
            return self._padded(row, where)
        label = cells[self.width - 1 :]
        if (
            self.tag_at == self.width - 1
            and " ".join(label) in row.text
            and _is_spaced_label(label)
        ):
            return [*cells[: self.width - 1], " ".join(label)]
        words, rest = cells[self.token_at : after + extra], cells[after + extra :]
        if " ".join(words) in row.text and self._is_spaced_token(words, rest):
            repairs["tokens with a space kept whole"] += 1
            return [*cells[: self.token_at], " ".join(words), *rest]
        if self.tag_column_named and ("\t" in row.text or prefixed(cells[-1]) is None):
            return cells
        raise self._uneven(row, where)

    def _uneven(self, row: Row, where: str) -> InputError:
        """Make the error for a row whose width nothing explains."""
        return InputError(
            f"{row.text[:60]!r} has {len(row.cells)} columns where other lines have {self.width}",
            where=f"{where}:{row.line}",
            hint="Separate the columns with tabs, so that a token can hold a space. If the extra"
            " columns come after the tag, --column N says which is the tag.",
        )

    def _padded(self, row: Row, where: str) -> list[str]:
        """Add empty cells to a short row, where the missing ones belong."""
        cells, after = row.cells, self.token_at + 1
        # With tabs, the empty cells show which columns are missing.
        by_tabs = [cell.strip(" ") for cell in row.text.split("\t")]
        if len(by_tabs) == self.width:
            return by_tabs
        if self.token_at == 0 and row.text[0] in " \t" and len(cells) == self.width - 1:
            return ["", *cells]
        gap = [""] * (self.width - len(cells))
        if self.tag_column_named or len(cells) <= after:
            return [*cells, *gap]
        # In a short file, this line may be the right one, and the others' tokens have spaces.
        if "\t" not in row.text and len(self.regular) < _ROWS_THAT_PROVE_A_WIDTH:
            raise self._uneven(row, where)
        return [*cells[:after], *gap, *cells[after:]]

    def _is_spaced_token(self, words: Sequence[str], rest: Sequence[str]) -> bool:
        """True if `rest` looks like the columns after the token, and none of `words` does."""
        later = self.seen[self.token_at + 1 :]
        for word in words[1:]:
            tag = prefixed(word)
            if tag and tag.label[0].isalpha():
                return False
            if word != "O" and any(word in values for values in later):
                return False
        # An unseen value in capitals is a part of speech or a label. A lemma would not be.
        return all(
            cell in values or is_tag(cell) or cell.isupper()
            for cell, values in zip(rest, later, strict=True)
        )


def _is_spaced_label(words: Sequence[str]) -> bool:
    """True of `B-Given name`, but not of a tag that is followed by a score or another tag."""
    return bool(prefixed(words[0])) and all(w[0].isalpha() and not is_tag(w) for w in words[1:])
