"""`runtally rover convert`: CoNLL columns to BRAT, and back."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from runtally.evaluators.rover.corpus.documents import ignored_links, read_documents
from runtally.evaluators.rover.corpus.files import (
    find_corpus,
    list_annotations,
    list_documents,
    list_files,
)
from runtally.evaluators.rover.formats.brat import write_brat
from runtally.evaluators.rover.formats.columns import DOCUMENT_START
from runtally.evaluators.rover.formats.conll import (
    Format,
    TaggedDocument,
    Token,
    read_conll,
    write_conll,
)
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.formats.tags import Repairs
from runtally.evaluators.rover.formats.warnings import summarise
from runtally.plugin import Context, Faults, InputError, Options, ToolOutput, raise_together
from runtally.plugin.display import counted
from runtally.plugin.files.outputs import check_targets, has_content, write_files
from runtally.plugin.files.text import decode, decode_exactly, read_bytes

_CONLL_SUFFIXES = (".conll", ".bio", ".iob", ".iob2", ".bioes", ".bmes", ".tsv")
_BRAT_SUFFIXES = (".ann", ".a1", ".a2")
_SPACE = re.compile(r"[\s\ufeff]*")
_SPACED_TOKEN = re.compile(r"[^\s\ufeff]+")

# A token's document, start and end.
_Place = tuple[str, int, int]


class _Conversion:
    """Collects the files to write in `files`, with the counts and warnings for the summary."""

    def __init__(self, options: Options, context: Context) -> None:
        self.options = options
        self.source = context.path(options["source"])
        self.out = context.path(options["out"])
        self.texts = context.path(options["texts"]) if options["texts"] else None
        self.repairs: Repairs = Counter()
        self.inputs: list[Path] = []
        self.files: dict[Path, bytes] = {}
        self.warnings: list[str] = []
        self.schemes: set[str] = set()
        self.documents = self.entities = 0

    def to_conll(self) -> None:
        """Convert a BRAT folder into one CoNLL file, or into one for each document."""
        if not self.source.is_dir():
            hint = "Name the folder that holds the .ann files."
            raise InputError("is not a folder", where=self.source, hint=hint)
        corpus = find_corpus(self.texts or self.source, {self.source.name: self.source})
        documents, file_warnings = read_documents(corpus)
        self.inputs = [Path(file.path) for file in corpus.files()]
        self.warnings = [*summarise(file_warnings), *corpus.warnings]
        self.warnings += ignored_links(documents, "CoNLL columns hold only entities")
        scheme = self.options["scheme"] or "BIO"
        self.schemes.add(scheme)
        columns = {}
        for document in documents:
            for answer in document.answers.values():
                self.repairs["spans outside the text dropped"] += len(answer.strays)
                self.entities += len(answer.spans)
                columns[document.name] = write_conll(
                    document.text, answer.spans, scheme, self.options["words"], self.repairs
                )
        self.documents = len(columns)
        if self.out.suffix in _CONLL_SUFFIXES:
            heading = f"{DOCUMENT_START}\tO\n\n" * (len(columns) > 1)
            self.files[self.out] = "".join(f"{heading}{c}\n" for c in columns.values()).encode()
        else:
            self.files = {self.out / f"{name}.conll": c.encode() for name, c in columns.items()}

    def to_brat(self) -> None:
        """Convert a CoNLL file, or a folder of them, into .ann and .txt files."""
        sources = {self.source.stem: [self.source]}
        if self.source.is_dir():
            sources = list_documents(self.source, _CONLL_SUFFIXES)
        for first, *others in sources.values():
            if others:
                message = f"would be the same document as {first.name}"
                raise InputError(message, where=others[0], hint="Rename one.")
        if not sources:
            message = f"holds no .ann file, and none ending in {', '.join(_CONLL_SUFFIXES)}"
            raise InputError(message, where=self.source)
        texts = self._texts()
        faults = Faults()
        for name, (path,) in sorted(sources.items()):
            with faults.caught():
                self._read(name, path, texts)
        raise_together(faults)

    def _read(self, name: str, path: Path, texts: Mapping[str, bytes] | None) -> None:
        """Convert one CoNLL file: its text is the one of its name, or else all the `texts`."""
        self.inputs.append(path)
        options = self.options
        given = Format(
            options["token_column"], options["column"], options["scheme"], options["nested"]
        )
        tagged, scheme = read_conll(decode(read_bytes(path), path), str(path), given, self.repairs)
        self.schemes.add(scheme)
        if texts is None:
            chosen = _texts_from_tokens(name, tagged)
        elif name in texts or not self.source.is_dir():
            chosen = {name: texts[name]} if name in texts else dict(texts)
        else:
            raise InputError(f"has no text {name}.txt in {self.texts}", where=path)
        self._place(tagged, chosen, path)

    def _texts(self) -> dict[str, bytes] | None:
        """Read the texts that `--texts` names, by document; None if it was not given."""
        if self.texts is None:
            return None
        paths = (
            list_files(self.texts, ".txt") if self.texts.is_dir() else {self.texts.stem: self.texts}
        )
        if not paths:
            raise InputError("holds no .txt file", where=self.texts)
        self.inputs += paths.values()
        return {name: read_bytes(path) for name, path in sorted(paths.items())}

    def _place(
        self, tagged: Sequence[TaggedDocument], files: Mapping[str, bytes], path: Path
    ) -> None:
        """Find the tokens in the texts, and add an .ann file for each text."""
        texts = {name: decode_exactly(data, f"{name}.txt") for name, data in files.items()}
        tokens = [token for document in tagged for token in document.tokens]
        places = _align(tokens, texts, path, self.repairs)
        spans: dict[str, list[Span]] = {name: [] for name in texts}
        before = 0
        for document in tagged:
            for first, last, label in document.entities:
                (name, start, _), (other, _, end) = places[before + first], places[before + last]
                if name != other:
                    where = f"{path}:{tokens[before + last].line}"
                    raise InputError(f"an entity runs from {name} into {other}", where=where)
                spans[name].append(Span(start, end, label))
            before += len(document.tokens)
        for name, found in spans.items():
            if self.out / f"{name}.ann" in self.files:
                message = f"gives the document {name}, as another file does"
                raise InputError(message, where=path, hint="Rename one.")
            self.documents += 1
            self.entities += len(found)
            self.files[self.out / f"{name}.ann"] = write_brat(found, texts[name])
            if not has_content(self.out / f"{name}.txt", files[name]):
                self.files[self.out / f"{name}.txt"] = files[name]


def convert(options: Options, context: Context) -> ToolOutput:
    """Convert the source to the other format, write it, and report every repair.

    Raises:
        InputError: If the source is unreadable or ambiguous, or a target must not be overwritten.
            Nothing has been written then.
    """
    if options["nested"] and options["column"]:
        raise InputError("--nested reads every column of tags", hint="Drop it, or --column.")
    work = _Conversion(options, context)
    source = work.source
    is_brat = bool(list_annotations(source)) if source.is_dir() else source.suffix in _BRAT_SUFFIXES
    target = options["to"] or ("conll" if is_brat else "brat")
    (work.to_conll if target == "conll" else work.to_brat)()
    check_targets(work.files, work.inputs, force=options["force"])
    write_files(work.files)
    repairs, scheme = dict(+work.repairs), ", ".join(sorted(work.schemes))
    summary = (
        f"Wrote {counted(work.documents, 'document')} with {counted(work.entities, 'span')}"
        f" {'as' if target == 'conll' else 'from'} {scheme} to {work.out},"
        f" with {counted(sum(repairs.values()), 'repair')}.\n"
    )
    summary += "".join(f"{number:6}  {repair}\n" for repair, number in repairs.items())
    data = {"to": target, "scheme": scheme, "documents": work.documents, "entities": work.entities}
    return ToolOutput(summary, data | {"repairs": repairs}, work.warnings)


def _texts_from_tokens(name: str, tagged: Sequence[TaggedDocument]) -> dict[str, bytes]:
    """Make a text for each document, with a sentence a line and spaces between tokens."""
    width = len(str(len(tagged)))
    return {
        f"{name}-{number:0{width}}" if len(tagged) > 1 else name: "".join(
            " ".join(token.form for token in sentence) + "\n" for sentence in document.sentences
        ).encode()
        for number, document in enumerate(tagged, 1)
    }


def _end_of(form: str, text: str, start: int) -> int | None:
    """Return a token's end if it begins at `start`. A space in it matches any white space."""
    if text.startswith(form, start):
        return start + len(form)
    found = re.compile(r"\s+".join(map(re.escape, form.split()))).match(text, start)
    return found.end() if found else None


