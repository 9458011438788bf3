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


class SpanChoice(NamedTuple):
    """Which entities lie in `covers`; None only defers. `readings` hashes what was on offer there.

    A span may reach out of `covers`, over entities that stay as they are.
    """

    covers: tuple[Range, ...]
    spans: Spans | None
    readings: str


@dataclass(frozen=True, eq=False)
class LoggedChoice:
    """One say of a log entry. `replaces` names all that it overrules, and what those overruled.

    One that was made on another version of the text has moved by `shift` characters. If its own
    words were edited it decides nothing, and `outdated` says what became of them.
    """

    uuid: str
    decision: Decision
    covers: tuple[Range, ...]
    spans: Spans | None
    readings: str
    replaces: tuple[str, ...]
    shift: int = 0
    outdated: tuple[Range, ...] | None = None

    @cached_property
    def reach(self) -> tuple[Range, ...]:
        return merged([*self.covers, *covered(self.spans or ())])


def make_decision(
    document: Document,
    author: str,
    note: str,
    choices: Sequence[SpanChoice],
    replaced: Iterable[LoggedChoice],
) -> Decision:
    """The first say is the decision; any others are what it spares of those that it replaces."""
    value = {
        "says": [
            {
                "covers": [list(piece) for piece in choice.covers],
                "spans": None if choice.spans is None else pack(choice.spans),
                "readings": choice.readings,
            }
            for choice in choices
        ],
        "replaces": lineage(replaced),
        "document": [document.name, document.path],
    }
    return Decision(document.digest, author, value, note)


def lineage(choices: Iterable[LoggedChoice]) -> list[str]:
    return sorted({uuid for choice in choices for uuid in (choice.uuid, *choice.replaces)})


def make_undo(decision: Decision, author: str) -> Decision:
    return Decision(decision.subject, author, {"undoes": decision.uuid})


class ChoiceLog:
    """A ruling stands unless its entry was undone, or it was replaced by one that was not."""

    def __init__(self) -> None:
        self.known: dict[str, LoggedChoice] = {}
        self.of_decision: dict[str, list[LoggedChoice]] = {}
        self._undone: set[str] = set()
        self._replaced: Counter[str] = Counter()

    def is_undone(self, decision: Decision) -> bool:
        return decision.uuid in self._undone

    def stands(self, choice: LoggedChoice) -> bool:
        return not self.is_undone(choice.decision) and not self._replaced[choice.uuid]

    def take(self, decision: Decision) -> list[LoggedChoice]:
        """The rulings whose standing this may have changed. An entry seen before changes none."""
        value = decision.value
        if "undoes" in value:
            choices = (
                [] if value["undoes"] in self._undone else self.of_decision.get(value["undoes"], [])
            )
            self._undone.add(value["undoes"])
            self._replaced.subtract(choices[0].replaces if choices else ())
        elif decision.uuid in self.of_decision:
            choices = []
        else:
            choices = self.of_decision[decision.uuid] = [
                LoggedChoice(
                    f"{decision.uuid}/{number}",
                    decision,
                    tuple((start, end) for start, end in choice["covers"]),
                    None if choice["spans"] is None else unpack(choice["spans"]),
                    choice["readings"],
                    tuple(value["replaces"]),
                    choice.get("shift", 0),
                    choice.get("outdated"),
                )
                for number, choice in enumerate(value["says"])
            ]
            self.known.update((choice.uuid, choice) for choice in choices)
            self._replaced.update(() if self.is_undone(decision) else value["replaces"])
        replaced = (self.known.get(uuid) for choice in choices[:1] for uuid in choice.replaces)
        return [*filter(None, replaced), *choices]
