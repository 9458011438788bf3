"""The units of a significance test, in words."""

import re
from collections.abc import Sequence

from runtally.records.metrics import Units


def units_text(units: Units) -> str:
    """Say what was taken as drawn by chance: `10 adjectives and 18 nouns`."""
    return _and([f"{count} {tag if count == 1 else _plural(tag)}" for tag, count in units.items()])


def scope_text(fixed: Units) -> str:
    """Write the words that limit a verdict, such as ` for just these 4 documents`.

    `fixed` has the tags that the change depends on, but that have too few values to generalise
    from. If it is empty, so is the result.
    """
    return f" for just these {units_text(fixed)}" if fixed else ""


def _plural(tag: str) -> str:
    """Put a tag's name in the plural, if it is a word with a regular one."""
    if not re.fullmatch(r"[A-Za-z_ ]*[a-z]", tag):
        return f"values of {tag}"
    if tag.endswith("s"):
        return f"{tag}es" if tag.endswith(("ss", "us")) else tag
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(x|ch|sh)$", r"\1e", tag)) + "s"


def _and(parts: Sequence[str]) -> str:
    return " and ".join([", ".join(parts[:-1]), parts[-1]]) if len(parts) > 1 else "".join(parts)
