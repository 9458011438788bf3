"""What was odd about the input, and how that is told without drowning the reader."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

_SHOWN_OF_A_KIND = 5
_PLACES_NAMED = 20


class Note(NamedTuple):
    kind: str
    where: str
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


def summarise(notes: Iterable[Note]) -> list[str]:
    """The first few of each kind in full, and the places of the next."""
    kinds = defaultdict(list)
    for note in notes:
        kinds[note.kind].append(note)
    told: list[str] = []
    for kind, found in kinds.items():
        told += map(str, found[:_SHOWN_OF_A_KIND])
        if rest := found[_SHOWN_OF_A_KIND:]:
            places = ", ".join("/".join(n.where.split("/")[-2:]) for n in rest[:_PLACES_NAMED])
            more = ", ..." if len(rest) > _PLACES_NAMED else ""
            told.append(
                f"{len(rest)} more of the kind '{kind}', at {places}{more};"
                " 'runtally rover check' lists them all"
            )
    return told
