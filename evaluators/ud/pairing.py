"""Finds the gold files, and pairs each with every system's output for it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from runtally.evaluators.ud.file_names import conllu_files, spelt_alike, splits_named
from runtally.evaluators.ud.gold_files import (
    STDIN_PATH,
    find_gold,
    find_training,
    is_other_treebank,
    is_release,
    locate,
)
from runtally.evaluators.ud.reading.notices import Notice
from runtally.evaluators.ud.reading.sources import STDIN, Source, from_file, open_source
from runtally.plugin import ALL, Context, InputError, Options, raise_together
from runtally.plugin.display import counted
from runtally.plugin.files.names import split_name, stem, system_names

GOLD = "the gold"
_MOST_LISTED = 8


@dataclass(frozen=True)
class Genre:
    """One gold file, which is a group of the run, with the systems' outputs for it.

    Attributes:
        name: The group's name.
        gold: The gold file.
        answers: By system, its output, or else a message that says why there is none.
        training: The files whose words count as seen.
    """

    name: str
    gold: Source
    answers: Mapping[str, Source | str]
    training: Sequence[Source]


def pair_files(options: Options, context: Context) -> tuple[list[Genre], list[tuple[str, Notice]]]:
    """Pair the systems' files with the gold's, by their names.

    A single file is paired with a single gold file whatever its name. With `keep_going`, a system
    with no usable file gets a message in `answers` instead of an error.

    Returns:
        The genres, and warnings about files that will not be scored, each with whose they are.

    Raises:
        InputError: A path is missing or has no usable file, or it is unclear which file is meant.
    """
    named = [split_name(spec, context.folder) for spec in options["systems"]]
    if [*options["gold"], *options["train"], *(value for _, value in named)].count(STDIN) > 1:
        raise InputError("only one input can be '-'")
    gold_paths = [locate(written, context) for written in options["gold"]]
    paths = [locate(value, context) for _, value in named]
    while paths[1:] and not named[0][0] and is_other_treebank(paths[0], gold_paths):
        gold_paths.append(paths.pop(0))
        del named[0]
    systems = dict(zip(system_names([name for name, _ in named], paths), paths, strict=True))
    golds = find_gold(gold_paths, options["split"])
    outputs: dict[str, Mapping[str, Path | str]] = {}
    faults, notices = [], []
    for system, path in systems.items():
        try:
            outputs[system], unpaired = _outputs(path, golds, options["split"])
        except InputError as fault:
            faults.append(fault)
            outputs[system], unpaired = dict.fromkeys(golds, str(fault)), []
        # With one gold file, a system's folder is expected to hold others.
        if unpaired and (len(golds) > 1 or _is_plain_folder(gold_paths[0], golds)):
            text = f"{path}: not scored, having no gold file: {_listed(unpaired)}"
            notices.append((system, Notice("not scored", text)))
    if not options["keep_going"]:
        raise_together(faults)
    answered = {g for own in outputs.values() for g, file in own.items() if isinstance(file, Path)}
    training, spare = find_training([locate(one, context) for one in options["train"]], golds)
    releases = set(filter(is_release, gold_paths))
    # Few experiments take on all of a release's treebanks.
    unused = [
        g for g, gold in golds.items() if gold.parent.parent in releases and g not in answered
    ]
    if unused and answered:
        text = f"left out {counted(len(unused), 'treebank')} that no system has: {_listed(unused)}"
        notices.append((GOLD, Notice("treebanks left out", text)))
        golds = {genre: gold for genre, gold in golds.items() if genre not in unused}
    if options["train"] and (text := _training_warning(golds, training, spare)):
        notices.append((GOLD, Notice("no training file", text)))

    @cache
    def source(path: Path) -> Source:
        return open_source(STDIN, context) if path == STDIN_PATH else from_file(path)

    def answer(system: str, genre: str) -> Source | str:
        found = outputs[system].get(genre, f"{systems[system]}: has no file for {genre}")
        return found if isinstance(found, str) else source(found)

    genres = [
        Genre(
            # `all` names the whole run, so a file of that name keeps its extension.
            f"{genre}.conllu" if genre == ALL else genre,
            source(gold),
            {system: answer(system, genre) for system in systems},
            list(map(source, training[genre])),
        )
        for genre, gold in golds.items()
    ]
    return genres, notices


def _outputs(
    path: Path, golds: Mapping[str, Path], split: str | None
) -> tuple[dict[str, Path], list[str]]:
    """Find a system's file for each genre that it has, and name its files that have no genre."""
    if path != STDIN_PATH and not path.exists():
        raise InputError("does not exist", where=path, hint="Name a CoNLL-U file or a folder.")
    if path == STDIN_PATH or not path.is_dir():
        files = {path: stem(path)}
    else:
        files = {file: stem(file) for file in conllu_files(path)}
        # A folder for each treebank, as in a release.
        files = files or {
            f: f"{f.parent.name}/{stem(f)}" for f in conllu_files(path, "[!.]*/[!.]*")
        }
    if not files:
        raise InputError("holds no .conllu file", where=path)
    if len(golds) == 1 and path in files:
        return dict.fromkeys(golds, path), []
    paired = {}
    for genre, candidates in _candidates(files, golds, split).items():
        if len(candidates) > 1:
            listed = _listed([str(file.relative_to(path)) for file in candidates])
            hint = "Remove one, or give each as a system of its own."
            message = f"has {'two' if len(candidates) == 2 else 'several'} files for {genre}"
            raise InputError(f"{message}: {listed}", where=path, hint=hint)
        paired[genre] = candidates[0]
    if not paired:
        hint = f"Name the system's files as the gold's are named: {_listed(list(golds))}."
        raise InputError("has no file named like a gold file", where=path, hint=hint)
    return paired, [name for file, name in files.items() if file not in paired.values()]


