"""The files of a run, as bytes: found on disk, or read back from the store."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtally.evaluators.rover.corpus.conll_inputs import ColumnOptions, ConllInputs
from runtally.evaluators.rover.corpus.listing import list_annotations, list_documents, list_files
from runtally.evaluators.rover.formats.warnings import FileWarning, summarise
from runtally.plugin import Faults, Input, InputError, RunView, Text, raise_together
from runtally.plugin.files.text import decode

# The run's record that names its files.
CORPUS_RECORD = "corpus"
# A key of that record, true if the run cut spans at line breaks. Older runs lack it, and did not.
SPLIT_AT_LINES = "split at lines"

# Beside .a1 and .a2, brat would read these too: some BioNLP tasks' coreferences and relations.
_UNREAD_SUFFIXES = (".co", ".rel")
_ENTITY_ID = re.compile(rb"^T\d+(?=\s)", re.MULTILINE)


@dataclass(frozen=True)
class File:
    """A file's bytes. Annotations that were joined from several files have those as `parts`."""

    path: str
    content: Text
    parts: Sequence["File"] = ()

    def locate(self, where: str) -> str:
        """Turn a `path:line` in joined annotations into the part's own path and line."""
        line = where.removeprefix(f"{self.path}:")
        if not self.parts or not line.isdecimal():
            return where
        number = int(line)
        for part in self.parts:
            length = _whole_lines(part).count("\n")
            if number <= length:
                return f"{part.path}:{number}"
            number -= length
        return where


def join_parts(parts: Sequence[File]) -> File:
    """Make one annotation text of an .a1 and an .a2 file, whose ids refer to each other."""
    if len(parts) == 1:
        return parts[0]
    contents = []
    for part in parts:
        try:
            contents.append(_whole_lines(part))
        except InputError:
            # The reader reports it as it does any bad file, which --keep-going can pass over.
            return File(part.path, part.content, parts)
    return File(" + ".join(part.path for part in parts), Text("".join(contents).encode()), parts)


def _whole_lines(file: File) -> str:
    """Decode a file so that it ends with a line feed."""
    return decode(file.content.data, file.path).removesuffix("\n") + "\n"


@dataclass(frozen=True)
class DocumentFiles:
    """One document's files. Its name is its path in the folder, without the extension."""

    name: str
    text: File | None
    gold: File | None
    answers: Mapping[str, File]


@dataclass(frozen=True)
class Corpus:
    """The files of every document, not parsed yet.

    Attributes:
        documents: In the order of their names.
        folders: Each system's folder, by the system's name.
        gold_folder: None if there is no gold.
        warnings: What to tell the user about files that were passed over.
        converted: The CoNLL files that texts or annotations were made from. What was made from one
            has a path below it, as if the file were a folder.
    """

    documents: Sequence[DocumentFiles]
    folders: Mapping[str, str]
    gold_folder: str | None
    warnings: Sequence[str]
    converted: Sequence[Input] = ()
    # The files that the warnings sum up. They are not stored.
    ignored: Sequence[FileWarning] = ()

    @property
    def systems(self) -> list[str]:
        """The systems' names, in the order in which they were given."""
        return list(self.folders)

    def inputs(self) -> list[Input]:
        """List the files on disk that were read, with their hashes."""
        made = tuple(f"{source.path}/" for source in self.converted)
        read = (file for file in self.files() if not file.path.startswith(made))
        return [*self.converted, *(Input(file.path, file.content.digest) for file in read)]

    def files(self) -> Iterator[File]:
        """Yield every text and BRAT file, as it is on disk or was made from CoNLL columns."""
        for sources in self.documents:
            for file in filter(None, (sources.text, sources.gold, *sources.answers.values())):
                yield from file.parts or [file]

    def to_record(self) -> dict[str, Any]:
        """Describe the files by path and digest, so that `stored_corpus` can read them back."""

        def named(file: File | None) -> list[str] | None:
            """The path and digest of the file, or of each of its parts in turn."""
            if file is None:
                return None
            return [item for f in file.parts or [file] for item in (f.path, f.content.digest)]

        return {
            "folders": self.folders,
            "gold_folder": self.gold_folder,
            "warnings": self.warnings,
            "converted": [[source.path, source.sha256] for source in self.converted],
            "documents": [
                {
                    "name": sources.name,
                    "text": named(sources.text),
                    "gold": named(sources.gold),
                    "answers": {system: named(file) for system, file in sources.answers.items()},
                }
                for sources in self.documents
            ],
        }


def stored_corpus(view: RunView) -> Corpus:
    """Read a run's files back from the store.

    Raises:
        InputError: If the run has not stored them yet, or names a document outside its folder.
    """
    if CORPUS_RECORD not in view.records:
        raise InputError("the run has not stored its inputs yet", hint="Let it finish first.")
    record = view.records[CORPUS_RECORD]
    digests = {
        digest
        for entry in record["documents"]
        for named in filter(None, (entry["text"], entry["gold"], *entry["answers"].values()))
        for digest in named[1::2]
    }
    contents = {digest: Text(data) for digest, data in view.read_texts(digests).items()}

    def file(named: list[str]) -> File:
        pairs = zip(named[::2], named[1::2], strict=True)
        return join_parts([File(path, contents[digest]) for path, digest in pairs])

    # A name becomes a path when the reference is written, and the store may be a stranger's.
    for name in (entry["name"] for entry in record["documents"]):
        if "\0" in name or {"", ".."} & set(name.split("/")):
            raise InputError(f"the run has a document named {name!r}, outside its folder")
    documents = [
        DocumentFiles(
            entry["name"],
            file(entry["text"]),
            entry["gold"] and file(entry["gold"]),
            {system: file(named) for system, named in entry["answers"].items()},
        )
        for entry in record["documents"]
    ]
    converted = [Input(*source) for source in record.get("converted", ())]
    return Corpus(
        documents, record["folders"], record["gold_folder"], record["warnings"], converted
    )


