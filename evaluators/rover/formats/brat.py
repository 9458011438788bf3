"""Reading BRAT as people write it, and writing it as BRAT reads it."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress
from operator import not_

import numpy as np

from runtally.evaluators.rover.formats import offsets
from runtally.evaluators.rover.formats.links import Link, format_link, read_links
from runtally.evaluators.rover.formats.offsets import EntityLine
from runtally.evaluators.rover.formats.span_table import SpanTable
from runtally.evaluators.rover.formats.spans import Span, span_of
from runtally.evaluators.rover.formats.warnings import FileWarning
from runtally.evaluators.rover.formats.whitespace import LINE_BREAKS, line_pieces, split_at_lines
from runtally.plugin import InputError
from runtally.plugin.display import counted

_PAIR = r"\d{1,15} +\d{1,15}"
_RANGES = rf"{_PAIR}(?: *; *{_PAIR})*"
# Any line. If it is a plain entity, the groups are its label, its offsets and its text column.
_LINE = re.compile(
    rf"^(?:T\d+\t(\S+) (\d{{1,15}}) (\d{{1,15}})\t([^{LINE_BREAKS}]+)|.*)$", re.MULTILINE
)
# The label is bounded, and has no space at either end, so that matching takes linear time.
_TABBED = re.compile(rf"\s*(T\S*) *\t+ *(?! )([^\t]{{1,200}}?)(?<! ) +({_RANGES}) *(?:\t(.*))?")
_SPACED = re.compile(rf"\s*(T\S*)\s+(\S+)\s+(\d{{1,15}}\s+\d{{1,15}}(?:;{_PAIR})*)(?:\s(.*))?")
_LINK = re.compile(r"\s*(?:[REAMN]\S*\d *\t|[REAMN]\d+\S*\s|[*#])")
_LONGEST_QUOTE = 60
# A file is read in blocks of whole lines, about this long, which bounds the memory needed.
_BLOCK = re.compile(r"(?s:.{1,100000}).*\n?")


@dataclass
class Annotations:
    """What one annotation file holds.

    Attributes:
        spans: The entities, in the order of the text, repeats included.
        strays: The entities that cover no character of the text. They are scored, but have no vote.
        quotes: The text columns, only if there was no text to read them from.
        warnings: What was odd about the file.
        links: The relations, events and so on, in the layers of `read_links`.
        named: The entity for each id, only in a file that has links.
    """

    spans: SpanTable = field(default_factory=SpanTable.of)
    strays: list[Span] = field(default_factory=list)
    quotes: dict[Span, str] = field(default_factory=dict)
    warnings: list[FileWarning] = field(default_factory=list)
    links: list[list[Link]] = field(default_factory=list)
    named: dict[str, Span] = field(default_factory=dict)

    def scored(self) -> SpanTable:
        """Return the `spans`, and then the `strays`."""
        if not self.strays:
            return self.spans
        return SpanTable.joined([self.spans, SpanTable.of(self.strays)])


def read_brat(content: str, text: str | None, where: str, *, repair: bool = True) -> Annotations:
    """Parse an annotation file, and check its offsets against the text.

    Args:
        content: The file's text.
        text: The document, or None if there is none to check against.
        where: The file's path, for messages.
        repair: Mend miscounted offsets, and cut spans at line breaks.

    Raises:
        InputError: If the file has lines, but none of them is BRAT.
    """
    read = Annotations()
    plain, rest = _plain_entities(content, text or "")
    link_lines = [(number, line) for number, line in rest if _LINK.match(line)]
    if link_lines:  # Links need the ids, which the quick pass does not keep.
        plain, rest = SpanTable.of(), list(enumerate(content.split("\n"), 1))
    entities = _parse(rest, where, read.warnings, alone=not plain)
    if text is not None and _may_be_miscounted(entities, plain, text):
        everything = _parse(enumerate(content.split("\n"), 1), where, [], alone=False)
        if recounted := _recount(everything, text, where, read.warnings, repair=repair):
            plain, entities = SpanTable.of(), recounted
    taken = [(entity.name, _take(entity, text, where, read, repair)) for entity in entities]
    if link_lines:
        read.links = read_links(link_lines, taken, where, read.warnings)
        read.named = {name: span for name, span in taken if span}
    if entities:
        plain = SpanTable.joined([plain, SpanTable.of(span for _, span in taken if span)])
    order, is_new = plain.order()
    read.spans = plain.take(order)
    if repeats := len(order) - int(is_new.sum()):
        message = f"{counted(repeats, 'repeat')} of an entity; each is scored, but has no vote"
        read.warnings.append(FileWarning("repeated entity", where, message))
    return read


def why_stray(span: Span, text: str | None, *, split: bool) -> str | None:
    """Say why a span covers no character of the text, or return None if it covers some.

    With `split`, spans are cut at line breaks, so a line break does not count as a character.
    """
    for start, end in span.ranges:
        if start >= end:
            return "does not end after its start"
    if text is not None and span.end > len(text):
        return f"ends at {span.end}, but the text has {counted(len(text), 'character')}"
    if text is not None and split and not line_pieces(span.ranges, text):
        return "covers only a line break"
    return None


def entity_ids(spans: Iterable[Span]) -> dict[Span, str]:
    """Return the id that `write_brat` gives to each of some distinct entities."""
    return {span: f"T{number}" for number, span in enumerate(sorted(spans), 1)}


def write_brat(spans: Iterable[Span], text: str, links: Iterable[Link] = ()) -> bytes:
    """Return an .ann file that brat loads. `links` name the entities as `entity_ids` does.

    brat allows no line break in a fragment, no overlap between an entity's fragments, and no space
    in a label. So fragments are cut or joined, and a label gets underscores.
    """
    lines = []
    for number, span in enumerate(sorted(spans), 1):
        pieces: list[tuple[int, int]] = []
        for start, end in sorted(line_pieces(span.ranges, text)):
            if pieces and start < pieces[-1][1]:
                pieces[-1] = pieces[-1][0], max(end, pieces[-1][1])
            else:
                pieces.append((start, end))
        if pieces:
            ranges = ";".join(f"{start} {end}" for start, end in pieces)
            words = " ".join(text[start:end] for start, end in pieces)
            lines.append(f"T{number}\t{'_'.join(span.label.split())} {ranges}\t{words}\n")
    lines += [f"{format_link(link)}\n" for link in links]
    return "".join(lines).encode()


def _plain_entities(content: str, text: str) -> tuple[SpanTable, list[tuple[int, str]]]:
    """Read the lines that are plain and right, as nearly all are, and number the others."""
    tables, rest, before = [], [], 0
    for block in _BLOCK.finditer(content):
        lines = block[0].split("\n")
        labels, firsts, lasts, quotes = zip(*_LINE.findall(block[0]), strict=True)
        starts, ends = ([int(n) if n else 0 for n in column] for column in (firsts, lasts))
        is_right = [
            0 < len(words) == end - start and text.startswith(words, start)
            for start, end, words in zip(starts, ends, quotes, strict=True)
        ]
        columns = (starts, ends, list(map(sys.intern, labels)), [()] * len(lines))
        tables.append(SpanTable.of_columns(*columns).take(np.array(is_right)))
        others = compress(enumerate(lines, before + 1), map(not_, is_right))
        rest += [(number, line) for number, line in others if line.strip()]
        before += len(lines) - 1
    return SpanTable.joined(tables), rest


def _parse(
    lines: Iterable[tuple[int, str]], where: str, warnings: list[FileWarning], *, alone: bool
) -> list[EntityLine]:
    """Read the entities on some numbered lines, and warn of those that are not BRAT.

    `alone` says that the file has no other entity, so that it is refused if these lines have none.
    """
    entities, others, spaced, unknown = [], [], [], []
    for number, line in lines:
        found = _TABBED.fullmatch(line)
        if not found and (found := _SPACED.fullmatch(line)):
            spaced.append(number)
        if found:
            bounds = [int(bound) for bound in re.findall(r"\d+", found[3])]
            ranges = tuple(zip(bounds[::2], bounds[1::2], strict=True))
            entities.append(EntityLine(number, found[1], found[2], ranges, found[4] or ""))
        elif _LINK.match(line):
            others.append(number)
        elif line.strip():
            unknown.append((number, line))
    hint = "An entity is T1<TAB>LABEL START END<TAB>text."
    if unknown and alone and not entities and not others:
        hint += " If it has CoNLL columns, end its name with .conll."
        raise InputError("is not a BRAT file", where=f"{where}:{unknown[0][0]}", hint=hint)
    for number, line in unknown:
        message = f"{_quote(line)} is not a BRAT line, and was skipped. {hint}"
        warnings.append(FileWarning("unreadable line", f"{where}:{number}", message))
    if spaced:
        message = f"columns are separated by spaces, not tabs, on {counted(len(spaced), 'line')}"
        warnings.append(
            FileWarning("spaces for tabs", f"{where}:{spaced[0]}", f"{message}; they were read")
        )
    return entities


def _may_be_miscounted(entities: list[EntityLine], right: SpanTable, text: str) -> bool:
    """Tell whether to look for another way of counting the offsets.

    A miscount moves all that comes after it, so few of the later spans can be right.
    """
    starts = [entity.ranges[0][0] for entity in entities if not offsets.is_exact(entity, text)]
    first = min(starts, default=len(text))
    return bool(starts) and int((right.start > first).sum()) <= 10 * len(starts)


def _recount(
    entities: list[EntityLine],
    text: str,
    where: str,
    warnings: list[FileWarning],
    *,
    repair: bool,
) -> list[EntityLine] | None:
    """Return the entities with mended offsets, if one way of counting explains every mismatch."""
    quoted = [entity for entity in entities if entity.words.strip()]
    if len(quoted) < len(entities) and not quoted and offsets.RISKY_TEXT.search(text):
        message = (
            "has no text column, so offsets that miscount this text's CRLF, emoji or byte-order"
            " mark would go unseen"
        )
        warnings.append(FileWarning("unchecked offsets", where, message))
    wrong = [entity for entity in quoted if not offsets.is_exact(entity, text)]
    # A span that has slid onto a neighbouring space still fits, loosely. It is moved only if that
    # makes every span exact.
    is_right = offsets.is_exact if all(offsets.fits(e, text) for e in wrong) else offsets.fits
    nearly = None
    for recount in offsets.recounts(text) if wrong else ():
        if 2 * sum(is_right(recount(entity), text) for entity in wrong) <= len(wrong):
            continue
        left = sum(not is_right(recount(entity), text) for entity in quoted)
        if not left:
            outcome = "They were repaired" if repair else "A legacy vote does not repair them"
            message = (
                f"the text column does not match the offsets on {counted(len(wrong), 'line')};"
                f" all fit if {recount.description}. {outcome}"
            )
            warnings.append(FileWarning("miscounted offsets", f"{where}:{wrong[0].line}", message))
            return [recount(entity) for entity in entities] if repair else None
        if left < len(wrong):
            nearly = nearly or (left, recount.description)
    if nearly and is_right is offsets.fits:
        message = (
            f"all but {nearly[0]} of the spans would fit if {nearly[1]}. Nothing was repaired:"
            " mend those lines, and the rest will be"
        )
        warnings.append(FileWarning("miscounted offsets", where, message))
    return None


def _take(
    entity: EntityLine, text: str | None, where: str, read: Annotations, repair: bool
) -> Span | None:
    """Check an entity, and return its span. One that cannot be voted on goes to `read.strays`."""
    span = span_of(entity.label, entity.ranges)
    place = f"{where}:{entity.line}"
    if fault := why_stray(span, text, split=repair):
        read.strays.append(span)
        message = f"{entity.name} {fault}; it is scored, but has no vote"
        read.warnings.append(FileWarning("span outside the text", place, message))
        return None
    if text is not None and repair:
        # With or without a fragment for each line, it is the same entity.
        span = split_at_lines(span, text) or span
    if text is None:
        read.quotes[span] = entity.words
    elif not offsets.fits(entity, text):
        message = (
            f"the text column says {_quote(entity.words)}, but the offsets give"
            f" {_quote(offsets.found_at(entity, text))}; the offsets were used."
            f" {offsets.likely_cause(entity, text)}"
        )
        read.warnings.append(FileWarning("text column mismatch", place, message))
    return span


def _quote(words: str) -> str:
    return repr(words if len(words) <= _LONGEST_QUOTE else f"{words[:_LONGEST_QUOTE]}…")
