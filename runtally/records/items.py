"""Items: the parts of a case, such as a sentence's words, and the breakdowns made from them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from runtally.records.cases import Result
from runtally.records.runs import System

ColumnType = Literal["text", "integer", "number", "boolean", "texts", "integers"]
# Some items: a mapping for each one, or one mapping of whole columns (lists, NumPy or Arrow).
ItemChunk = Sequence[Mapping[str, Any]] | Mapping[str, Iterable[Any]]


@dataclass(frozen=True)
class ItemChange:
    """An item of a case, such as a word, of which the systems made different things.

    Attributes:
        item: The columns that say which item it is.
        outcomes: By each system's label, the columns that say what it made of the item; None for
            a system that does not have it.
        change: What became of it, such as `lost`, if the evaluator names that.
        when: When the first system came to it, such as `{"cycle": 3}`, if items come in turn.
    """

    item: Mapping[str, Any]
    outcomes: Mapping[str, Mapping[str, Any] | None]
    change: str = ""
    when: Mapping[str, int] = field(default_factory=dict)

    def to_json(self, label: str) -> dict[str, Any]:
        """Return its entry in one system's `changed_items`."""
        named = {"change": self.change, "when": self.when} if self.change else {}
        return {"item": self.item, "outcome": self.outcomes.get(label)} | named


@dataclass(frozen=True)
class BreakdownQuery:
    """A table of `runtally breakdown`, as a DuckDB query that is run once for each system.

    The query reads the views `items` and `results`, which hold that system's rows in the groups
    that were asked for, and `all_items` and `all_results`, which hold the whole run's.
    `getvariable('system')` is the system's name, and `getvariable('grp')` the group's, or null.

    Attributes:
        name: What `--of` calls it.
        title: Its caption.
        heading: The heading of its first column.
        sql: Selects the rows in their order: `key`, then the values to show, then `positions`,
            the list of the cases behind the row. Integers are shown as counts, and other numbers
            as percentages.
        measured: A condition on `items`. A group with no item that meets it is named in the
            caption as not measured. None if the table says nothing of groups.
        by: What `--by` calls it, if it splits a score. It then replaces the split by a tag of
            that name.
        compared: The values by which several systems are set side by side. The first is plotted.
            With none, each system gets a table of its own.
        scale: The keys that lie along a scale, in order, such as bands of length. They are
            plotted as lines, and other rows as bars.
        needs: What a run needs for this table to have rows, such as an option. An empty table is
            then left out, and asking for it by name is an error that says so.
    """

    name: str
    title: str
    heading: str
    sql: str
    measured: str | None = None
    by: str = ""
    compared: Sequence[str] = ()
    scale: Sequence[str] = ()
    needs: str = ""


@dataclass(frozen=True)
class ItemGrading:
    """Says which items are right, so that a diff can count those that were fixed and broken.

    Attributes:
        name: What is right or wrong, in the plural, such as `attachments`.
        correct: A DuckDB condition on an item's columns. It is null if the item was not judged.
        mistake: SQL for the kind of mistake in a wrong item, such as `obj as obl`. A diff names
            the commonest kinds.
    """

    name: str
    correct: str
    mistake: str


@dataclass(frozen=True)
class ItemSummary:
    """The items that one side of a diff has right and the other wrong, added up over seeds.

    Attributes:
        name: As in `ItemGrading`.
        compared: How many items both sides were judged on, in cases that were not edited.
        fixed: How many the base has wrong and the other side right.
        broken: How many the base has right and the other side wrong.
        commonest_fixed: The base's mistakes in the fixed ones, the commonest first, with counts.
        commonest_broken: The same for the other side's mistakes in the broken ones.
    """

    name: str
    compared: int
    fixed: int
    broken: int
    commonest_fixed: Mapping[str, int]
    commonest_broken: Mapping[str, int]


@dataclass(frozen=True)
class MovedItem:
    """An item that one system fixed or broke.

    Attributes:
        base: The label of the system that it is compared with.
        system: Its own label.
        case: The key of the item's case.
        item: The columns that say which item it is.
        change: `fixed` or `broken`.
        mistake: What was wrong in the side that has it wrong.
    """

    base: str
    system: str
    case: str
    item: Mapping[str, Any]
    change: str
    mistake: str


@dataclass(frozen=True)
class ItemTable:
    """Declares an evaluator's items, which become the SQL view `EVALUATOR_NAME`.

    Attributes:
        name: What the items are, in the plural, such as `words`.
        columns: Each column's type. Besides these, every item gives `system` (a name) and
            `position` (its case's); the view adds `run`, and the case's `key` and `grp`.
        identity: The columns that tell a case's items apart, by which a diff pairs them.
        outcome: The columns that hold what a system made of an item, which a diff compares.
        shown: More columns that help a reader to recognise an item in a diff, such as its text.
        breakdowns: The evaluator's own tables for `runtally breakdown`.
        version: Raise it when the same run would give other items, so that caches are rebuilt.
        grading: Which items are right, if all systems have the same items. It needs `identity`.
        compare: Lists the items of one case that differ, where `identity` and `outcome` are not
            enough to pair them. It gets each side's system and result, with logs, by its label.
        also_by_tags: Whether `breakdowns` are followed by the main metric's split by each tag,
            which they otherwise replace.
    """

    name: str
    columns: Mapping[str, ColumnType]
    identity: Sequence[str] = ()
    outcome: Sequence[str] = ()
    shown: Sequence[str] = ()
    breakdowns: Sequence[BreakdownQuery] = ()
    version: int = 1
    grading: ItemGrading | None = None
    compare: Callable[[Mapping[str, tuple[System, Result]]], list[ItemChange]] | None = None
    also_by_tags: bool = False
