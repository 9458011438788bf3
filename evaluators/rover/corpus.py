"""The files of a run, as bytes: found on disk, or read back from the store."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from runtally.evaluators.rover.notes import Note, summarise
from runtally.inputs.text import read_bytes, unreadable
from runtally.plugin import RunView, Text
from runtally.records.errors import Faults, InputError, raise_together

RECORD = "corpus"


@dataclass(frozen=True)
class File:
    path: str
    content: Text


@dataclass(frozen=True)
class Sources:
    """One document's files. Its name is its path in the folder, without the extension."""

    name: str
    text: File | None
    gold: File | None
    answers: Mapping[str, File]


@dataclass(frozen=True)
class Corpus:
    documents: Sequence[Sources]
    folders: Mapping[str, str]
    gold_folder: str | None
    warnings: Sequence[str]
    # The files that the warnings sum up. They are not stored.
    ignored: Sequence[Note] = ()

    @property
    def systems(self) -> list[str]:
        return list(self.folders)

    def files(self) -> Iterator[File]:
        for sources in self.documents:
            yield from filter(None, (sources.text, sources.gold, *sources.answers.values()))

    def to_record(self) -> dict[str, Any]:
        def named(file: File | None) -> list[str] | None:
            return None if file is None else [file.path, file.content.digest]

        return {
            "folders": self.folders,
            "gold_folder": self.gold_folder,
            "warnings": self.warnings,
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
    if RECORD not in view.records:
        raise InputError("the run has not stored its inputs yet", hint="Let it finish first.")
    record = view.records[RECORD]
    read: Callable[[str], Text] = cache(lambda digest: Text(view.read_text(digest)))

    def file(named: list[str]) -> File:
        return File(named[0], read(named[1]))

    # A name becomes a path when the reference is written, and the store may be a stranger's.
    for name in (entry["name"] for entry in record["documents"]):
        if "\0" in name or {"", ".."} & set(name.split("/")):
            raise InputError(f"the run has a document named {name!r}, outside its folder")
    documents = [
        Sources(
            entry["name"],
            file(entry["text"]),
            entry["gold"] and file(entry["gold"]),
            {system: file(named) for system, named in entry["answers"].items()},
        )
        for entry in record["documents"]
    ]
    return Corpus(documents, record["folders"], record["gold_folder"], record["warnings"])


def find_corpus(
    texts: Path,
    systems: Mapping[str, Path],
    gold: Path | None = None,
    *,
    out: Path | None = None,
    gold_leads: bool = False,
) -> Corpus:
    """The documents are the texts; with `gold_leads` they are the gold files, texts or not."""
    folders = list(dict.fromkeys([texts, *systems.values(), *([gold] if gold else [])]))
    raise_together(
        [
            InputError("is not a folder", where=folder, hint="Name a folder of BRAT files.")
            for folder in folders
            if not folder.is_dir()
        ]
    )
    apart = {os.path.realpath(folder) for folder in (*folders, *([out] if out else []))}
    text_files = list_files(texts, ".txt", apart)
    gold_files = list_files(gold, ".ann", apart) if gold else {}
    answers = {system: list_files(folder, ".ann", apart) for system, folder in systems.items()}
    names = sorted(gold_files if gold_leads else text_files)
    if not names:
        place, suffix = (gold, ".ann") if gold_leads else (texts, ".txt")
        hint = "" if gold_leads else "The folder of texts comes first, then the systems."
        raise InputError(f"holds no {suffix} file", where=place, hint=hint)
    given = [*zip(systems.values(), answers.values(), strict=True)]
    given += [(gold, gold_files)] if gold else []
    hint = f"It should hold files such as {names[0]}.ann; 'runtally rover convert' reads CoNLL."
    useless = [folder for folder, files in given if files.keys().isdisjoint(names)]
    # One system with nothing is a system with missing files, and is reported as that.
    if gold in useless or set(systems.values()) <= set(useless):
        message = "has no .ann file for any of the documents"
        raise_together([InputError(message, where=folder, hint=hint) for folder in useless])
    known = set(names)
    lacking = "gold file" if gold_leads else "text"
    extra = [
        Note("file without a text", str(path), f"has no {lacking}, and was ignored")
        for _, files in given
        for name, path in sorted(files.items())
        if name not in known
    ]
    faults = Faults()

    def load(path: Path | None) -> File | None:
        with faults.caught():
            return None if path is None else File(str(path), Text(read_bytes(path)))
        return None

    documents = [
        Sources(
            name,
            load(text_files.get(name)),
            load(gold_files.get(name)),
            {system: file for system in systems if (file := load(answers[system].get(name)))},
        )
        for name in names
    ]
    raise_together(faults)
    folder_names = {system: str(folder) for system, folder in systems.items()}
    return Corpus(documents, folder_names, str(gold) if gold else None, summarise(extra), extra)


def list_files(folder: Path, suffix: str, apart: Collection[str] = ()) -> dict[str, Path]:
    """Hidden files are left out, and so is a subfolder that has a role of its own."""
    found = {}
    seen = {os.path.realpath(folder), *apart}

    def refuse(error: OSError) -> None:
        raise unreadable(error.filename, error)

    for root, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = {name: os.path.realpath(Path(root, name)) for name in sorted(folders)}
        folders[:] = [
            name
            for name, path in real.items()
            if not name.startswith((".", "__MACOSX")) and path not in seen
        ]
        seen.update(real.values())
        prefix = "".join(f"{part}/" for part in Path(root).relative_to(folder).parts)
        for name in files:
            if name.lower().endswith(suffix) and not name.startswith("."):
                found[prefix + name[: -len(suffix)]] = Path(root, name)
    return found
