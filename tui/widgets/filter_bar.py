"""The line that `/` opens."""

from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Input, Label

from runtally.tui.widgets.line_input import LineInput


class FilterBar(Horizontal):
    """A field for words to filter by. It is hidden while it is empty and not in use."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "clear", "Clear filter"),
        Binding("down,up", "leave", show=False),
    ]

    @dataclass
    class Changed(Message):
        """Posted with the bar's whole text at each edit."""

        text: str

    def compose(self) -> ComposeResult:
        """Lay out the prompt and the field, which Tab skips until the bar is opened."""
        yield Label("/")
        field = LineInput(placeholder="words to look for")
        field.can_focus = False
        yield field

    @property
    def text(self) -> str:
        """The words in the field."""
        return self.query_one(Input).value

    def open(self) -> None:
        """Show the bar, and give it the focus."""
        self.add_class("-open")
        field = self.query_one(Input)
        field.can_focus = True
        self.screen.set_focus(field)

    def action_clear(self) -> None:
        """Empty the filter, and return to the table."""
        self.query_one(Input).value = ""
        self.action_leave()

    def action_leave(self) -> None:
        """Return the focus to the table, and keep the filter."""
        self.set_class(bool(self.text), "-open")
        self.screen.set_focus(self.screen.query_one("PagedTable"))
        self.query_one(Input).can_focus = False

    def on_input_changed(self, event: Input.Changed) -> None:
        """Pass an edit on to the screen as `Changed`."""
        event.stop()
        self.post_message(self.Changed(event.value))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        """Return to the table on Enter."""
        event.stop()
        self.action_leave()
