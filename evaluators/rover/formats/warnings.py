"""Warnings about input files, and a summary of them that stays short."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

_SHOWN_OF_A_KIND = 5
_PLACES_NAMED = 20


class FileWarning(NamedTuple):
    """Something odd at `where`, a path with perhaps a line. Those of a `kind` are summed up."""

    kind: str
    where: str
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


def summarise(warnings: Iterable[FileWarning]) -> list[str]:
    """Give the first few warnings of each kind in full, and only the places of the rest."""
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
