"""Finds the gold files that `--gold` names, and the training files of each."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from runtally.evaluators.ud.file_names import (
    conllu_files,
    is_treebank_folder,
    release_name,
    spelt_alike,
    splits_named,
    without_split,
)
from runtally.evaluators.ud.reading.sources import STDIN
from runtally.plugin import Context, Faults, InputError, raise_together
from runtally.plugin.files.names import stem

# Stands for standard input among paths, which are otherwise absolute.
STDIN_PATH = Path("stdin")


def locate(written: str, context: Context) -> Path:
    """Resolve a path from the options, which may be `-`."""
    return STDIN_PATH if written == STDIN else context.path(written)


def is_release(path: Path) -> bool:
    """Say whether a path is a folder of treebanks' folders, with no CoNLL-U file of its own."""
    return path.is_dir() and not conllu_files(path) and any(path.glob("UD_*/"))


def is_other_treebank(path: Path, golds: Sequence[Path]) -> bool:
    """Say whether a path is a treebank, or a file of one, that lies beside the last of `golds`.

    The shell makes `--gold ud/*/*-test.conllu pred` into one gold and many systems. This tells
    those that were meant as gold: an output for another treebank could not be scored.
    """
    folder, *known = (one if one.is_dir() else one.parent for one in (path, *golds))
    return (
        (path.is_dir() or release_name(path) is not None)
        and is_treebank_folder(folder)
        and is_treebank_folder(known[-1])
        and folder.parent == known[-1].parent
        and folder not in known
        and not _codes(folder) & _codes(known[-1])
    )


def find_gold(paths: Sequence[Path], split: str | None) -> dict[str, Path]:
    """Find the files of every `--gold`, in the order that they would have in one folder.

    Returns:
        The files by the names of their groups. That is a file's stem, or else its treebank's code
        if it was picked from a release or is one of several treebanks' files.

    Raises:
        InputError: A path is missing or has no usable file, or two files would be one group.
    """
    golds: dict[str, Path] = {}
    faults = Faults()
    treebanks = [path.parent for path in paths if is_treebank_folder(path.parent)]
    are_treebanks = len(set(treebanks)) == len(paths) > 1
    for path in paths:
        with faults.caught():
            files, is_picked = _files(path, split)
            for file in files:
                release = release_name(file) if is_picked or are_treebanks else None
                genre = release.code + release.part if release else stem(file)
                if golds.setdefault(genre, file) == file:
                    continue
                if golds[genre].parent == file.parent == path:
                    raise InputError(f"has two files for {genre}", where=path, hint="Remove one.")
                message = f"would be the group '{genre}', and so would {golds[genre]}"
                raise InputError(message, where=file, hint="Rename one, or score them in two runs.")
    raise_together(faults)
    return dict(sorted(golds.items(), key=lambda item: item[1].name))


def find_training(
    paths: Sequence[Path], golds: Mapping[str, Path]
) -> tuple[dict[str, list[Path]], list[Path]]:
    """Give each gold file the files of `--train` that are named like it, whatever their split.

    If nothing in one of the paths is named like any gold file, each gold file gets all of it.

    Returns:
        Each group's training files, and those that no group gets, other than a whole release's.

    Raises:
        InputError: A path is missing or has no usable file.
    """
    names = {genre: without_split(gold) for genre, gold in golds.items()}
    takers: dict[Path, list[str]] = {}
    unused = []
    for path in paths:
        files = _files(path, None, "train")[0]
        # Beside its training data, a folder often holds the test data.
        files = [file for file in files if "train" in splits_named(stem(file))] or files
        own = {
            file: spelt_alike(named.code if (named := release_name(file)) else stem(file), names)
            for file in files
        }
        # In a whole release, the files that match nothing are other treebanks'.
        if not is_release(path):
            own = own if any(own.values()) else {file: list(golds) for file in files}
            unused += [file for file in files if not own[file]]
        takers |= {file: genres for file, genres in own.items() if genres}
    training = {genre: [file for file in takers if genre in takers[file]] for genre in golds}
    return training, [file for file in unused if file not in takers]


def _files(path: Path, split: str | None, usual: str = "test") -> tuple[list[Path], bool]:
    """List the CoNLL-U files that a path stands for, and say whether a split was picked."""
    if path != STDIN_PATH and not path.exists():
        raise InputError("does not exist", where=path, hint="Name a CoNLL-U file or a folder.")
    if path == STDIN_PATH or not path.is_dir():
        if split and (named := release_name(path)) and named.split != split:
            hint = "Name the treebank's folder, or leave out --split."
            raise InputError(f"is not the {split} split", where=path, hint=hint)
        return [path], False
    files = conllu_files(path, "UD_*/[!.]*" if is_release(path) else "[!.]*")
    if not files:
        raise InputError("holds no .conllu file", where=path)
    splits = {file: named.split for file in files if (named := release_name(file))}
    is_laid_out = is_release(path) or is_treebank_folder(path) or "train" in splits.values()
    if not (split or (splits and is_laid_out)):
        return files, False
    if picked := [file for file, own in splits.items() if own == (split or usual)]:
        return picked, True
    known = ", ".join(sorted(set(splits.values())))
    hint = f"It has: {known}." if known else "Name a folder of a UD release, or leave out --split."
    raise InputError(f"has no file named *-ud-{split or usual}.conllu", where=path, hint=hint)


def _codes(folder: Path) -> set[str]:
    return {named.code for file in conllu_files(folder) if (named := release_name(file))}
