"""CoNLL files as the inputs of a run. They become texts and BRAT files that are held in memory."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from runtally.evaluators.rover.corpus.listing import list_conll
from runtally.evaluators.rover.formats.brat import write_brat
from runtally.evaluators.rover.formats.conll import (
    Format,
    SeveralTagColumns,
    TaggedDocument,
    read_conll,
)
from runtally.evaluators.rover.formats.placing import (
    place_entities,
    texts_from_tokens,
    texts_spelt_out,
)
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.formats.tags import Entity, Repairs
from runtally.evaluators.rover.formats.warnings import FileWarning
from runtally.plugin import Faults, Input, InputError, Options, digest, raise_together
from runtally.plugin.files.names import stem
from runtally.plugin.files.text import decode, decode_exactly, read_bytes


@dataclass(frozen=True)
class ColumnOptions:
    """What the user said of a run's CoNLL files.

    Attributes:
        systems: How to read the systems' files.
        gold: How to read the gold's.
        keep_going: Treat a system's bad file as missing.
    """

    systems: Format = field(default_factory=Format)
    gold: Format = field(default_factory=Format)
    keep_going: bool = False

    @classmethod
    def of(cls, options: Options) -> "ColumnOptions":
        """Read them from the options of a run or a tool."""
        systems = format_of(options)
        gold = replace(systems, tag_column=options.get("gold_column"))
        return cls(systems, gold, options.get("keep_going", False))


def format_of(options: Options) -> Format:
    """Read the options about columns and tags, or raise `InputError` if they contradict."""
    if options["nested"] and (options["column"] or options.get("gold_column")):
        raise InputError("--nested reads every column of tags", hint="Drop it, or --column.")
    return Format(options["token_column"], options["column"], options["scheme"], options["nested"])


class _Source(NamedTuple):
    """A CoNLL file of a system, or of the gold if that is None. One in a folder has a `name`."""

    system: str | None
    name: str | None
    path: Path


class ConllInputs:
    """Converts CoNLL files, and gives each result a path below its file, as if that were a folder.

    Args:
        options: How to read them.
        apart: The real paths of the folders that have a role of their own.

    Attributes:
        warnings: What was mended, and the files that were passed over.
    """

    def __init__(self, options: ColumnOptions, apart: Collection[str]) -> None:
        self.warnings: list[FileWarning] = []
        self._options, self._apart = options, apart
        self._made: dict[Path, bytes] = {}
        self._contents: dict[Path, bytes] = {}
        self._parsed: dict[tuple[Path, Format], tuple[list[TaggedDocument], Repairs]] = {}

    @property
    def inputs(self) -> list[Input]:
        """The CoNLL files that were read."""
        return [Input(str(path), digest(data)) for path, data in self._contents.items()]

    def read(self, path: Path) -> bytes:
        """Return the bytes of a file that was made here, or else of one on disk."""
        return self._made[path] if path in self._made else read_bytes(path)

    def texts(self, source: Path, found: dict[str, Path]) -> dict[str, Path]:
        """Return the texts that were `found` in a source, or else make them of its CoNLL tokens."""
        if found:
            return found
        for name, path in self._files(source).items():
            try:
                tagged, _ = self._parse(path, replace(self._options.systems, tag_column=None))
            except SeveralTagColumns as error:  # Only the tokens are wanted, so any will do.
                tagged, _ = self._column(path, error.numbers[-1])
            except InputError:
                if not self._options.systems.tag_column:
                    raise
                tagged, _ = self._parse(path, self._options.systems)
            for document, data in texts_from_tokens(name or stem(path), tagged).items():
                found[document] = path / f"{document}.txt"
                self._made[found[document]] = data
        return found

    def annotations(
        self, sources: Mapping[str | None, Path], text_files: Mapping[str, Path]
    ) -> dict[str | None, dict[str, list[Path]]]:
        """Convert the annotations of some systems, and of the gold under the key None.

        Returns:
            For each of them, the path of each document's BRAT file.

        Raises:
            InputError: With every file that cannot be read, or whose tokens are not the texts'.
        """
        files = [
            _Source(system, name, path)
            for system, source in sources.items()
            for name, path in self._files(source).items()
        ]
        listed: dict[str | None, dict[str, list[Path]]] = {system: {} for system in sources}
        if not (files and text_files):
            return listed
        texts = {
            name: decode_exactly(self.read(path), path) for name, path in sorted(text_files.items())
        }
        faults = Faults()
        for file in files:
            with faults.caught():
                for name, spans in self._convert(file, files, texts).items():
                    # The same file may be the gold in one column, and a system in another.
                    path = file.path / ("gold" if file.system is None else "") / f"{name}.ann"
                    self._made[path] = write_brat(spans, texts[name])
                    listed[file.system][name] = [path]
        raise_together(faults)
        return listed

    def _files(self, source: Path) -> Mapping[str | None, Path]:
        """Map the CoNLL files of a folder by their documents' names; a lone file has none."""
        return dict(list_conll(source, self._apart).items()) if source.is_dir() else {None: source}

    def _convert(
        self, file: _Source, files: Sequence[_Source], texts: Mapping[str, str]
    ) -> dict[str, list[Span]]:
        """Return a file's entities in each text that it has."""
        if not (texts := _named_texts(file.name, texts)):
            message = "has no text, and was ignored"
            self.warnings.append(FileWarning("file without a text", str(file.path), message))
            return {}
        try:
            tagged, repairs = self._tags(file, files)
            repairs = Counter(repairs)
            own = {name: texts[name] for name in texts_spelt_out(tagged, texts) or texts}
            spans = place_entities(tagged, own, file.path, repairs)
        except InputError as fault:
            if file.system is None or not self._options.keep_going:
                raise
            message = f"{fault.message}, so {file.system} has no vote there and no scores"
            self.warnings.append(FileWarning("bad file", fault.where, message))
            return {}
        if mended := ", ".join(f"{repair}: {times}" for repair, times in (+repairs).items()):
            self.warnings.append(FileWarning("repaired columns", str(file.path), mended))
        return spans

    def _tags(
        self, file: _Source, files: Sequence[_Source]
    ) -> tuple[list[TaggedDocument], Repairs]:
        """Read a file. A system's may have the gold before its own tags, as conlleval wants.

        That is believed only if the gold, or another system's file, has the same tags.
        """
        try:
            given = self._options.gold if file.system is None else self._options.systems
            return self._parse(file.path, given)
        except SeveralTagColumns as error:
            if file.system is None:
                error.hint = error.hint.replace("--column", "--gold-column")
            elif len(error.numbers) == 2:
                first = _entities(self._column(file.path, error.numbers[0])[0])
                peers = (peer for peer in files if peer.name == file.name and peer != file)
                if any(self._gold_in(peer) == first for peer in peers):
                    return self._column(file.path, error.numbers[1])
            raise

    def _gold_in(self, file: _Source) -> list[Entity] | None:
        """Return the gold's entities, or those of the first of a system's two columns."""
        try:
            if file.system is None:
                return _entities(self._parse(file.path, self._options.gold)[0])
            self._parse(file.path, self._options.systems)
        except SeveralTagColumns as error:
            return _entities(self._column(file.path, error.numbers[0])[0])
        except InputError:  # That file is reported in its own turn.
            return None
        return None

    def _column(self, path: Path, number: int) -> tuple[list[TaggedDocument], Repairs]:
        return self._parse(path, replace(self._options.systems, tag_column=number))

    def _parse(self, path: Path, given: Format) -> tuple[list[TaggedDocument], Repairs]:
        if path not in self._contents:
            self._contents[path] = read_bytes(path)
        if (path, given) not in self._parsed:
            repairs: Repairs = Counter()
            tagged, _ = read_conll(decode(self._contents[path], path), str(path), given, repairs)
            self._parsed[path, given] = tagged, repairs
        return self._parsed[path, given]


def _named_texts(name: str | None, texts: Mapping[str, str]) -> Mapping[str, str]:
    """Choose the texts that a file may have: that of its name, or those numbered after it.

    A lone file has no name, and may have any.
    """
    if name is None:
        return texts
    if name in texts:
        return {name: texts[name]}
    return {other: text for other, text in texts.items() if other.rpartition("-")[0] == name}


def _entities(tagged: Sequence[TaggedDocument]) -> list[Entity]:
    return [entity for document in tagged for entity in document.entities]