def _candidates(
    files: Mapping[Path, str], golds: Mapping[str, Path], split: str | None
) -> dict[str, list[Path]]:
    """List for each genre the files whose names fit it best.

    The gold's very stem fits best. Then comes another spelling, of which one that names the gold's
    split is better than one that names none, and one that names another split does not fit. For a
    lone gold file, a name that is nothing like it fits last.
    """
    by_stem = {stem(gold): genre for genre, gold in golds.items()}
    fitting: dict[str, dict[int, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file, name in files.items():
        if stem(file) in by_stem:
            fitting[by_stem[stem(file)]][0].append(file)
            continue
        alike = spelt_alike(stem(file), golds) or spelt_alike(file.parent.name, golds) * (
            "/" in name
        )
        is_lone = len(golds) == 1 and not alike
        for genre in golds if is_lone else alike:
            wanted, named = (
                splits_named(stem(golds[genre])) or {split or "test"},
                splits_named(name),
            )
            if named & wanted or not (named or (is_lone and len(files) > 1)):
                fitting[genre][1 + 2 * is_lone + (not named)].append(file)
    return {genre: by_fit[min(by_fit)] for genre, by_fit in fitting.items()}


def _training_warning(
    genres: Iterable[str], training: Mapping[str, Sequence[Path]], spare: Sequence[Path]
) -> str:
    """Name the genres that have no training file, and the training files that have no genre."""
    said = []
    if untrained := [genre for genre in genres if not training[genre]]:
        said.append(f"has no file for {_listed(untrained)}, so no word there is seen or unseen")
    if spare:
        listed = _listed([file.name for file in spare])
        said.append(f"leaves out what is named like no gold file: {listed}")
    return f"--train {'; it '.join(said)}" if said else ""


def _is_plain_folder(path: Path, golds: Mapping[str, Path]) -> bool:
    """Say whether `--gold` is a folder that is taken whole, and not one to pick a split from."""
    return path.is_dir() and all(genre == stem(gold) for genre, gold in golds.items())


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
