"""What was odd about the input, and how that is told without drowning the reader."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

_SHOWN_OF_A_KIND = 5
_PLACES_NAMED = 20


class FileWarning(NamedTuple):
    kind: str
    where: str
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


def summarise(warnings: Iterable[FileWarning]) -> list[str]:
    """The first few of each kind in full, and the places of the next."""
    kinds = defaultdict(list)
    for warning in warnings:
        kinds[warning.kind].append(warning)
    messages: list[str] = []
    for kind, found in kinds.items():
        messages += map(str, found[:_SHOWN_OF_A_KIND])
        if rest := found[_SHOWN_OF_A_KIND:]:
            places = ", ".join("/".join(n.where.split("/")[-2:]) for n in rest[:_PLACES_NAMED])
            more = ", ..." if len(rest) > _PLACES_NAMED else ""
            messages.append(
                f"{len(rest)} more of the kind '{kind}', at {places}{more};"
                " 'runtally rover check' lists them all"
            )
    return messages
