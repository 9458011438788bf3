"""What the log of decisions means: which entries stand, whatever order they arrive in."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.spans import Range, Spans, covered, merged, pack, unpack
from runtally.plugin import Decision

# These stand in for the hash of the readings, so that a decision is flagged for review.
LINE_EDITED = "line edited"
READINGS_CHANGED = "readings changed"


class Say(NamedTuple):
    """Which entities lie in `covers`; None only defers. `readings` hashes what was on offer there.

    A span may reach out of `covers`, over entities that stay as they are.
    """

    covers: tuple[Range, ...]
    spans: Spans | None
    readings: str


@dataclass(frozen=True, eq=False)
class Ruling:
    """One say of a log entry. `replaces` names all that it overrules, and what those overruled.

    One that was made on another version of the text has moved by `shift` characters. If its own
    words were edited it decides nothing, and `outdated` says what became of them.
    """

    uuid: str
    entry: Decision
    covers: tuple[Range, ...]
    spans: Spans | None
    readings: str
    replaces: tuple[str, ...]
    shift: int = 0
    outdated: tuple[Range, ...] | None = None

    @cached_property
    def reach(self) -> tuple[Range, ...]:
        return merged([*self.covers, *covered(self.spans or ())])


def ruling_entry(
    document: Document, author: str, note: str, says: Sequence[Say], replaced: Iterable[Ruling]
) -> Decision:
    """The first say is the decision; any others are what it spares of those that it replaces."""
    value = {
        "says": [
            {
                "covers": [list(piece) for piece in say.covers],
                "spans": None if say.spans is None else pack(say.spans),
                "readings": say.readings,
            }
            for say in says
        ],
        "replaces": lineage(replaced),
        "document": [document.name, document.path],
    }
    return Decision(document.digest, author, value, note)


def lineage(rulings: Iterable[Ruling]) -> list[str]:
    return sorted({uuid for ruling in rulings for uuid in (ruling.uuid, *ruling.replaces)})


def undoing_entry(entry: Decision, author: str) -> Decision:
    return Decision(entry.subject, author, {"undoes": entry.uuid})


class Rulings:
    """A ruling stands unless its entry was undone, or it was replaced by one that was not."""

    def __init__(self) -> None:
        self.known: dict[str, Ruling] = {}
        self.of_entry: dict[str, list[Ruling]] = {}
        self._undone: set[str] = set()
        self._replaced: Counter[str] = Counter()

    def is_undone(self, entry: Decision) -> bool:
        return entry.uuid in self._undone

    def stands(self, ruling: Ruling) -> bool:
        return not self.is_undone(ruling.entry) and not self._replaced[ruling.uuid]

    def take(self, entry: Decision) -> list[Ruling]:
        """The rulings whose standing this may have changed. An entry seen before changes none."""
        value = entry.value
        if "undoes" in value:
            rulings = (
                [] if value["undoes"] in self._undone else self.of_entry.get(value["undoes"], [])
            )
            self._undone.add(value["undoes"])
            self._replaced.subtract(rulings[0].replaces if rulings else ())
        elif entry.uuid in self.of_entry:
            rulings = []
        else:
            rulings = self.of_entry[entry.uuid] = [
                Ruling(
                    f"{entry.uuid}/{number}",
                    entry,
                    tuple((start, end) for start, end in say["covers"]),
                    None if say["spans"] is None else unpack(say["spans"]),
                    say["readings"],
                    tuple(value["replaces"]),
                    say.get("shift", 0),
                    say.get("outdated"),
                )
                for number, say in enumerate(value["says"])
            ]
            self.known.update((ruling.uuid, ruling) for ruling in rulings)
            self._replaced.update(() if self.is_undone(entry) else value["replaces"])
        replaced = (self.known.get(uuid) for ruling in rulings[:1] for uuid in ruling.replaces)
        return [*filter(None, replaced), *rulings]
