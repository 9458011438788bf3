"""What the log of decisions means: which entries stand, whatever order they arrive in."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from runtally.evaluators.rover.spans import Range, Spans, pack, unpack
from runtally.plugin import Decision


@dataclass(frozen=True, eq=False)
class Ruling:
    """One person's word on which entities lie in `covers`. With `spans` None, it only defers.

    `readings` is a hash of what they were shown. `replaces` names all the entries that it
    overrules, and those that they overruled.
    """

    entry: Decision
    covers: tuple[Range, ...]
    spans: Spans | None
    readings: str
    replaces: tuple[str, ...]

    @property
    def uuid(self) -> str:
        return self.entry.uuid


def ruling_entry(
    subject: str,
    author: str,
    note: str,
    covers: Sequence[Range],
    spans: Spans | None,
    readings: str,
    replaced: Iterable[Ruling],
) -> Decision:
    value = {
        "covers": [list(piece) for piece in covers],
        "spans": None if spans is None else pack(spans),
        "readings": readings,
        "replaces": sorted({uuid for old in replaced for uuid in (old.uuid, *old.replaces)}),
    }
    return Decision(subject, author, value, note)


def undoing_entry(ruling: Ruling, author: str) -> Decision:
    return Decision(ruling.entry.subject, author, {"undoes": ruling.uuid})


class Rulings:
    """A ruling stands unless it was undone, or replaced by one that was not."""

    def __init__(self) -> None:
        self.known: dict[str, Ruling] = {}
        self.undone: set[str] = set()
        self._replaced: Counter[str] = Counter()

    def stands(self, ruling: Ruling) -> bool:
        return ruling.uuid not in self.undone and not self._replaced[ruling.uuid]

    def take(self, entry: Decision) -> list[Ruling]:
        """The rulings whose standing this may have changed. An entry seen before changes none."""
        value = entry.value
        if "undoes" in value:
            if value["undoes"] in self.undone:
                return []
            self.undone.add(value["undoes"])
            ruling = self.known.get(value["undoes"])
            if ruling is None:
                return []
            self._replaced.subtract(ruling.replaces)
        else:
            if entry.uuid in self.known:
                return []
            ruling = self.known[entry.uuid] = Ruling(
                entry,
                tuple((start, end) for start, end in value["covers"]),
                None if value["spans"] is None else unpack(value["spans"]),
                value["readings"],
                tuple(value["replaces"]),
            )
            if entry.uuid not in self.undone:
                self._replaced.update(ruling.replaces)
        return [ruling, *(self.known[uuid] for uuid in ruling.replaces if uuid in self.known)]
