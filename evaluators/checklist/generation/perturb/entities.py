"""Names, places and numbers in an example, each with what may stand in for it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from runtally.evaluators.checklist.generation.languages import JOINING, is_unspaced
from runtally.evaluators.checklist.generation.lexicons import Lexicons
from runtally.evaluators.checklist.generation.perturb.surface import whole_word_pattern
from runtally.evaluators.checklist.generation.sampling import SeededRandom

# What is replaced, and by what.
Change = tuple[str, str]

_CAPITALISED = re.compile(r"(?<![\w@#])(?=([^\W\d_a-z][^\W\d_]+)(?: ([A-Z][a-z][^\W\d_]*))?\b)")
# Not part of a word, a decimal, a date or a time.
_INTEGER = re.compile(
    rf"(?<!{JOINING})(?<![/#@])(?<!\d[.,:-])(?:0|[1-9]\d{{0,11}})"
    rf"(?!{JOINING}|[/月号点時]|[.,:-]\d|日(?!間)|时)"
)
# In a rating, the number is the sentiment.
_RATING = re.compile(
    r"\d+ out of \d+|\d+[ -]stars?|\d+ ?[%％]|\d+[颗つ]?星|星\d+|\d+分(?![钟鐘間])", re.IGNORECASE
)
# In short messages these stand for "to" and "for".
_NUMBER_WORDS = ("2", "4")
# With one of these before it, or a capital after it, a place is part of another name.
_QUALIFIERS = "New|Air|Latin|Central|(?:North|South|East|West)(?:ern)?"
_PLACE_PREFIXES = ("San ", "Santa ", "St ", "St. ", "Saint ", "Lake ", "Fort ", "Mount ")


def names(
    texts: Sequence[str], rng: SeededRandom, n: int, lexicons: Lexicons, part: str
) -> list[Change]:
    """List up to `n` changes for each person in the texts, to another name of the same sex.

    A person is a known first name, with any surname after it. `part` says what to change: `first`,
    `last` or `both`.
    """
    joined = "\n".join(texts)
    people = _places(lexicons).sub(lambda place: "-" * len(place[0]), joined)
    changes: list[Change] = []
    for found in _CAPITALISED.finditer(people):
        first, last = found[1], found[2]
        sex = next((name for name in ("male", "female") if first in lexicons[name]), None)
        if not sex or people.endswith(_PLACE_PREFIXES, 0, found.start()):
            continue
        firsts, lasts = (_unused(lexicons[name], joined, rng, n) for name in (sex, "last_name"))
        # A part that also stands alone would keep naming the old person.
        together = last and _count(first, joined) == _count(last, joined) == _count(
            f"{first} {last}", joined
        )
        if part == "last":
            changes += [(last, new) for new in lasts] if last else []
        elif part == "both" and together and last in lexicons["last_name"]:
            changes += [
                (f"{first} {last}", " ".join(new)) for new in zip(firsts, lasts, strict=False)
            ]
        else:
            changes += [(first, new) for new in firsts]
    return changes


def places(texts: Sequence[str], rng: SeededRandom, n: int, lexicons: Lexicons) -> list[Change]:
    """List up to `n` changes for each known city or country in the texts, to another one."""
    joined = "\n".join(texts)
    return [
        (place, new)
        for place in dict.fromkeys(_places(lexicons).findall(joined))
        if not re.search(
            rf"\b(?:{_QUALIFIERS}) {re.escape(place)}|{re.escape(place)} [A-Z][a-z]", joined
        )
        for new in _unused(
            lexicons["city" if place in lexicons["city"] else "country"], joined, rng, n
        )
    ]


def numbers(texts: Sequence[str], rng: SeededRandom, n: int) -> list[Change]:
    """List up to `n` changes for each whole number in the texts, by at most a fifth plus one.

    Ratings are left alone. No number becomes 1, which would change the grammar.
    """
    found = dict.fromkeys(_INTEGER.findall("\n".join(texts)))
    kept = {
        *_NUMBER_WORDS,
        "0",
        "1",
        *re.findall(r"\d+", " ".join(_RATING.findall(" ".join(texts)))),
    }
    changes: list[Change] = []
    for old in (number for number in found if number not in kept):
        reach = int(0.2 * int(old)) + 1
        near = range(max(int(old) - reach, 2), int(old) + reach + 1)
        drawn = (str(new) for new in rng.sample(near, n + len(found)))
        changes += [(old, new) for new in drawn if new not in found][:n]
    return changes


def changed(text: str, change: Change) -> str:
    """Return the text with every occurrence of an entity replaced."""
    old, new = change
    if old.isdigit():
        return _INTEGER.sub(lambda found: new if found[0] == old else found[0], text)
    return re.sub(whole_word_pattern(old), lambda _: new, text)


def _count(words: str, text: str) -> int:
    return len(re.findall(whole_word_pattern(words), text))


def _unused(words: Sequence[str], text: str, rng: SeededRandom, n: int) -> list[str]:
    return rng.sample([word for word in words if word not in text], n)


def _places(lexicons: Lexicons) -> re.Pattern[str]:
    return _any_of((*lexicons["city"], *lexicons["country"]))


@lru_cache(maxsize=8)
def _any_of(words: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = sorted(words, key=len, reverse=True)
    spaced, unspaced = (
        "|".join(re.escape(word) for word in longest_first if is_unspaced(word[:1]) == kind)
        or "(?!)"
        for kind in (False, True)
    )
    return re.compile(rf"(?<![@#])(?<!{JOINING})(?:{spaced})(?!{JOINING})|{unspaced}")
