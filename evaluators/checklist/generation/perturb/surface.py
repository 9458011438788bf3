"""Changes to spelling and form, and things added at the ends."""

import re
import string
from collections.abc import Sequence

from runtally.evaluators.checklist.generation.articles import article
from runtally.evaluators.checklist.generation.languages import JOINING, full_stop, is_unspaced
from runtally.evaluators.checklist.generation.sampling import SeededRandom

_FINAL_PUNCTUATION = re.compile(r"[.!?…,;:。！？\s]*")
# In Turkish, i keeps its dot as a capital, and I has none as a small letter.
_DOTTED_I = str.maketrans("i", "İ"), str.maketrans("Iİ", "ıi")
_ALPHABET = string.ascii_letters + string.digits


def typos(text: str, rng: SeededRandom, n: int, size: int) -> list[str]:
    """Make up to `n` variants, each with neighbouring letters swapped at `size` places."""
    places = [
        index
        for index in range(len(text) - 1)
        if text[index] != text[index + 1] and text[index : index + 2].isalpha()
    ]
    variants = []
    for first in rng.sample(places, n):
        letters, used = list(text), [first]
        while len(used) < size and (
            free := [p for p in places if all(abs(p - u) > 1 for u in used)]
        ):
            used.append(rng.choice(free))
        for index in used:
            letters[index], letters[index + 1] = letters[index + 1], letters[index]
        variants.append("".join(letters))
    return variants


def strip_punctuation(text: str) -> list[str]:
    """Make the variant without final punctuation, unless nothing would be left."""
    ending = _FINAL_PUNCTUATION.match(text[::-1])
    assert ending
    bare = text[: len(text) - ending.end()]
    return [bare] if bare else []


def punctuation(text: str) -> list[str]:
    """Make the variants without final punctuation, and with a full stop in its place."""
    return [
        variant for bare in strip_punctuation(text) for variant in (bare, bare + full_stop(bare))
    ]


def letter_case(text: str, language: str = "en") -> list[str]:
    """Make the variants in lower case, in upper case, and with each word capitalised."""
    up, down = _DOTTED_I if language in ("tr", "az") else ({}, {})
    title = re.sub(r"(?<!\S)\w", lambda found: found[0].translate(up).upper(), text)
    return [text.translate(down).lower(), text.translate(up).upper(), title]


def append(text: str, rng: SeededRandom, n: int, phrases: Sequence[str]) -> list[str]:
    """Make up to `n` variants, each with one of the phrases at the end."""
    return [_joined(_with_full_stop(text), phrase) for phrase in rng.sample(phrases, n)]


def add_sentence(text: str, rng: SeededRandom, n: int, sentences: Sequence[str]) -> list[str]:
    """Draw up to `n` sentences, and make variants with each at the end and at the start."""
    return [
        variant
        for sentence in rng.sample(sentences, n)
        for variant in (_joined(_with_full_stop(text), sentence), _joined(sentence, text))
    ]


def urls_and_handles(text: str, rng: SeededRandom, n: int) -> list[str]:
    """Make `n` variants, each with a random URL or @handle at the end or at the start."""
    variants = []
    for number in range(n):
        noise = "".join(rng.choice(_ALPHABET) for _ in range(7))
        extra = f"https://example.com/{noise}" if number % 2 else f"@{noise}"
        variants.append(f"{extra} {text}" if number % 4 > 1 else f"{text} {extra}")
    return variants


def replace_words(
    text: str, rng: SeededRandom, n: int, groups: Sequence[Sequence[str]], language: str = "en"
) -> list[str]:
    """Make up to `n` variants, each with one word or phrase replaced by another of its group."""
    variants = [
        replace_span(text, found.start(), found.end(), other, language)
        for group in groups
        for word in group
        for found in re.finditer(whole_word_pattern(word), text, re.IGNORECASE)
        for other in group
        if other != word
    ]
    return rng.sample(variants, n)


def whole_word_pattern(words: str) -> str:
    """Make a pattern that finds these words, but not inside a word, nor the "do" of "don't"."""
    before = "" if is_unspaced(words[:1]) else rf"(?<!{JOINING})(?<!\w['’])"
    after = "" if is_unspaced(words[-1:]) else rf"(?!{JOINING}|['’](?!s\b)\w)"
    return before + re.escape(words) + after


def replace_span(text: str, start: int, end: int, words: str, language: str = "en") -> str:
    """Replace `text[start:end]`, keeping its case and making any English "a" or "an" agree."""
    before = text[:start]
    if language == "en" and (found := re.search(r"(?<![\w'’-])([Aa])n? $", before)):
        before = f"{before[: found.start()]}{found[1]}{article(words)[1:]} "
    return before + match_case(words, text[start:end]) + text[end:]


def match_case(words: str, like: str) -> str:
    """Give `words` the capitals of `like`: all of them, the first, or no change."""
    if like.isupper() and sum(map(str.isalpha, like)) > 1:
        return words.upper()
    return words[:1].upper() + words[1:] if like[:1].isupper() else words


def _with_full_stop(text: str) -> str:
    text = text.rstrip()
    return text + full_stop(text) if text[-1:].isalnum() else text


def _joined(first: str, second: str) -> str:
    """Put two sentences together. A full-width stop has its own space."""
    return first + second if first.endswith(("。", "！", "？")) else f"{first} {second}"
