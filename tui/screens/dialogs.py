"""Small screens over the main one: help, questions, a report and a picker."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.suggester import SuggestFromList
from textual.widgets import Input, Static

from runtally.plugin import Suggestion
from runtally.plugin.display import one_line, plain
from runtally.records.search import holds_words
from runtally.tui.widgets.filter_bar import FilterBar
from runtally.tui.widgets.line_input import LineInput
from runtally.tui.widgets.page import Page
from runtally.tui.widgets.paged_table import PagedTable, Rows

Answer = TypeVar("Answer")


def _key_hints(text: str) -> Static:
    return Static(text, classes="keys", markup=False)


class Dialog(ModalScreen[Answer]):
    """A modal screen. Its answer goes to the callback that was given to `push_screen`."""

    def __init__(self) -> None:
        super().__init__(classes="dialog")

    def dismiss(self, result: Answer | None = None) -> AwaitComplete:
        """Close the dialog if it is on top, so that a repeated key closes nothing else."""
        return super().dismiss(result) if self.is_active else AwaitComplete()


class Report(Dialog[None]):
    """A dialog that shows a scrolling text."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,i,question_mark,enter", "dismiss", "Close")
    ]

    def __init__(self, content: RenderableType) -> None:
        super().__init__()
        self._content = content

    def compose(self) -> ComposeResult:
        """Lay out the text and the key hints."""
        with Vertical():
            yield Page(Static(self._content))
            yield _key_hints("↑↓ Scroll  esc Close")


class Help(Report):
    """A dialog that says what a screen is for, and lists its (keys, meaning, name) rows."""

    def __init__(self, about: str, keys: Sequence[tuple[str, str, str]]) -> None:
        grid = Table.grid(padding=(0, 2))
        for key, meaning, name in keys:
            grid.add_row(plain(key, "bold"), plain(meaning), plain(name, "dim"))
        remap = plain("To change a key, give its name under 'keys' in runtally.hjson.", "dim")
        super().__init__(Group(plain(about), "", grid, "", remap))


class Confirm(Dialog[bool]):
    """A dialog that asks a question, and answers True for yes. A `str` is shown as plain text."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n,escape", "dismiss(False)", "No"),
    ]

    def __init__(self, question: RenderableType) -> None:
        super().__init__()
        self._question = plain(question) if isinstance(question, str) else question

    def compose(self) -> ComposeResult:
        """Lay out the question and the key hints."""
        with Vertical():
            yield Page(Static(self._question))
            yield _key_hints("y Yes  n No")


class Ask(Dialog[str | None]):
    """A dialog that asks for one line of text. It answers None if it is cancelled.

    Args:
        question: Shown above the field.
        value: What the field holds at first.
        known: Texts to offer as completions.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", "Cancel")]

    def __init__(self, question: str, value: str = "", known: Sequence[str] = ()) -> None:
        super().__init__()
        self._question = question
        self._field = LineInput(value)
        # The field shows control codes as pictures; a text that is taken unedited keeps its own.
        self._originals = {one_line(text).plain: text for text in (*known, value)}
        if known:
            shown = [one_line(text).plain for text in known]
            self._field.suggester = SuggestFromList(shown, case_sensitive=False)

    def compose(self) -> ComposeResult:
        """Lay out the question, the field and the key hints."""
        with Vertical():
            yield Static(plain(self._question))
            yield self._field
            yield _key_hints(f"{'→ Complete  ' if self._field.suggester else ''}⏎ Done  esc Cancel")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        """Answer with the field's text."""
        self._submit()

    def _submit(self) -> None:
        self.dismiss(self._originals.get(self._field.value, self._field.value))

    def handle_early_key(self, event: events.Key) -> bool:
        """Apply a key that was typed before the field had the focus, and say if it was used."""
        if not (event.is_printable or event.key in ("enter", "backspace")):
            return False
        if event.key == "enter":
            self._submit()
        elif event.character and event.is_printable:
            self._field.insert_text_at_cursor(event.character)
        else:
            self._field.action_delete_left()
        return True


class Picker(Dialog[list[str] | None]):
    """A dialog for marking values in a list. It answers with them, or None if it is cancelled.

    Args:
        title: The heading of the values' column.
        choices: The values to list, with their descriptions.
        chosen: The values marked at first. Any that are not among the choices stay in the answer.
    """

    AUTO_FOCUS = "PagedTable"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "mark", "Mark"),
        Binding("a", "mark_all", "Mark all"),
        Binding("slash", "filter", "Filter"),
        Binding("escape", "dismiss(None)", "Cancel"),
    ]

    def __init__(self, title: str, choices: Sequence[Suggestion], chosen: Sequence[str]) -> None:
        super().__init__()
        self._title, self._choices, self._listed = title, choices, choices
        self._chosen = dict.fromkeys(chosen)
        self._touched = False
        self._table: PagedTable[Suggestion] = PagedTable()

    def compose(self) -> ComposeResult:
        """Lay out the list, the filter bar and the key hints."""
        with Vertical():
            yield self._table
            yield FilterBar()
            yield _key_hints("space Mark  a Mark all shown  / Filter  ⏎ Done  esc Cancel")

    def on_mount(self) -> None:
        """List the choices."""
        self._show()

    def on_filter_bar_changed(self, event: FilterBar.Changed) -> None:
        """List only the choices that hold the filter's words."""
        self._listed = [
            choice
            for choice in self._choices
            if holds_words(f"{choice.value} {choice.description}", event.text)
        ]
        self._show(cursor=0)

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Answer with the marked values, plus the cursor's row if no mark was changed."""
        untouched = [] if self._touched else [event.item.value]
        self.dismiss(list(dict.fromkeys([*self._chosen, *untouched])))

    def action_filter(self) -> None:
        """Open the filter bar."""
        self.query_one(FilterBar).open()

    def action_mark(self) -> None:
        """Mark or unmark the row under the cursor, and move down."""
        if choice := self._table.current:
            self._toggle([choice.value])
            self._table.action_move(1)

    def action_mark_all(self) -> None:
        """Mark all the listed rows, or unmark them if all are marked."""
        self._toggle([choice.value for choice in self._listed])

    def _toggle(self, values: list[str]) -> None:
        self._touched = True
        if all(value in self._chosen for value in values):
            self._chosen = {value: None for value in self._chosen if value not in values}
        else:
            self._chosen |= dict.fromkeys(values)
        self._show()

    def _show(self, cursor: int | None = None) -> None:
        listed = self._listed

        def cells(choice: Suggestion) -> list[Text]:
            mark = Text("[x]" if choice.value in self._chosen else "[ ]")
            return [mark, one_line(choice.value), one_line(choice.description, "dim")]

        rows = Rows.of(
            ["", self._title, ""],
            listed,
            cells,
            empty="Nothing to choose from.",
            elastic=[2],
        )
        self._table.show(rows, cursor)
