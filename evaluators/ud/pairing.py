"""Finds the gold files, and pairs each with every system's output for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from runtally.evaluators.ud.reading.sources import STDIN, Source, from_file, open_source
from runtally.plugin import ALL, Context, Faults, InputError, raise_together
from runtally.plugin.files.names import split_name, stem, system_names

_ENDINGS = tuple(f".{kind}{gz}" for kind in ("conllu", "conll", "conllup") for gz in ("", ".gz"))


@dataclass(frozen=True)
class Genre:
    """One gold file, which is a group of the run, with the systems' outputs for it.

    Attributes:
        name: The group's name, which is the file's stem.
        gold: The gold file.
        answers: By system, its output, or else a message that says why there is none.
    """

    name: str
    gold: Source
    answers: Mapping[str, Source | str]


def pair_files(
    gold: Sequence[str], systems: Sequence[str], context: Context, *, keep_going: bool
) -> tuple[list[Genre], list[str]]:
    """Pair the systems' files with the gold's, by their stems.

    A single file is paired with a single gold file whatever its name.

    Args:
        gold: Files or folders, as the user wrote them.
        systems: The same, each perhaps as `NAME=PATH`.
        context: Says where relative paths start.
        keep_going: Give a system with no usable file a message in `answers`, instead of raising.

    Returns:
        The genres, and warnings about files that will not be scored.

    Raises:
        InputError: A path is missing or has no usable file, or two files have one stem.
    """
    named = [split_name(spec, context.folder) for spec in systems]
    if [*gold, *(value for _, value in named)].count(STDIN) > 1:
        raise InputError("only one input can be '-'")
    paths = [Path("stdin") if value == STDIN else context.path(value) for _, value in named]
    names = system_names([name for name, _ in named], paths)
    golds = _gold_files(gold, context)
    # With one gold file, a system's folder is expected to hold others.
    is_whole_set = len(golds) > 1 or context.path(gold[0]).is_dir()
    answers: dict[str, dict[str, Source | str]] = {genre: {} for genre in golds}
    faults, warnings = [], []
    for name, (_, value), path in zip(names, named, paths, strict=True):
        try:
            files = _files(value, context)
            if len(golds) == 1 and not path.is_dir():
                files = dict(zip(golds, files.values(), strict=True))
            if not files.keys() & golds.keys():
                hint = f"Name the system's files as the gold's are named: {', '.join(golds)}."
                raise InputError("has no file named like a gold file", where=path, hint=hint)
        except InputError as fault:
            faults.append(fault)
            for genre in golds:
                answers[genre][name] = str(fault)
            continue
        for genre in golds:
            answers[genre][name] = files.get(genre, f"{path}: has no file for {genre}")
        if (extra := files.keys() - golds.keys()) and is_whole_set:
            warnings.append(f"{path}: not scored, having no gold file: {', '.join(sorted(extra))}")
    if not keep_going:
        raise_together(faults)
    # `all` names the whole run, so a file of that name keeps its extension.
    genres = [Genre(f"{g}.conllu" if g == ALL else g, golds[g], answers[g]) for g in golds]
    return genres, warnings


def _gold_files(paths: Sequence[str], context: Context) -> dict[str, Source]:
    """Find the files of every `--gold`, in the order that they would have in one folder."""
    golds: dict[str, Source] = {}
    faults = Faults()
    for written in paths:
        with faults.caught():
            for genre, file in _files(written, context).items():
                if golds.setdefault(genre, file).name != file.name:
                    message = f"would be the group '{genre}', and so would {golds[genre].name}"
                    hint = "Rename one, or score them in two runs."
                    raise InputError(message, where=file.name, hint=hint)
    raise_together(faults)
    return dict(sorted(golds.items(), key=lambda item: Path(item[1].name).name))


def _files(written: str, context: Context) -> dict[str, Source]:
    """Find the CoNLL-U files that a path stands for, by their stems."""
    if written == STDIN:
        return {"stdin": open_source(written, context)}
    path = context.path(written)
    if not path.exists():
        raise InputError("does not exist", where=path, hint="Name a CoNLL-U file or a folder.")
    if not path.is_dir():
        return {stem(path): from_file(path)}
    files: dict[str, Source] = {}
    for child in sorted(path.glob("[!.]*")):
        if child.name.lower().endswith(_ENDINGS) and not child.is_dir():
            if stem(child) in files:
                raise InputError(f"has two files for {stem(child)}", where=path, hint="Remove one.")
            files[stem(child)] = from_file(child)
    if not files:
        raise InputError("holds no .conllu file", where=path)
    return files