def find_corpus(
    texts: Path,
    systems: Mapping[str, Path],
    gold: Path | None = None,
    *,
    out: Path | None = None,
    gold_leads: bool = False,
    columns: ColumnOptions | None = None,
) -> Corpus:
    """Find and read the files of each document.

    Args:
        texts: The folder of .txt files, each a document; or CoNLL files to make them of.
        systems: Each system's BRAT folder, CoNLL file or folder of those, by its name.
        gold: The gold annotations, likewise.
        out: Where the reference will be written, which is not searched.
        gold_leads: Make a document of each gold file instead, whether it has a text or not.
        columns: What the user said of the CoNLL files.

    Raises:
        InputError: If a folder or file cannot be read, or there are no documents or annotations.
    """
    folders = list(dict.fromkeys([texts, *systems.values(), *([gold] if gold else [])]))
    raise_together(
        [
            InputError(
                "is not a folder or a file",
                where=folder,
                hint="Name a BRAT folder or a CoNLL file.",
            )
            for folder in folders
            if not folder.exists()
        ]
    )
    apart = {os.path.realpath(folder) for folder in (*folders, *([out] if out else []))}
    conll = ConllInputs(columns or ColumnOptions(), apart)
    text_files = conll.texts(texts, list_files(texts, ".txt", apart) if texts.is_dir() else {})
    sources: dict[str | None, Path] = dict(systems.items())
    sources |= {None: gold} if gold else {}
    listed = {
        name: list_annotations(path, apart) if path.is_dir() else {}
        for name, path in sources.items()
    }
    listed |= conll.annotations({n: sources[n] for n in sources if not listed[n]}, text_files)
    gold_files, answers = listed.get(None, {}), {system: listed[system] for system in systems}
    names = sorted(gold_files if gold_leads else text_files)
    if not names:
        place, suffix = (gold, ".ann") if gold_leads else (texts, ".txt")
        hint = "" if gold_leads else "The folder of texts comes first, then the systems."
        raise InputError(f"holds no {suffix} file", where=place, hint=hint)
    given = [*zip(systems.values(), answers.values(), strict=True)]
    given += [(gold, gold_files)] if gold else []
    hint = f"It should hold files such as {names[0]}.ann, .a1 and .a2, or .conll."
    useless = [folder for folder, files in given if files.keys().isdisjoint(names)]
    # One system with nothing is a system with missing files, and is reported as that.
    if gold in useless or set(systems.values()) <= set(useless):
        message = "has no .ann file for any of the documents"
        raise_together([InputError(message, where=folder, hint=hint) for folder in useless])
    known = set(names)
    lacking = "gold file" if gold_leads else "text"
    extra = [
        FileWarning("file without a text", str(path), f"has no {lacking}, and was ignored")
        for _, files in given
        for name, paths in sorted(files.items())
        if name not in known
        for path in paths
    ]
    message = "was not read. To include it, add its lines to the .ann, or else to the .a2"
    extra += [
        FileWarning(".co or .rel file", str(path), message)
        for folder in dict.fromkeys(folder for folder, _ in given if folder.is_dir())
        for name, paths in sorted(list_documents(folder, _UNREAD_SUFFIXES, apart).items())
        if name in known
        for path in paths
    ]
    faults = Faults()

    def load(path: Path | None) -> File | None:
        with faults.caught():
            return None if path is None else File(str(path), Text(conll.read(path)))
        return None

    shared_a1 = {name: paths[0] for name, paths in gold_files.items() if _is(paths[0], ".a1")}
    shared_a1 |= list_files(texts, ".a1", apart) if texts.is_dir() else {}

    def load_annotations(files: Mapping[str, list[Path]], name: str) -> File | None:
        paths = files.get(name, [])
        if paths and _is(paths[0], ".ann"):
            message = f"was ignored, as in brat, because {paths[0].name} is there"
            extra.extend(
                FileWarning("part beside an .ann", str(path), message) for path in paths[1:]
            )
            return load(paths[0])
        parts = [part for path in paths if (part := load(path))]
        # A submission to a shared task is the .a2 alone, unless that has its own entities.
        a1 = load(shared_a1.get(name)) if parts and _is(paths[0], ".a2") else None
        if a1 and _entity_ids(a1).isdisjoint(_entity_ids(parts[0])):
            message = f"has no .a1 beside it, so it was read with {a1.path}, whose entities count"
            extra.append(FileWarning(".a2 without its .a1", parts[0].path, f"{message} as its own"))
            parts.insert(0, a1)
        return join_parts(parts) if parts else None

    documents = [
        DocumentFiles(
            name,
            load(text_files.get(name)),
            load_annotations(gold_files, name),
            {s: file for s in systems if (file := load_annotations(answers[s], name))},
        )
        for name in names
    ]
    raise_together(faults)
    folder_names = {system: str(folder) for system, folder in systems.items()}
    extra += conll.warnings
    gold_folder = str(gold) if gold else None
    return Corpus(documents, folder_names, gold_folder, summarise(extra), conll.inputs, extra)


def _is(path: Path, suffix: str) -> bool:
    return path.suffix.lower() == suffix


def _entity_ids(file: File) -> set[bytes]:
    return set(_ENTITY_ID.findall(file.content.data))
