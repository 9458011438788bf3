"""CoNLL columns: a token a line, with one or more columns of tags."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from runtally.evaluators.rover.formats import tags
from runtally.evaluators.rover.formats.columns import Table, read_table
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.formats.tags import Entity, Repairs
from runtally.evaluators.rover.formats.words import WORD
from runtally.plugin import InputError

# The phrase chunks of CoNLL-2000 and CoNLL-2003, English and German.
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_CHUNKS |= {"NC", "VC", "PC"}
# GermEval 2014 puts each sentence's source and date above it.
_GERMEVAL_COMMENT = re.compile(r'^"?#"?\t.*\t"?\[\d{4}-\d\d-\d\d\]', re.MULTILINE)
# Annotators slip, so this share of a nested column may lie outside the outer entities.
_MOST_MISFITS = 0.1


class Token(NamedTuple):
    """A token, with the number of its line in the file."""

    line: int
    form: str


@dataclass(frozen=True)
class TaggedDocument:
    """A document, with its entities as the numbers of their first and last tokens."""

    sentences: Sequence[Sequence[Token]]
    entities: Sequence[Entity]

    @property
    def tokens(self) -> list[Token]:
        """The tokens of all its sentences."""
        return [token for sentence in self.sentences for token in sentence]


@dataclass(frozen=True)
class Format:
    """What the user said of a file. Columns count from 1, and None leaves it to be recognised."""

    token_column: int | None = None
    tag_column: int | None = None
    scheme: str | None = None
    nested: bool = False


class SeveralTagColumns(InputError):
    """A file has columns of tags that differ, and nothing says which is meant.

    Attributes:
        numbers: Those columns, counted from 1.
    """

    numbers: Sequence[int] = ()


class _TagColumn(NamedTuple):
    """A column that was read. Its entities count the rows of the whole file."""

    number: int
    entities: list[Entity]
    scheme: str
    repairs: Repairs


def read_conll(
    content: str, where: str, given: Format, repairs: Repairs
) -> tuple[list[TaggedDocument], str]:
    """Read a file's documents, and name the scheme that their tags follow.

    Args:
        content: The file's text.
        where: Its name, for errors.
        given: The columns and the scheme, as far as the user named them.
        repairs: Counts what was mended.

    Raises:
        InputError: A line has no tag, or it is not clear which columns are meant.
    """
    table = read_table(content, where, given.token_column, given.tag_column, repairs)
    columns = [_read_column(table, (given.tag_column or table.width) - 1, given.scheme, where)]
    if not given.tag_column:
        others = _other_entity_columns(table)
        columns[:0] = [_read_column(table, at, given.scheme, where) for at in others]
    if len({tuple(column.entities) for column in columns}) == 1:
        columns = columns[-1:]
    elif not given.nested and not _is_germeval(content, columns):
        *firsts, last = (str(column.number) for column in columns)
        error = SeveralTagColumns(
            f"has tags in columns {', '.join(firsts)} and {last}, which may be gold and prediction",
            where=where,
            hint="Choose one with --column N, or add --nested to read them all as one annotation.",
        )
        error.numbers = [column.number for column in columns]
        raise error
    for column in columns:
        repairs.update(column.repairs)
    entities = sorted({entity for column in columns for entity in column.entities})
    fullest = max(columns, key=lambda column: len(column.entities))
    if not (documents := _documents(table, entities, repairs)):
        raise InputError("holds no token", where=where)
    return documents, fullest.scheme


def write_conll(
    text: str, spans: Sequence[Span], scheme: str, by_words: bool, repairs: Repairs
) -> str:
    """Write a document as a token and a tag on each line, with a blank line between sentences.

    Tags cannot nest or leave gaps, so of spans that overlap the first and longest is kept.

    Args:
        text: The document.
        spans: Its entities.
        scheme: BIO, IOB1, BIOES or IO.
        by_words: Split tokens at punctuation too, and not only at white space.
        repairs: Counts what had to be changed or dropped.
    """
    pieces: list[tuple[int, int, str]] = []
    repairs["discontinuous entities split"] += sum(bool(span.fragments) for span in spans)
    for start, end, label in sorted(
        ((*piece, span.label) for span in spans for piece in span.ranges),
        key=lambda piece: (piece[0], -piece[1]),
    ):
        words = text[start:end]
        if not words.strip("\ufeff").strip():
            repairs["entities of white space dropped"] += 1
        elif pieces and start < pieces[-1][1]:
            repairs["nested or overlapping entities dropped"] += 1
        else:
            repairs["entities trimmed of white space"] += words != words.strip()
            pieces.append((start, end, label))
    cuts = {bound for start, end, _ in pieces for bound in (start, end)}
    tokens: list[tuple[int, int]] = []
    for word in (WORD if by_words else re.compile(r"[^\s\ufeff]+")).finditer(text):
        inside = [offset for offset in range(word.start() + 1, word.end()) if offset in cuts]
        repairs["tokens split at an entity's bound"] += bool(inside)
        tokens += pairwise([word.start(), *inside, word.end()])
    lines, upcoming = [], iter(pieces)
    piece, previous = next(upcoming, None), None
    for index, (start, end) in enumerate(tokens):
        while piece and piece[1] <= start:
            piece = next(upcoming, None)
        entity = piece if piece and piece[0] <= start else None
        # An entity that crosses a line break keeps its sentence open.
        if (
            index
            and "\n" in text[tokens[index - 1][1] : start]
            and not (entity and entity is previous)
        ):
            lines.append("")
            previous = None
        tag = "O"
        if entity:
            last = index + 1 == len(tokens) or tokens[index + 1][0] >= entity[1]
            touches = previous is not None and previous[2] == entity[2]
            first = entity is not previous
            repairs["touching entities merged"] += scheme == "IO" and first and touches
            tag = tags.write_tag(entity[2], scheme, first=first, last=last, touches=touches)
        lines.append(f"{text[start:end]}\t{tag}")
        previous = entity
    return "".join(f"{line}\n" for line in lines)


def _read_column(table: Table, at: int, scheme: str | None, where: str) -> _TagColumn:
    """Find the entities that the tags in column `at`, counted from 0, mark."""
    cells = table.column(at)
    notation = tags.notation_of(cells, scheme)
    read = {cell: tags.read_cell(cell, notation) for cell in set(cells)}
    sentences: dict[int, list[list[tags.Tag]]] = {}
    for row, cell in zip(table.rows, cells, strict=True):
        if at == table.token_at or not (found := read[cell]):
            raise InputError(
                f"{row.text[:60]!r} has no tag in column {at + 1}",
                where=f"{where}:{row.line}",
                hint="A line is a token, then a tag such as O or B-PER. --column says which is the"
                " tag, and --scheme IO reads each tag but O as a plain label.",
            )
        sentences.setdefault(row.sentence, []).append(found)
    layers = [
        [
            [stack[depth] if depth < len(stack) else tags.OUTSIDE for stack in sentence]
            for sentence in sentences.values()
        ]
        for depth in range(max(len(stack or ()) for stack in read.values()))
    ]
    scheme = "IO" if notation is tags.plain else scheme or tags.guess_scheme(layers[0])
    repairs: Repairs = Counter()
    entities = [entity for layer in layers for entity in tags.find_entities(layer, scheme, repairs)]
    return _TagColumn(at + 1, entities, scheme, repairs)


def _other_entity_columns(table: Table) -> list[int]:
    """Find the columns before the last that mark entities too, not chunks or word bounds."""
    last = table.column(table.width - 1)
    has_labelled_tags = any(tags.prefixed(cell) or tags.suffixed(cell) for cell in set(last))
    found = []
    for at in range(table.token_at + 1, table.width - 1):
        cells = table.column(at)
        notation = tags.notation_of(cells)
        if notation in (tags.plain, tags.bare) and (has_labelled_tags or "O" not in cells):
            continue
        labels = [tag.label for cell in cells if cell != "O" and (tag := notation(cell))]
        mostly_tags = 2 * (len(labels) + cells.count("O")) > len(cells)
        if mostly_tags and 2 * sum(label in _CHUNKS for label in labels) < len(labels):
            found.append(at)
    return found


def _is_germeval(content: str, columns: Sequence[_TagColumn]) -> bool:
    """True if a file has GermEval's comments and two columns, the second nested in the first.

    The tags alone never prove nesting: a system that finds only `Kiel` in `Hafenbahn Kiel`, or
    that has other names for the labels, also stays inside the gold's entities.
    """
    if len(columns) != 2 or not _GERMEVAL_COMMENT.search(content):
        return False
    outer, inner = columns
    around = {row: entity for entity in outer.entities for row in range(entity[0], entity[1] + 1)}
    misfits = sum(
        (holder := around.get(entity[0])) is None or holder == entity or holder[1] < entity[1]
        for entity in inner.entities
    )
    return misfits <= _MOST_MISFITS * len(inner.entities)


def _documents(table: Table, entities: Sequence[Entity], repairs: Repairs) -> list[TaggedDocument]:
    """Share the rows and entities out among the documents, without the rows that have no token."""
    tokens = [
        Token(row.line, form)
        for row, form in zip(table.rows, table.column(table.token_at), strict=True)
    ]
    rows_of: dict[int, list[int]] = {}
    numbers = {}
    for index, (row, token) in enumerate(zip(table.rows, tokens, strict=True)):
        if token.form.strip():
            numbers[index] = len(rows_of.setdefault(row.document, []))
            rows_of[row.document].append(index)
    repairs["tags without a token skipped"] += len(tokens) - len(numbers)
    entities_of: dict[int, list[Entity]] = {document: [] for document in rows_of}
    for first, last, label in entities:
        if held := [numbers[index] for index in range(first, last + 1) if index in numbers]:
            # BRAT ends a label at the first space.
            name = "_".join(label.split())
            repairs["spaces in a label replaced by _"] += name != label
            entities_of[table.rows[first].document].append((held[0], held[-1], name))
    return [
        TaggedDocument(
            [
                [tokens[index] for index in sentence]
                for _, sentence in groupby(indexes, lambda index: table.rows[index].sentence)
            ],
            entities_of[document],
        )
        for document, indexes in rows_of.items()
    ]
