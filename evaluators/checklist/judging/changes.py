"""Which words differ between an example and its variant."""

import re
from difflib import SequenceMatcher

from runtally.evaluators.checklist.shapes import Example, texts_of

_WORD = re.compile(r"\w+|\s+|.")
_FULL_STOP = re.compile(r"^[.。]\s*(?=\w)")
# Each of these is drawn at random, so only its kind can be shared by several variants.
_RANDOM_ADDITIONS = {"a URL": re.compile(r"https?://\S+"), "an @handle": re.compile(r"@\w+")}

# Words that stayed, then those that went, then those that came.
DiffPart = tuple[str, str, str]


def word_diff(original: str, variant: str) -> list[DiffPart]:
    """Compare two texts word by word, as parts of kept, then removed, then added text."""
    old, new = _WORD.findall(original), _WORD.findall(variant)
    # Most variants differ in one place, and the ends that they share need no search.
    shared = min(len(old), len(new))
    head = next((n for n in range(shared) if old[n] != new[n]), shared)
    tail = next((n for n in range(shared - head) if old[-1 - n] != new[-1 - n]), shared - head)
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    found: list[DiffPart] = []
    kept = "".join(old[:head])
    for kind, a, b, c, d in SequenceMatcher(str.isspace, before, after).get_opcodes():
        if kind == "equal":
            kept += "".join(before[a:b])
        else:
            found.append((kept, "".join(before[a:b]), "".join(after[c:d])))
            kept = ""
    return [*found, (kept + "".join(old[len(old) - tail :]), "", "")]


def mark_change(removed: str, added: str) -> tuple[str, str]:
    """Write `[-removed-]` and `{+added+}`, so that a change can be read without colour."""
    return f"[-{removed}-]" if removed else "", f"{{+{added}+}}" if added else ""


def edit_summary(original: Example, variant: Example) -> str:
    """Describe in one line what was removed from an example and added to make its variant."""
    edits = (
        "".join(mark_change(removed, added))
        for old, new in zip(texts_of(original), texts_of(variant), strict=True)
        for _, removed, added in word_diff(old, new)
    )
    return " … ".join(dict.fromkeys(filter(None, edits))) or "no change"


def describe_edits(original: Example, variant: Example) -> list[str]:
    """List what was done to make a variant, in words that other variants with that edit share."""
    edits = []
    for old, new in zip(texts_of(original), texts_of(variant), strict=True):
        if old != new and old.casefold() == new.casefold():
            case = "upper" if new.isupper() else "lower" if new.islower() else "title"
            edits.append(f"in {case} case")
            continue
        for _, removed, added in word_diff(old, new):
            for verb, words in (("removing", removed), ("adding", added)):
                if words := _FULL_STOP.sub("", words).strip():
                    kinds = (
                        kind for kind, form in _RANDOM_ADDITIONS.items() if form.fullmatch(words)
                    )
                    edits.append(f"{verb} " + next(kinds, f'"{words}"'))
    return list(dict.fromkeys(edits))
