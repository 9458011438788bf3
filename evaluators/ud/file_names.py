"""What the names in a UD release mean, and how people spell them for a parser's output.

A release has a folder for each treebank, and in it a file for each split:
`UD_Irish-IDT/ga_idt-ud-test.conllu`. There `ga_idt` is the treebank's *code*.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from runtally.plugin.files.names import stem

SPLITS = ("test", "dev", "train")

_ENDINGS = tuple(f".{kind}{gz}" for kind in ("conllu", "conll", "conllup") for gz in ("", ".gz"))
# A large split comes in parts, such as `cs_pdt-ud-train-c` and `de_hdt-ud-train-a-1`.
_RELEASE_NAME = re.compile(rf"(\w+)-ud-({'|'.join(SPLITS)})(-[\w-]+)?")
# What may stand beside the name of a gold file that is from no release, as in `news.pred.conllu`.
_OUTPUT_WORDS = frozenset(
    """conll conllu dev out output parsed pred predicted prediction predictions preds sys system
    test train ud""".split()  # noqa: SIM905
)


class ReleaseName(NamedTuple):
    """The parts of a file's name in a release. `part` is empty, or such as `-c`."""

    code: str
    split: str
    part: str


def release_name(path: Path) -> ReleaseName | None:
    """Take apart a name such as `ga_idt-ud-test.conllu`. Return None for any other."""
    found = _RELEASE_NAME.fullmatch(stem(path))
    return found and ReleaseName(*found.groups(""))


def is_treebank_folder(path: Path) -> bool:
    """Say whether a path is a folder that is named as a release's treebanks are."""
    return path.is_dir() and path.resolve().name.startswith("UD_")


def conllu_files(folder: Path, pattern: str = "[!.]*") -> list[Path]:
    """List a folder's CoNLL-U files that match a pattern, in order."""
    return [
        child
        for child in sorted(folder.glob(pattern))
        if child.name.lower().endswith(_ENDINGS) and not child.is_dir()
    ]


def words_of(name: str) -> list[str]:
    """Split a name at its punctuation, in lower case."""
    return re.findall(r"[^\W_]+", name.lower())


def spelt_alike(name: str, golds: Mapping[str, Path]) -> list[str]:
    """Find the gold files of whose names `name` is another spelling, keeping the longest matches.

    For a release's file that is any name with its code or its folder's name, as in `ga_idt.pred`
    or `out-Irish-IDT`. For another file, only words such as `pred` and `test` may be added.

    Args:
        name: A file's stem, perhaps after its folder's name.
        golds: The gold files, by the names of their groups.
    """
    words = words_of(name)
    lengths = {genre: _longest_match(words, gold) for genre, gold in golds.items()}
    longest = max(lengths.values())
    return [genre for genre, length in lengths.items() if length == longest > 0]


def without_split(path: Path) -> Path:
    """Take the split out of a name such as `news-test.conllu`, unless it is a release's."""
    kept = [word for word in words_of(stem(path)) if word not in SPLITS]
    return path if release_name(path) else path.with_name(f"{'-'.join(kept) or '-'}.conllu")


def splits_named(name: str) -> set[str]:
    """Return the splits that a name mentions."""
    return set(words_of(name)) & set(SPLITS)


def _longest_match(words: list[str], gold: Path) -> int:
    """Count the words of the gold's name that stand together among `words`. 0 if they do not."""
    if release := release_name(gold):
        folder = gold.parent.name
        spellings = [release.code + release.part, *[folder[3:]] * folder.startswith("UD_")]
        return max(
            len(own) * any(True for _ in _rests(words, own)) for own in map(words_of, spellings)
        )
    own = words_of(stem(gold))
    return len(own) * any(_OUTPUT_WORDS.issuperset(rest) for rest in _rests(words, own))


def _rests(words: list[str], wanted: list[str]) -> Iterable[list[str]]:
    """Yield what is left of `words` for each place at which `wanted` stands in them."""
    for start in range(len(words)):
        if words[start : start + len(wanted)] == wanted:
            yield words[:start] + words[start + len(wanted) :]
