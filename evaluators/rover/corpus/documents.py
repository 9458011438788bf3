"""A document with everyone's annotations, read and checked."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runtally.evaluators.rover.corpus.files import Corpus, DocumentFiles, File
from runtally.evaluators.rover.formats.brat import Annotations, read_brat
from runtally.evaluators.rover.formats.links import LINK_WORDS
from runtally.evaluators.rover.formats.span_table import Integers
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.formats.warnings import FileWarning
from runtally.plugin import InputError, raise_together
from runtally.plugin.display import counted
from runtally.plugin.files.text import decode, decode_exactly

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
# Positions leave this much room for the lines of each document.
_LINE_BITS = 32


@dataclass(frozen=True, slots=True)
class Line:
    """A line of a text: its number from 1, its offset, and its text without the line end."""

    number: int
    start: int
    text: str


@dataclass(eq=False)
class Document:
    """A text with the annotations of the gold and of each system.

    Attributes:
        number: Its place in the corpus, from 0.
        sources: The files that it was read from.
        text: Empty if there is no .txt file, which only `rover score` allows.
        gold: None if there is no gold file for it.
        answers: The annotations of each system that has a usable file.
        absent: For each other system, why it has none.
    """

    number: int
    sources: DocumentFiles
    text: str
    gold: Annotations | None
    answers: Mapping[str, Annotations]
    absent: Mapping[str, str]

    @property
    def name(self) -> str:
        """The text's path in its folder, without the extension."""
        return self.sources.name

    @property
    def digest(self) -> str:
        """The hash of the text, under which decisions on it are stored."""
        return self.sources.text.content.digest if self.sources.text else ""

    @property
    def path(self) -> str:
        """The text's path, as it was given."""
        return self.sources.text.path if self.sources.text else ""

    @cached_property
    def lines(self) -> list[Line]:
        """The lines that are not blank. A blank text has one, to hold whatever was marked."""
        found = [
            Line(number, line.start(), line[0].rstrip("\r\n"))
            for number, line in enumerate(_LINE.finditer(self.text), 1)
            if line[0].strip("\ufeff").strip()
        ]
        return found or [Line(1, 0, "")]

    @cached_property
    def _starts(self) -> Integers:
        """The start of each line."""
        return np.array([line.start for line in self.lines], np.int64)

    def line_indexes(self, offsets: Integers) -> Integers:
        """Find each offset's index in `lines`. A blank line goes with the one before it."""
        return self._starts[1:].searchsorted(offsets, "right")

    def order_by_line(self, offsets: Integers) -> tuple[Integers, Integers]:
        """Return the order that sorts some offsets by their lines, and how many each line has."""
        indexes = self.line_indexes(offsets)
        return indexes.argsort(kind="stable"), np.bincount(indexes, minlength=len(self.lines))

    def line_origins(self, offsets: Integers) -> Integers:
        """Return, for each of some characters, the start of the line that holds it."""
        return self._starts[self.line_indexes(offsets)]

    def line_at(self, offset: int) -> Line:
        """Return the line that holds a character."""
        return self.lines[self._starts[1:].searchsorted(offset, "right")]

    def position(self, line: Line) -> int:
        """Return the number by which a line's case is ordered in the run."""
        return self.number << _LINE_BITS | line.number

    def words(self, span: Span) -> str:
        """Return an entity's text, from a file's text column if there is no .txt file."""
        if self.sources.text:
            return span.words(self.text)
        files = filter(None, (self.gold, *self.answers.values()))
        return next((file.quotes[span] for file in files if span in file.quotes), "")


def ignored_links(documents: Iterable[Document], why: str) -> list[str]:
    """Return a warning if any file has links, for work that uses only the entities."""
    files = (file for d in documents for file in (d.gold, *d.answers.values()) if file)
    count = sum(len(layer) for file in files for layer in file.links)
    return [f"{counted(count, 'non-entity line')} ({LINK_WORDS}) skipped: {why}"] if count else []


def read_documents(
    corpus: Corpus, *, repair: bool = True, missing: str = "abstain", keep_going: bool = False
) -> tuple[list[Document], list[FileWarning]]:
    """Parse every file of a corpus.

    Args:
        corpus: The files.
        repair: Mend miscounted offsets, and cut spans at line breaks.
        missing: What a system's missing file means: `abstain` that it has no answer, `empty` that
            it found no entity, or `partial` that it was not given the text, which needs no warning.
        keep_going: Treat a system's bad file as missing. The texts and gold must be good.

    Returns:
        The documents, and the warnings, of which those about missing files come first.

    Raises:
        InputError: With every file that cannot be read.
    """
    documents: list[Document] = []
    warnings: list[FileWarning] = []
    gaps: list[FileWarning] = []
    faults: list[InputError] = []

    def read(file: File, text: str | None) -> Annotations:
        found = read_brat(decode(file.content.data, file.path), text, file.path, repair=repair)
        warnings.extend(
            warning._replace(where=file.locate(warning.where)) for warning in found.warnings
        )
        return found

    for number, sources in enumerate(corpus.documents):
        try:
            file = sources.text
            text = decode_exactly(file.content.data, file.path) if file else None
            gold = read(sources.gold, text) if sources.gold else None
        except InputError as fault:
            faults.append(fault)
            continue
        if corpus.gold_folder and not gold:
            message = "is missing, so no score against the gold includes this text"
            gaps.append(
                FileWarning("missing gold", f"{corpus.gold_folder}/{sources.name}.ann", message)
            )
        answers, absent = {}, {}
        for system, folder in corpus.folders.items():
            if system in sources.answers:
                try:
                    answers[system] = read(sources.answers[system], text)
                except InputError as fault:
                    absent[system] = str(fault)
                    message = f"{fault.message}, so {system} has no vote here and no scores"
                    gaps.append(FileWarning("bad file", fault.where, message))
                    faults += [] if keep_going else [fault]
            elif missing == "empty":
                answers[system] = Annotations()
            elif missing == "partial":
                absent[system] = "was not given this text"
            else:
                absent[system] = f"{system} has no file for {sources.name}"
                message = (
                    f"is missing: {system} has no file for this text, so it has no vote here and"
                    " no scores. If it found nothing here, add --missing empty; if it was given"
                    " only some texts, --missing partial"
                )
                where = f"{folder}/{sources.name}.ann"
                gaps.append(FileWarning(f"missing file of {system}", where, message))
        documents.append(Document(number, sources, text or "", gold, answers, absent))
    raise_together(faults)
    return documents, [*gaps, *warnings]
