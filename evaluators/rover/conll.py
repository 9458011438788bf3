"""CoNLL columns: a token a line, tagged in IOB1, BIO or BIOES."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from runtally.evaluators.rover.spans import Span
from runtally.evaluators.rover.words import WORD
from runtally.records.errors import InputError

DOCUMENT_START = "-DOCSTART-"

_TAG = re.compile(r"O|([BIESLU])[-_](.+)")
# BILOU is BIOES by other names.
_SAME_PREFIX = {"L": "E", "U": "S"}

Repairs = Counter[str]


class Token(NamedTuple):
    line: int
    form: str
    prefix: str
    label: str


Sentence = list[Token]
_OUTSIDE = Token(0, "", "O", "")


@dataclass(frozen=True)
class Tagged:
    """Entities as the numbers of their first and last tokens in one document."""

    sentences: Sequence[Sentence]
    entities: Sequence[tuple[int, int, str]]

    @property
    def tokens(self) -> list[Token]:
        return [token for sentence in self.sentences for token in sentence]


def read_conll(
    content: str,
    where: str,
    columns: tuple[int | None, int | None],
    scheme: str | None,
    repairs: Repairs,
) -> tuple[list[Tagged], str]:
    """The documents, and the scheme that they follow. `columns` are the token's and the tag's."""
    lines = content.split("\n")
    rows = [
        [field.strip(" ") for field in re.split(r"\t+" if "\t" in line else " +", line)]
        if line
        else []
        for line in (line.strip(" \t") for line in lines)
    ]
    plain = [row for row in rows if row and not row[0].startswith(("#", DOCUMENT_START))]
    widths = {len(row) for row in plain}
    # Some formats put the token's number first.
    numbered = bool(plain) and all(len(row) > 2 and row[0].isdecimal() for row in plain)
    form_at = (columns[0] or 1 + numbered) - 1
    documents: list[list[Sentence]] = [[[]]]
    for number, (line, fields) in enumerate(zip(lines, rows, strict=True), 1):
        tag = _tag(fields, columns[1]) if len(fields) > form_at else None
        if not line.strip():
            documents[-1].append([])
        elif fields[0] == DOCUMENT_START:
            documents.append([[]])
        elif line.startswith("#") and (not tag or len(fields) not in widths):
            continue
        elif tag:
            prefix = _SAME_PREFIX.get(tag[1], tag[1] or "O")
            documents[-1][-1].append(Token(number, fields[form_at], prefix, tag[2] or ""))
        else:
            hint = (
                "A line is a token, then a tag such as O or B-PER; --column says which is the tag."
            )
            raise InputError(f"{line[:60]!r} has no tag", where=f"{where}:{number}", hint=hint)
    kept = [found for document in documents if (found := list(filter(None, document)))]
    if not kept:
        raise InputError("holds no token", where=where)
    scheme = scheme or _guess([sentence for document in kept for sentence in document])
    return [Tagged(document, _entities(document, scheme, repairs)) for document in kept], scheme


def write_conll(
    text: str, spans: Sequence[Span], scheme: str, by_words: bool, repairs: Repairs
) -> str:
    """Tags cannot nest or leave gaps, so of spans that overlap the first and longest is kept."""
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
            tag = f"{_prefix(scheme, entity is not previous, last, touches)}-{entity[2]}"
        lines.append(f"{text[start:end]}\t{tag}")
        previous = entity
    return "".join(f"{line}\n" for line in lines)


def _tag(fields: Sequence[str], column: int | None) -> re.Match[str] | None:
    if len(fields) < max(column or 0, 2):
        return None
    return _TAG.fullmatch(fields[column - 1 if column else -1])


def _guess(sentences: Sequence[Sentence]) -> str:
    if any(token.prefix in "ES" for sentence in sentences for token in sentence):
        return "BIOES"
    openings = Counter(
        token.prefix
        for sentence in sentences
        for before, token in pairwise([_OUTSIDE, *sentence])
        if token.label and before.label != token.label
    )
    return "IOB1" if openings["I"] > openings["B"] else "BIO"


def _entities(
    sentences: Sequence[Sentence], scheme: str, repairs: Repairs
) -> list[tuple[int, int, str]]:
    """As conlleval reads tags: one that continues nothing begins an entity."""
    entities: list[tuple[int, int, str]] = []
    number = 0
    for sentence in sentences:
        before = _OUTSIDE
        for token in (*sentence, _OUTSIDE):
            is_open = before.prefix in "BI"
            if token.prefix in "IE" and is_open and before.label == token.label:
                entities[-1] = entities[-1][0], number, token.label
            else:
                repairs["entities without an E- tag ended"] += is_open and scheme == "BIOES"
                if token.label:
                    stray = token.prefix in "IE" and scheme != "IOB1"
                    repairs["stray I- or E- tags made to begin an entity"] += stray
                    entities.append((number, number, token.label))
            number += token is not _OUTSIDE
            before = token
    return entities


def _prefix(scheme: str, first: bool, last: bool, touches: bool) -> str:
    if scheme == "BIOES" and last:
        return "S" if first else "E"
    return "B" if first and (touches or scheme != "IOB1") else "I"
