"""Two views of a diff whose rows narrow its list of cases: the metrics, and where changes lie."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.text import Text

from runtally.browser import Browser
from runtally.plugin.display import one_line, plain
from runtally.records.diffs import Pair
from runtally.records.search import holds_words
from runtally.tui.screens.base import TableScreen
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.significance import (
    DELTA_HEADERS,
    DELTA_NOTE,
    LOSS_HEADERS,
    delta_cells,
    loss_cells,
    scope_note,
    shown_deltas,
    telling_losses,
)

if TYPE_CHECKING:
    from runtally.analysis.diff.diff import Diff

# A tag's name, or None for a group, and its value.
Place = tuple[str | None, str]


@dataclass(frozen=True)
class _Finding:
    place: Place
    cells: Sequence[Text]


class _FindingsScreen(TableScreen):
    """A list of findings on each pair. Opening one calls `narrow` with its place, and leaves."""

    HAS_DETAIL = False
    HEADING = NOTE = ""
    HEADERS: Sequence[str] = ()

    def __init__(self, bench: Browser, diff: "Diff", narrow: Callable[[Place], None]) -> None:
        super().__init__(bench, self.HEADING)
        self._narrow, self._named = narrow, len(diff.pairs) > 1
        self._note = self.note(diff.pairs)
        self._found = [
            _Finding(place, [*cells, one_line(pair.label, "dim")])
            for pair in diff.pairs
            for place, cells in self.findings(pair)
        ]

    def findings(self, pair: Pair) -> list[tuple[Place, list[Text]]]:
        """List a pair's rows: what each narrows the cases to, and its cells."""
        raise NotImplementedError

    def note(self, pairs: Sequence[Pair]) -> str:
        """Write the text above the list."""
        return self.NOTE

    def reload(self) -> None:
        """List the rows that pass the filter."""
        self.set_heading(self.HEADING)
        self.set_text(".summary", plain(self._note, "dim"))
        headers = [*self.HEADERS, "Pair"] if self._named else self.HEADERS
        found = [f for f in self._found if holds_words(Text(" ").join(f.cells).plain, self.search)]
        rows = Rows.of(
            headers,
            found,
            lambda finding: finding.cells[: len(headers)],
            empty="Nothing stands out. Esc goes back.",
            right=range(1, len(self.HEADERS)),
            elastic=[0],
        )
        self.table.show(rows)

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Go back to the diff, narrowed to this row's cases."""
        self._narrow(event.item.place)
        self.leave()


class DeltasScreen(_FindingsScreen):
    """Lists each metric's change, with its interval and its p-value."""

    HELP = "How each metric moved, and the main one in each group. Open a row to see its cases."
    HEADING, NOTE, HEADERS = "Is it real?", DELTA_NOTE, ("Metric", *DELTA_HEADERS)

    def note(self, pairs: Sequence[Pair]) -> str:
        """Explain the columns, and the mark on a verdict that rests on few units."""
        footnote = scope_note(delta for pair in pairs for _, delta in shown_deltas(pair))
        return f"{self.NOTE}\n{footnote}".rstrip()

    def findings(self, pair: Pair) -> list[tuple[Place, list[Text]]]:
        """List the pair's major metrics, and the main one's groups."""
        return [
            ((None, d.group), [one_line(name), *delta_cells(d)]) for name, d in shown_deltas(pair)
        ]


class WhereScreen(_FindingsScreen):
    """Lists the groups and tags by what they add to the main metric's change."""

    HELP = "What each group and tag adds to the main metric's change. Open one for its cases."
    HEADING, HEADERS = "Where?", ("Group or tag", *LOSS_HEADERS)
    NOTE = (
        "First those that hold more than their share of the change; then the rest, the worst first."
    )

    def findings(self, pair: Pair) -> list[tuple[Place, list[Text]]]:
        """List the pair's groups and tags, the most telling first."""
        is_share = pair.overall is None or pair.overall.is_share
        return [
            ((loss.tag, loss.value), [one_line(loss.name), *loss_cells(loss, is_share)])
            for loss in dict.fromkeys([*telling_losses(pair), *pair.findings.losses])
        ]
