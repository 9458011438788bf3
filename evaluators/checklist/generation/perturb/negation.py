"""Adding and removing "not" at an English text's first verb. What it cannot parse, it leaves."""

import re
from functools import cache

from runtally.evaluators.checklist.generation.lexicons import built_in
from runtally.evaluators.checklist.generation.perturb.surface import match_case

_AUXILIARY = "am|is|are|was|were|will|would|can|could|shall|should|may|might|must"
_DO_OR_HAVE = "do|does|did|has|have|had"
_NEGATIVE = re.compile(r"\b(?:not|never|no|nobody|nothing|none|cannot|hardly)\b|n['’]t\b", re.I)
_NOT = re.compile(
    rf"\b(?:(can)(?:not|['’]t)|(wo|sha|{_AUXILIARY}|{_DO_OR_HAVE})(?:n['’]t| not))\b"
    r"|(['’](?:s|m|re|ve|ll|d)) not\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d]+(?:['’]\w+)?|[.!?]")
_PRONOUNS = {"i", "you", "he", "she", "it", "we", "they", "this", "that", "there"}
_DETERMINERS = {"the", "a", "an", "my", "your", "our", "their", "his", "her", "its", "to", "of"}


def add_negation(text: str) -> list[str]:
    """Negate the first verb. Return no variant if the text is negative, or has no known verb."""
    if _NEGATIVE.search(text):
        return []
    words = list(_WORD.finditer(text))
    lower = [word[0].lower().replace("’", "'") for word in words]
    for index, (found, word) in enumerate(zip(words, lower, strict=True)):
        before, after = lower[index - 1] if index else "", "".join(lower[index + 1 : index + 2])
        if word in ".!?":
            break
        if before in _DETERMINERS:
            continue
        perfect = after in ("been", "got") or after.endswith(("ed", "en"))
        is_auxiliary = re.fullmatch(f"{_AUXILIARY}|do|does|did", word) or (
            word in ("has", "have", "had") and perfect
        )
        subject, _, ending = word.partition("'")
        if is_auxiliary and after in _PRONOUNS and text.rstrip().endswith("?"):
            return [_insert(text, words[index + 1].end())]
        if is_auxiliary and word == "can" and index:
            return [f"{text[: found.end()]}not{text[found.end() :]}"]
        if (is_auxiliary and index) or (ending and subject in _PRONOUNS):
            return [_insert(text, found.end())]
        if word in _verbs() and index:
            base, helper = _verbs()[word]
            # A bare verb looks like a noun, unless a pronoun stands before it.
            adverb = before.endswith("ly") and index > 1 and lower[index - 2] in _PRONOUNS
            if helper != "do" or before in _PRONOUNS or adverb:
                negated = match_case(f"{helper} not {base}", found[0])
                return [text[: found.start()] + negated + text[found.end() :]]
    return []


def remove_negation(text: str) -> list[str]:
    """Remove the first "not", mending the verb. Return no variant if there is none."""
    found = _NOT.search(text)
    if not found:
        return []
    verb = found[1] or found[2] or found[3]
    verb = match_case({"wo": "will", "sha": "shall"}.get(verb.lower(), verb), verb)
    before, after = text[: found.start()], text[found.end() :]
    main = re.match(r" ((?:\w+ly |even |ever )?)(\w+)", after)
    if main and verb.lower() in ("do", "does", "did"):
        forms = {helper: form for form, (base, helper) in _verbs().items() if base == main[2]}
        if verb.lower() in forms:
            return [before + match_case(main[1] + forms[verb.lower()], verb) + after[main.end() :]]
    return [before + verb + after]


def _insert(text: str, offset: int) -> str:
    return f"{text[:offset]} {'NOT' if text.isupper() else 'not'}{text[offset:]}"


@cache
def _verbs() -> dict[str, tuple[str, str]]:
    """Map each form of a known verb to its base and the form of "do" that carries its tense."""
    forms = {}
    for entry in built_in()["verb_forms"]:
        base, _, past = entry.partition("/")
        stem = re.sub(r"(?<=[^aeiou])y$", "i", base)
        third = stem + ("es" if re.search(r"(?:[sxzio]|[cs]h)$", stem) else "s")
        forms[past or f"{stem.removesuffix('e')}ed"] = base, "did"
        forms["has" if base == "have" else third] = base, "does"
        forms[base] = base, "do"
    return forms
