"""Expanding and making English contractions."""

import re

from runtally.evaluators.checklist.generation.perturb.surface import match_case

_IRREGULAR = {"can't": "cannot", "won't": "will not", "shan't": "shall not", "let's": "let us"}
_NEGATED = "is|are|was|were|do|does|did|has|have|had|would|could|should|must"
_ENDINGS = {"m": "am", "re": "are", "ve": "have", "ll": "will", "s": "is", "d": "would"}
_SUBJECTS = "i|you|he|she|it|we|they|that|there|here|what|who|where|how"
_ADVERBS = r"(?:(?:not|never|always|already|just|ever|also|only|\w+ly) )*"
# After these, 's is "has". Most other participles are adjectives too: "it's broken".
_PERFECT = re.compile(rf" {_ADVERBS}(?:been|got|gotten|gone|had|become|happened)\b", re.IGNORECASE)
_PARTICIPLE = re.compile(
    rf" {_ADVERBS}(?:been|got|gone|had|done|seen|made|taken|given|known|left|lost|heard|told|said"
    r"|found|thought|paid|bought|better|\w+[^e\W]ed)\b",
    re.IGNORECASE,
)
# A participle with an object is no adjective: "he's lost my bag".
_OBJECT = re.compile(r" (?:me|us|him|them|my|your|his|her|our|their|the|an?)\b", re.IGNORECASE)
_PRONOUN = re.compile(r" (?:i|you|he|she|it|we|they|there)\b", re.IGNORECASE)
_QUESTION_START = re.compile(r"(?:^|[.!?,] |\b(?:why|what|who|how|where|when) )\Z", re.IGNORECASE)
# After these, "you" and "it" are no subjects: "the people with you are rude".
_NO_CONTRACTION_AFTER = re.compile(
    r"\b(?:with|of|to|for|at|like|from|about|as|than) \Z", re.IGNORECASE
)
_SHORT = re.compile(
    rf"\b(?:(?:ca|wo|sha|{_NEGATED})n['’]t|let['’]s|(?:{_SUBJECTS})['’](?:{'|'.join(_ENDINGS)}))\b",
    re.IGNORECASE,
)
# A subject and its verb contract only before more words: never "I know what it's".
_LONG = re.compile(
    r"\b(?:(?:i am|(?:you|we|they) are|(?:he|she|it|that|there|what|who) is"
    r"|(?:i|you|we|they) have|(?:i|you|he|she|we|they) (?:will|would)|it will)"
    r"(?= \w)(?! (?:and|but|or|because)\b)"
    rf"|cannot|(?:can|will|{_NEGATED}) not)\b",
    re.IGNORECASE,
)


def expand(text: str) -> str:
    """Write each contraction out, wherever the result is still English."""

    def spelt_out(found: re.Match[str]) -> str:
        short = found[0].lower().replace("’", "'")
        opens = _QUESTION_START.search(text, 0, found.start())
        if short.endswith("n't") and opens and (_PRONOUN.match(text, found.end()) or "?" in text):
            return found[0]  # "Why do not you" is no English.
        participle = _PARTICIPLE.match(text, found.end())
        if short in _IRREGULAR or short.endswith("n't"):
            return match_case(_IRREGULAR.get(short, f"{short[:-3]} not"), found[0])
        subject, ending = short.split("'")
        verb = _ENDINGS[ending]
        if ending == "s" and (
            _PERFECT.match(text, found.end())
            or (participle and _OBJECT.match(text, participle.end()))
        ):
            verb = "has"
        elif ending == "d" and participle:
            verb = "had"
        return match_case(f"{subject} {verb}", found[0])

    return _SHORT.sub(spelt_out, text)


def contract(text: str) -> str:
    """Contract each phrase that English can contract where it stands."""

    def shortened(found: re.Match[str]) -> str:
        long = found[0].lower().replace("can not", "cannot")
        first, _, second = long.partition(" ")
        if first in ("you", "it") and _NO_CONTRACTION_AFTER.search(text, 0, found.start()):
            return found[0]
        if second == "have" and not _PARTICIPLE.match(text, found.end()):
            return found[0]
        short = next((s for s, spelt in _IRREGULAR.items() if spelt == long), None)
        endings = {verb: f"'{ending}" for ending, verb in _ENDINGS.items()} | {"not": "n't"}
        return match_case(short or first + endings[second], found[0])

    return _LONG.sub(shortened, text)


def contractions(text: str) -> list[str]:
    """Return the text expanded and the text contracted, where those differ from it."""
    return [variant for variant in (expand(text), contract(text)) if variant != text]