def _align(
    tokens: Sequence[Token], texts: Mapping[str, str], path: Path, repairs: Repairs
) -> list[_Place]:
    """Find each token's place in the texts, which the tokens must spell out in order.

    Where a system rewrote some tokens but kept their number, they are placed by position instead.
    """
    places: list[_Place] = []
    stuck = None
    for name, text in texts.items():
        offset = 0
        while (offset := _SPACE.match(text, offset).end()) < len(text):  # type: ignore[union-attr]
            end = len(places) < len(tokens) and _end_of(tokens[len(places)].form, text, offset)
            if not end:
                stuck = f"{name}.txt goes on with {text[offset : offset + 20]!r}"
                break
            places.append((name, offset, offset := end))
        if stuck:
            break
    if not stuck and len(places) == len(tokens):
        return places
    spaced = [
        (name, found) for name, text in texts.items() for found in _SPACED_TOKEN.finditer(text)
    ]
    if len(spaced) == len(tokens):
        rewritten = sum(word[0] != t.form for (_, word), t in zip(spaced, tokens, strict=True))
        if 2 * rewritten < len(tokens):
            repairs["rewritten tokens placed by position"] += rewritten
            return [(name, *word.span()) for name, word in spaced]
    token = tokens[min(len(places), len(tokens) - 1)]
    found = f"has {token.form!r}" if len(places) < len(tokens) else "ends"
    raise InputError(
        f"{found} where {stuck or 'the text ends'}",
        where=f"{path}:{token.line}",
        hint="The tokens must spell out the texts, taken in the order of their names.",
    )
