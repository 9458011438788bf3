"""Which words differ between an example and its variant."""

import re
from difflib import SequenceMatcher

from runtally.evaluators.checklist.shapes import Example, texts_of

_WORD = re.compile(r"\w+|\s+|.")

# Words that stayed, then those that went, then those that came.
Stretch = tuple[str, str, str]


def stretches(original: str, variant: str) -> list[Stretch]:
    old, new = _WORD.findall(original), _WORD.findall(variant)
    # Most variants differ in one place, and the ends that they share need no search.
    shared = min(len(old), len(new))
    head = next((n for n in range(shared) if old[n] != new[n]), shared)
    tail = next((n for n in range(shared - head) if old[-1 - n] != new[-1 - n]), shared - head)
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    found: list[Stretch] = []
    kept = "".join(old[:head])
    for kind, a, b, c, d in SequenceMatcher(str.isspace, before, after).get_opcodes():
        if kind == "equal":
            kept += "".join(before[a:b])
        else:
            found.append((kept, "".join(before[a:b]), "".join(after[c:d])))
            kept = ""
    return [*found, (kept + "".join(old[len(old) - tail :]), "", "")]


def marked(gone: str, come: str) -> tuple[str, str]:
    """As in a word diff, so that it reads without colour."""
    return f"[-{gone}-]" if gone else "", f"{{+{come}+}}" if come else ""


def edit_summary(original: Example, variant: Example) -> str:
    edits = (
        "".join(marked(gone, come))
        for old, new in zip(texts_of(original), texts_of(variant), strict=True)
        for _, gone, come in stretches(old, new)
    )
    return " … ".join(dict.fromkeys(filter(None, edits))) or "no change"
