"""Listing the files in a folder by the documents that they belong to."""

import os
from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path

from runtally.plugin import InputError
from runtally.plugin.files.text import unreadable

CONLL_SUFFIXES = (".conll", ".bio", ".iob", ".iob2", ".bioes", ".bmes", ".tsv")
# The BioNLP shared tasks give some entities in an .a1 file, and systems add the rest in an .a2.
_PART_SUFFIXES = (".a1", ".a2")


def list_annotations(folder: Path, apart: Collection[str] = ()) -> dict[str, list[Path]]:
    """Map each document's name to those of its .ann, .a1 and .a2 that exist, in that order."""
    return list_documents(folder, (".ann", *_PART_SUFFIXES), apart)


def list_conll(folder: Path, apart: Collection[str] = ()) -> dict[str, Path]:
    """Map each document's name to its CoNLL file, or raise `InputError` if one has two."""
    found = list_documents(folder, CONLL_SUFFIXES, apart)
    for first, *others in found.values():
        if others:
            message = f"would be the same document as {first.name}"
            raise InputError(message, where=others[0], hint="Rename one.")
    return {name: paths[0] for name, paths in found.items()}


def list_files(folder: Path, suffix: str, apart: Collection[str] = ()) -> dict[str, Path]:
    """Map each document's name to its file with this suffix."""
    return {name: paths[0] for name, paths in list_documents(folder, (suffix,), apart).items()}


def list_documents(
    folder: Path, suffixes: Sequence[str], apart: Collection[str] = ()
) -> dict[str, list[Path]]:
    """Map each document's name to its files in a folder and its subfolders, hidden ones aside.

    Args:
        folder: Where to look.
        suffixes: The kinds of file that are wanted, in the order in which to list them.
        apart: The real paths of subfolders to skip, because they have a role of their own.
    """
    found: dict[str, dict[str, Path]] = {}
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
        for suffix, name in product(suffixes, files):
            if name.lower().endswith(suffix) and not name.startswith("."):
                found.setdefault(prefix + name[: -len(suffix)], {})[suffix] = Path(root, name)
    return {name: list(paths.values()) for name, paths in found.items()}
