"""Choosing "a" or "an". The inflect package does this too, but takes over a second to import."""

import re
import unicodedata

_SILENT_H = r"hour(?!i)|heir|hones|honou?r|hors d"
_CONSONANT_SOUND = (
    r"e[uw]|onc?e\b|one-|ouija|u[bcfgkrstv][aeiou]|ukr|unani"
    r"|uni(?!mp|nf|nt|nv|ns|nh|nj|nd|nc|de|mag|ro)"
)
# Letters whose names begin with a vowel.
_SPELT_VOWELS = "AEFHILMNORSX"


def article(words: str) -> str:
    """Return "a" or "an", by the sound with which the words begin."""
    first = unicodedata.normalize("NFKD", words).lstrip("\"'“‘([ $£€")
    if number := re.match(r"\d[\d,]*", first):
        digits = number[0].replace(",", "")
        as_hundreds = len(digits) % 3 == 2 or (len(digits) == 4 and "," not in number[0])
        return "an" if digits[0] == "8" or (digits[:2] in ("11", "18") and as_hundreds) else "a"
    # A lone letter, or capitals that are too few or too hard to be read as a word: "an FBI agent".
    if re.match(r"[A-Za-z](?:[-.\d]|$)|[A-Z]{2,3}\b|[B-DF-HJ-NP-TV-Z]{3}", first):
        return "an" if first[0].upper() in _SPELT_VOWELS else "a"
    lower = first.lower()
    if re.match(_SILENT_H, lower):
        return "an"
    return "an" if re.match("[aeiou]", lower) and not re.match(_CONSONANT_SOUND, lower) else "a"
