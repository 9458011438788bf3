"""Changes to spelling and form, and things added at the ends."""

import re
import string
from collections.abc import Sequence

from runtally.evaluators.checklist.generation.articles import article
from runtally.evaluators.checklist.generation.sampling import Draws

_FINAL_PUNCTUATION = re.compile(r"[.!?…,;:。！？\s]*")
_ALPHABET = string.ascii_letters + string.digits


def typos(text: str, draws: Draws, n: int, size: int) -> list[str]:
    """Swap neighbouring letters that differ, at `size` places."""
    places = [
        index
        for index in range(len(text) - 1)
        if text[index] != text[index + 1] and text[index : index + 2].isalpha()
    ]
    variants = []
    for first in draws.sample(places, n):
        letters, used = list(text), [first]
        while len(used) < size and (
            free := [p for p in places if all(abs(p - u) > 1 for u in used)]
        ):
            used.append(draws.choice(free))
        for index in used:
            letters[index], letters[index + 1] = letters[index + 1], letters[index]
        variants.append("".join(letters))
    return variants


def strip_punctuation(text: str) -> list[str]:
    ending = _FINAL_PUNCTUATION.match(text[::-1])
    assert ending
    bare = text[: len(text) - ending.end()]
    return [bare] if bare else []


def punctuation(text: str) -> list[str]:
    return [variant for bare in strip_punctuation(text) for variant in (bare, f"{bare}.")]


def letter_case(text: str) -> list[str]:
    return [text.lower(), text.upper(), re.sub(r"(?<!\S)\w", lambda found: found[0].upper(), text)]


def append(text: str, draws: Draws, n: int, phrases: Sequence[str]) -> list[str]:
    return [f"{_closed(text)} {phrase}" for phrase in draws.sample(phrases, n)]


def add_sentence(text: str, draws: Draws, n: int, sentences: Sequence[str]) -> list[str]:
    """Each at the end, and at the start."""
    return [
        variant
        for sentence in draws.sample(sentences, n)
        for variant in (f"{_closed(text)} {sentence}", f"{sentence} {text}")
    ]


def urls_and_handles(text: str, draws: Draws, n: int) -> list[str]:
    variants = []
    for number in range(n):
        noise = "".join(draws.choice(_ALPHABET) for _ in range(7))
        extra = f"https://example.com/{noise}" if number % 2 else f"@{noise}"
        variants.append(f"{extra} {text}" if number % 4 > 1 else f"{text} {extra}")
    return variants


def replace_words(text: str, draws: Draws, n: int, groups: Sequence[Sequence[str]]) -> list[str]:
    """One word or phrase at a time, by another of its group."""
    variants = [
        put(text, found.start(), found.end(), other)
        for group in groups
        for word in group
        for found in re.finditer(whole(word), text, re.IGNORECASE)
        for other in group
        if other != word
    ]
    return draws.sample(variants, n)


def whole(words: str) -> str:
    """A pattern that does not match inside a word, or before the n't of "don't"."""
    return rf"(?<!\w)(?<!\w['’]){re.escape(words)}(?!\w|['’](?!s\b)\w)"


def put(text: str, start: int, end: int, words: str) -> str:
    """In the case of what it replaces, and with the a or an before it made to agree."""
    before = text[:start]
    if found := re.search(r"(?<![\w'’-])([Aa])n? $", before):
        before = f"{before[: found.start()]}{found[1]}{article(words)[1:]} "
    return before + cased(words, text[start:end]) + text[end:]


def cased(words: str, like: str) -> str:
    if like.isupper() and sum(map(str.isalpha, like)) > 1:
        return words.upper()
    return words[:1].upper() + words[1:] if like[:1].isupper() else words


def _closed(text: str) -> str:
    text = text.rstrip()
    return f"{text}." if text[-1:].isalnum() else text
