"""What the log of decisions means: which choices stand, whatever order they arrive in.

A `Decision` is an entry of the store's log. It either undoes another, or holds one or more choices
under the key `says`: first the one that was made, then what is left of those that it replaces.
"""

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
    """Which entities a stretch of text has, before that is logged.

    Attributes:
        covers: The ranges that it decides.
        spans: Their entities, or None to defer. One may reach out of `covers`, over entities that
            stay as they are.
        readings: A hash of the readings that were on offer there.
    """

    covers: tuple[Range, ...]
    spans: Spans | None
    readings: str


@dataclass(frozen=True, eq=False)
class LoggedChoice:
    """One choice of a logged decision. `covers`, `spans` and `readings` are a `SpanChoice`'s.

    Attributes:
        uuid: The decision's id, a slash, and the choice's number in it.
        decision: The log's entry, with its author, time and note.
        replaces: The ids of all the choices that it overrules, and of those that they overruled.
        shift: How far it has moved, if it was made on another version of the text.
        outdated: If its own words were edited, the ranges that took their place. It then decides
            nothing.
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
        """The ranges that the choice decides, merged with those of its chosen spans."""
        return merged([*self.covers, *covered(self.spans or ())])


def make_decision(
    document: Document,
    author: str,
    note: str,
    choices: Sequence[SpanChoice],
    replaced: Iterable[LoggedChoice],
) -> Decision:
    """Make the log's entry for some choices on a document.

    Args:
        document: The text that was decided.
        author: Who decided.
        note: Their remark.
        choices: The one that was made, then what is to remain of the replaced ones.
        replaced: The earlier choices that it overrules.
    """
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
    """Return the ids of some choices, and of all that they replaced."""
    return sorted({uuid for choice in choices for uuid in (choice.uuid, *choice.replaces)})


def make_undo(decision: Decision, author: str) -> Decision:
    """Make the log's entry that takes a decision back."""
    return Decision(decision.subject, author, {"undoes": decision.uuid})


class ChoiceLog:
    """The choices of the decisions that have been read so far.

    Attributes:
        known: Every choice, by its id.
        of_decision: The choices of each decision, by the decision's id.
    """

    def __init__(self) -> None:
        self.known: dict[str, LoggedChoice] = {}
        self.of_decision: dict[str, list[LoggedChoice]] = {}
        self._undone: set[str] = set()
        self._replaced: Counter[str] = Counter()

    def is_undone(self, decision: Decision) -> bool:
        """Tell whether a decision was taken back."""
        return decision.uuid in self._undone

    def stands(self, choice: LoggedChoice) -> bool:
        """True unless the choice was undone, or replaced by one that was not."""
        return not self.is_undone(choice.decision) and not self._replaced[choice.uuid]

    def take(self, decision: Decision) -> list[LoggedChoice]:
        """Read a decision, and return the choices whose standing it may have changed.

        One that was read before changes nothing.
        """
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
