"""`runtally rover convert`: CoNLL columns to BRAT, and back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from runtally.evaluators.rover.corpus.conll_inputs import format_of
from runtally.evaluators.rover.corpus.documents import ignored_links, read_documents
from runtally.evaluators.rover.corpus.files import (
    find_corpus,
)
from runtally.evaluators.rover.corpus.listing import (
    CONLL_SUFFIXES,
    list_annotations,
    list_conll,
    list_files,
)
from runtally.evaluators.rover.formats.brat import write_brat
from runtally.evaluators.rover.formats.columns import DOCUMENT_START
from runtally.evaluators.rover.formats.conll import (
    TaggedDocument,
    read_conll,
    write_conll,
)
from runtally.evaluators.rover.formats.placing import place_entities, texts_from_tokens
from runtally.evaluators.rover.formats.tags import Repairs
from runtally.evaluators.rover.formats.warnings import summarise
from runtally.plugin import Context, Faults, InputError, Options, ToolOutput, raise_together
from runtally.plugin.display import counted
from runtally.plugin.files.outputs import (
    check_targets,
    has_content,
    refuse_standard_output,
    write_files,
)
from runtally.plugin.files.text import decode, decode_exactly, read_bytes

_BRAT_SUFFIXES = (".ann", ".a1", ".a2")


class _Conversion:
    """Collects the files to write in `files`, with the counts and warnings for the summary."""

    def __init__(self, options: Options, context: Context) -> None:
        self.options = options
        self.source = context.path(options["source"])
        refuse_standard_output(options["out"], "converted files")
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
        self.inputs = [Path(file.path) for file in corpus.inputs()]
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
                    document.text, list(answer.spans), scheme, self.options["words"], self.repairs
                )
        self.documents = len(columns)
        if self.out.suffix in CONLL_SUFFIXES:
            heading = f"{DOCUMENT_START}\tO\n\n" * (len(columns) > 1)
            self.files[self.out] = "".join(f"{heading}{c}\n" for c in columns.values()).encode()
        else:
            self.files = {self.out / f"{name}.conll": c.encode() for name, c in columns.items()}

    def to_brat(self) -> None:
        """Convert a CoNLL file, or a folder of them, into .ann and .txt files."""
        sources = (
            list_conll(self.source) if self.source.is_dir() else {self.source.stem: self.source}
        )
        if not sources:
            message = f"holds no .ann file, and none ending in {', '.join(CONLL_SUFFIXES)}"
            raise InputError(message, where=self.source)
        texts = self._texts()
        faults = Faults()
        for name, path in sorted(sources.items()):
            with faults.caught():
                self._read(name, path, texts)
        raise_together(faults)

    def _read(self, name: str, path: Path, texts: Mapping[str, bytes] | None) -> None:
        """Convert one CoNLL file: its text is the one of its name, or else all the `texts`."""
        self.inputs.append(path)
        given = format_of(self.options)
        tagged, scheme = read_conll(decode(read_bytes(path), path), str(path), given, self.repairs)
        self.schemes.add(scheme)
        if texts is None:
            chosen = texts_from_tokens(name, tagged)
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
        for name, found in place_entities(tagged, texts, path, self.repairs).items():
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
    format_of(options)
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
