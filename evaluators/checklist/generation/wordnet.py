"""Reading WordNet's own database files, as Debian's wordnet-base installs them."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from runtally.plugin import InputError
from runtally.plugin.files.paths import locate
from runtally.plugin.files.text import read_bytes

_DEFAULT_FOLDER = "/usr/share/wordnet"
_PARTS = {"n": "noun", "v": "verb", "a": "adj", "s": "adj", "r": "adv"}
# The pointers to follow from a sense, one after the other. "&" leads to similar adjectives.
_ROUTES = {
    "synonyms": [(), ("&",)],
    "antonyms": [("!",), ("!", "&"), ("&", "!")],
    "hypernyms": [("@",), ("@", "@")],
    "hyponyms": [("~",), ("~", "~")],
    "related": [("@", "~"), ("&",), ("^",)],
}

_Address = tuple[str, int]


class _Synset(NamedTuple):
    words: list[str]
    pointers: list[tuple[str, _Address]]


class WordNet:
    """Finds related words in WordNet.

    Args:
        given: Its folder, relative to `folder`. If None, `$WNSEARCHDIR` or the system's.

    Raises:
        InputError: That folder holds no WordNet.
    """

    def __init__(self, given: str | None, folder: Path) -> None:
        self._folder = locate(folder, given or os.environ.get("WNSEARCHDIR") or _DEFAULT_FOLDER)
        if not (self._folder / "index.noun").is_file():
            hint = "Install it (Debian: wordnet-base), or name its dict folder with --wordnet."
            raise InputError("holds no WordNet", where=self._folder, hint=hint)

    def related(self, word: str, relation: str) -> list[str]:
        """List the single words in a relation to a dictionary form, commonest senses first."""
        found = []
        for sense in self._senses.get(word.lower(), ()):
            for route in _ROUTES[relation]:
                reached = [sense]
                for symbol in route:
                    pointers = (p for address in reached for p in self._synset(address).pointers)
                    reached = [target for kind, target in pointers if kind == symbol]
                found += [other for address in reached for other in self._synset(address).words]
        return _other_words(found, word)

    def closest_synonyms(self, word: str) -> list[str]:
        """List the synonyms of a word's commonest sense in each part of speech."""
        firsts = dict(reversed(self._senses.get(word.lower(), ())))
        return _other_words(
            [w for sense in firsts.items() for w in self._synset(sense).words], word
        )

    @cached_property
    def _senses(self) -> dict[str, list[_Address]]:
        senses: dict[str, list[_Address]] = {}
        for part in ("adj", "adv", "verb", "noun"):
            for line in read_bytes(self._folder / f"index.{part}").decode("latin-1").splitlines():
                if line[:1].strip():  # The licence at the top is indented.
                    fields = line.split()
                    offsets = fields[-int(fields[2]) :]
                    senses.setdefault(fields[0], []).extend((part, int(n)) for n in offsets)
        return senses

    @cached_property
    def _data(self) -> dict[str, bytes]:
        # Offsets count a line end as one byte, which a copy made on Windows has changed.
        files = {part: read_bytes(self._folder / f"data.{part}") for part in set(_PARTS.values())}
        return {part: data.replace(b"\r\n", b"\n") for part, data in files.items()}

    def _synset(self, address: _Address) -> _Synset:
        part, offset = address
        data = self._data[part]
        fields = data[offset : data.find(b"|", offset)].decode("latin-1").split()
        if not fields or fields[0] != f"{offset:08}":
            raise InputError(f"does not match index.{part}", where=self._folder / f"data.{part}")
        end = 4 + 2 * int(fields[3], 16)
        starts = range(end + 1, end + 1 + 4 * int(fields[end]), 4)
        return _Synset(
            [re.sub(r"\(\w+\)$", "", word) for word in fields[4:end:2]],
            [(fields[n], (_PARTS[fields[n + 2]], int(fields[n + 1]))) for n in starts],
        )


def _other_words(found: list[str], word: str) -> list[str]:
    return [w for w in dict.fromkeys(found) if "_" not in w and w.lower() != word.lower()]
