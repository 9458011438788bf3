"""A table that draws only its visible lines, and fetches its rows a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from runtally.plugin.display import one_line
from runtally.records.errors import RuntallyError
from runtally.tui.widgets.fitting import shortened
from runtally.tui.widgets.sorting import sort_key

Item = TypeVar("Item")

_PAGE_ROWS = 25
# Pages cached beyond those in view. More would slow each full garbage collection.
_SPARE_PAGES = 4
_DRAWN_LINES = 256
_MIN_COLUMN_WIDTH = 9
_GAP = 2
# Reversed, a full bar would look empty.
_BARS = "[▁-▏\N{NO-BREAK SPACE}]+"
# Sorting reads every row, which a long list must never need.
_MAX_SORTED_ROWS = 10_000


@dataclass(frozen=True)
class Rows(Generic[Item]):
    """What a `PagedTable` shows: how many items there are, how to get them and how to draw one.

    Attributes:
        headers: The columns' headings.
        count: The number of rows.
        fetch: Returns the items from `start` up to `stop`. It is called on the UI thread.
        cells: Turns an item into a cell for each column.
        empty: The text to show if there are no rows.
        right: The indexes of the columns that are aligned right.
        elastic: The indexes of the columns that may be cut short to fit the screen.
    """

    headers: Sequence[str]
    count: int
    fetch: Callable[[int, int], Sequence[Item]]
    cells: Callable[[Item], Sequence[Text]]
    empty: str = ""
    right: Sequence[int] = ()
    elastic: Sequence[int] = ()

    @staticmethod
    def of(
        headers: Sequence[str],
        items: Sequence[Item],
        cells: Callable[[Item], Sequence[Text]],
        **layout: Any,
    ) -> "Rows[Item]":
        """Make rows of items that are already in memory. `layout` sets the last three fields."""
        return Rows(headers, len(items), lambda start, stop: items[start:stop], cells, **layout)


class PagedTable(ScrollView, Generic[Item], can_focus=True):
    """A table with a cursor, which stays quick however many rows it has.

    Attributes:
        cursor: The index of the selected row, in the order shown.
        openable: Whether Enter opens a row.
    """

    COMPONENT_CLASSES: ClassVar[set[str]] = {"paged-table--header", "paged-table--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Open", id="open", tooltip="Open this row."),
        Binding("down,j", "move(1)", "Down", show=False, id="down"),
        Binding("up,k", "move(-1)", "Up", show=False, id="up"),
        Binding("pagedown", "page(1)", "Page down", show=False, id="page-down"),
        Binding("pageup", "page(-1)", "Page up", show=False, id="page-up"),
        Binding("home,g", "jump(0)", "First row", show=False, id="first"),
        Binding("end,G", "jump(-1)", "Last row", show=False, id="last"),
        Binding("left", "pan(-1)", "Scroll left", show=False, id="left"),
        Binding("right", "pan(1)", "Scroll right", show=False, id="right"),
        Binding("greater_than_sign", "sort", "Sort by the next column", show=False, id="sort"),
        Binding("less_than_sign", "reverse", "Reverse the sort", show=False, id="reverse"),
        Binding("y", "copy", "Copy this row", show=False, id="copy"),
    ]

    @dataclass
    class Chosen(Message):
        """Posted with a row's item when the user opens the row."""

        item: Any

    class Moved(Message):
        """Posted when the cursor may have come to another item."""

    class Resized(Message):
        """Posted when the table may have another size."""

    def __init__(self) -> None:
        super().__init__()
        self.cursor = 0
        self.openable = True
        self._rows: Rows[Item] | None = None
        self._pages: LRUCache[int, list[tuple[Item, Sequence[Text]]]] = LRUCache(_SPARE_PAGES)
        self._drawn: LRUCache[tuple[object, ...], Strip] = LRUCache(_DRAWN_LINES)
        self._content_widths: list[int] = []
        self._widths: list[int] = []
        self._sorted_by: int | None = None
        self._descending = False
        self._sorted: list[tuple[Item, Sequence[Text]]] | None = None

    @property
    def current(self) -> Item | None:
        """The item under the cursor, or None if the table is empty."""
        row = self._row(self.cursor)
        return row[0] if row else None

    def show(self, rows: Rows[Item], cursor: int | None = None, *, refit: bool = False) -> None:
        """Replace the rows, and put the cursor at `cursor` if that is given.

        While the headers stay the same, the sort order is kept and columns only grow, so that a
        live table holds still. With `refit`, columns may shrink too.
        """
        is_another = not self._rows or self._rows.headers != rows.headers
        if is_another or refit:
            self._content_widths = [one_line(header).cell_len for header in rows.headers]
        if is_another:
            self._sorted_by = None
        self._rows = rows
        self._pages.clear()
        self._drawn.clear()
        self._sort()
        self._fit_columns()
        self._move_cursor(self.cursor if cursor is None else cursor)

    def find(self, wanted: Callable[[Item], bool], unsorted: int) -> None:
        """Put the cursor on an item.

        Args:
            wanted: Recognises the item, if the user has sorted the table.
            unsorted: The item's index in the rows as they were given.
        """
        items = (item for item, _ in self._sorted or ())
        self._move_cursor(next((n for n, item in enumerate(items) if wanted(item)), unsorted))

    def redraw(self) -> None:
        """Fetch and draw the same rows again."""
        if self._rows:
            self.show(self._rows)

    def render_line(self, y: int) -> Strip:
        """Draw one line of the widget. Line 0 is the header, which does not scroll away."""
        index = round(self.scroll_y) + y - 1 if y else -1
        room = self.scrollable_content_region.width
        key = (index, index == self.cursor, self.scroll_x, room, self.rich_style)
        if (line := self._drawn.get(key)) is None:
            line = self._drawn[key] = self._draw(y, index)
        return line

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """Ask for a line for each row, and one for the scroll bar of a table that is too wide."""
        return max(self.virtual_size.height + (self.virtual_size.width > width), 2)

    def _draw(self, y: int, index: int) -> Strip:
        rows, style = self._rows, self.rich_style
        if rows and not rows.count:
            lines = rows.empty.split("\n")
            text = one_line(f" {lines[y]}" if y < len(lines) else "")
            return self._strip(text, style, 0)
        if rows and y == 0:
            header = self.get_component_rich_style("paged-table--header", partial=True)
            text = self._line(" ", self._headers(), header)
        elif row := self._row(index):
            chosen = index == self.cursor
            text = self._line("›" if chosen else " ", row[1], Style())
            if chosen:
                style = self.get_component_rich_style("paged-table--cursor")
                text.highlight_regex(_BARS, "not reverse")
        else:
            text = Text()
        return self._strip(text, style, round(self.scroll_x))

    def on_resize(self) -> None:
        """Fit the columns, the cursor and the cache of pages to the new size."""
        if (kept := self.size.height // _PAGE_ROWS + _SPARE_PAGES) != self._pages.maxsize:
            self._pages = LRUCache(kept)
        self._fit_columns()
        self._move_cursor(self.cursor)
        self.post_message(self.Resized())

    def on_click(self, event: events.Click) -> None:
        """Select the row that was clicked, or open it if it was already selected."""
        place = event.get_content_offset(self)
        if place and place.y and self._row(index := round(self.scroll_y) + place.y - 1):
            again = index == self.cursor
            self._move_cursor(index)
            if again:
                self.action_choose()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Offer Enter only if rows can be opened."""
        return self.openable or action != "choose"

    def action_choose(self) -> None:
        """Open the row under the cursor."""
        if (item := self.current) is not None:
            self.post_message(self.Chosen(item))

    def action_move(self, by: int) -> None:
        """Move the cursor down by that many rows, or up if `by` is negative."""
        self._move_cursor(self.cursor + by)

    def action_page(self, by: int) -> None:
        """Move the cursor by that many screenfuls."""
        self._move_cursor(self.cursor + by * self._visible_rows)

    def action_jump(self, to: int) -> None:
        """Move the cursor to a row. -1 is the last."""
        self._move_cursor(to % max(self._rows.count, 1) if self._rows else 0)

    def action_pan(self, by: int) -> None:
        """Scroll sideways by that many quarters of the width."""
        self.scroll_to(x=self.scroll_x + by * self.size.width // 4, animate=False)

    def action_sort(self) -> None:
        """Sort by the next column. After the last column, return to the given order."""
        if not self._rows:
            return
        if self._rows.count > _MAX_SORTED_ROWS:
            self.notify(
                f"Only lists of up to {_MAX_SORTED_ROWS:,} rows are sorted: filter it first."
            )
            return
        column = 0 if self._sorted_by is None else self._sorted_by + 1
        self._sorted_by = column if column < len(self._rows.headers) else None
        self._descending = False
        self.show(self._rows, 0)

    def action_reverse(self) -> None:
        """Reverse the order, if the table is sorted."""
        if self._rows and self._sorted_by is not None:
            self._descending = not self._descending
            self.show(self._rows, 0)

    def action_copy(self) -> None:
        """Copy the row by OSC 52, which reaches the user's own clipboard over SSH."""
        if row := self._row(self.cursor):
            self.app.copy_to_clipboard("\t".join(cell.plain.strip() for cell in row[1]))
            self.notify("Copied the row.", timeout=2)

    def _headers(self) -> list[Text]:
        assert self._rows
        sign = {self._sorted_by: "↓" if self._descending else "↑"}
        return [one_line(sign.get(n, "") + name) for n, name in enumerate(self._rows.headers)]

    def _sort(self) -> None:
        assert self._rows
        self._sorted = None
        if self._rows.count > _MAX_SORTED_ROWS:
            self._sorted_by = None
        if (column := self._sorted_by) is not None:
            rows = filter(None, map(self._row, range(self._rows.count)))
            self._sorted = sorted(
                rows, key=lambda row: sort_key(row[1][column].plain), reverse=self._descending
            )
            self._content_widths[column] = max(
                self._content_widths[column], self._headers()[column].cell_len
            )

    @property
    def _visible_rows(self) -> int:
        return max(self.scrollable_content_region.height - 1, 1)

    def _move_cursor(self, cursor: int) -> None:
        self.cursor = max(0, min(cursor, (self._rows.count if self._rows else 0) - 1))
        top = min(max(round(self.scroll_y), self.cursor - self._visible_rows + 1), self.cursor)
        # Fetched before drawing, since a new page may widen a column.
        self._row(top)
        self._row(top + self._visible_rows - 1)
        self.scroll_to(y=top, animate=False, immediate=True, force=True)
        self.refresh()
        self.post_message(self.Moved())

    def _row(self, index: int) -> tuple[Item, Sequence[Text]] | None:
        """Return a row's item and cells, and fetch its page if that is not in the cache."""
        rows = self._rows
        if rows is None or not 0 <= index < rows.count:
            return None
        if self._sorted is not None:
            return self._sorted[index] if index < len(self._sorted) else None
        number, offset = divmod(index, _PAGE_ROWS)
        page = self._pages.get(number)
        if page is None:
            try:
                items = rows.fetch(number * _PAGE_ROWS, min((number + 1) * _PAGE_ROWS, rows.count))
            except RuntallyError as error:
                items = []
                self.notify(one_line(error).plain, severity="error", markup=False)
            page = self._pages[number] = [(item, rows.cells(item)) for item in items]
            for _, cells in page:
                self._content_widths = [
                    max(w, c.cell_len) for w, c in zip(self._content_widths, cells, strict=True)
                ]
            self._fit_columns()
        return page[offset] if offset < len(page) else None

    def _fit_columns(self) -> None:
        """Set the columns' widths, narrowing the widest elastic one until the table fits."""
        if not self._rows:
            return
        elastic = self._rows.elastic
        widths = list(self._content_widths)
        # One cell for the cursor's mark, and one for the scroll bar.
        excess = 2 + sum(widths) + _GAP * (len(widths) - 1) - self.size.width
        while excess > 0 and elastic:
            widest = max(elastic, key=widths.__getitem__)
            if widths[widest] <= _MIN_COLUMN_WIDTH:
                break
            widths[widest] -= 1
            excess -= 1
        if widths != self._widths:
            self._widths = widths
            self._drawn.clear()
            self.refresh()
        width = 1 + sum(widths) + _GAP * (len(widths) - 1)
        self.virtual_size = Size(width if self._rows.count else 0, self._rows.count + 1)

    def _line(self, mark: str, cells: Sequence[Text], style: Style) -> Text:
        assert self._rows
        fitted, start = [], len(mark)
        for number, (cell, width) in enumerate(zip(cells, self._widths, strict=True)):
            # A column that the edge would cut through waits to be scrolled to.
            left = round(self.scroll_x)
            right = left + self.scrollable_content_region.width
            is_cut = start < left < start + width or start < right < start + width
            is_hidden = is_cut and width <= self.size.width // 2
            text = Text() if is_hidden else shortened(cell, width)
            start += width + _GAP
            text.stylize(style)
            text.align("right" if number in self._rows.right else "left", width)
            fitted.append(text)
        return Text(mark) + Text(" " * _GAP).join(fitted)

    def _strip(self, text: Text, style: Style, start: int) -> Strip:
        strip = Strip(text.render(self.app.console)).apply_style(style)
        return strip.crop_extend(start, start + self.size.width, style)
