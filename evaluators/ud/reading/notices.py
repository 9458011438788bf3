"""Warnings about single files, and their summary for a run: each kind once, the gravest first."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from runtally.plugin.display import counted

# The gravest first: what leaves scores out, then what may have lowered them, then what was mended.
KINDS = (
    "bad file",
    "missing file",
    "no heads",
    "cycle",
    "several roots",
    "no root",
    "out of range",
    "no head",
    "absent columns",
    "capitals",
    "padded",
    "bare feature",
    "bad deps",
    "unused pattern",
    "not scored",
    "treebanks left out",
    "no training file",
    "tokens missing",
    "tokens ignored",
    "white token",
    "no blank",
    "stray blank",
    "spaces for tabs",
    "composed",
    "grameval",
)
_MOST_NAMES = 12


class Notice(NamedTuple):
    """A warning about one file.

    Attributes:
        kind: One of `KINDS`.
        text: The whole warning, which names the file.
        times: How often the file has that defect, if it is counted.
    """

    kind: str
    text: str
    times: int = 0


def summarise(notices: Iterable[tuple[str, Notice]]) -> list[str]:
    """Word one warning for each kind: that of its first file, and how many more there are.

    Args:
        notices: Each with its file's owner, which is a system's name or "the gold".
    """
    by_kind: dict[str, dict[Notice, str]] = defaultdict(dict)
    for owner, notice in notices:
        by_kind[notice.kind].setdefault(notice, owner)
    return [_summary(by_kind[kind]) for kind in sorted(by_kind, key=KINDS.index)]


def _summary(owners: dict[Notice, str]) -> str:
    first, *others = owners
    if not others:
        return first.text
    names = list(dict.fromkeys(owners[notice] for notice in others))
    listed = ", ".join(names[:_MOST_NAMES])
    listed += f" and {len(names) - _MOST_NAMES} more" if names[_MOST_NAMES:] else ""
    times = sum(notice.times for notice in owners)
    in_all = f" ({times:,} in all)" if times else ""
    return f"{first.text}; likewise for {counted(len(others), 'more file')}, of {listed}{in_all}"
