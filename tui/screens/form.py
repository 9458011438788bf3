"""What forms share: moving between fields, their help, and a line for what is wrong."""

from typing import Any, ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.widgets import Input

from runtally.plugin.display import one_line, plain
from runtally.records.errors import RuntallyError
from runtally.tui.screens.base import WorkbenchScreen
from runtally.tui.widgets.option_field import Field, OptionField
from runtally.tui.widgets.path_input import PathInput

_MOST_NAMES = 12


class FormScreen(WorkbenchScreen):
    """A screen of `OptionField`s.

    A subclass composes the fields, and two `Static`s: `#problem` for an error, and `#field-help`
    for the help of the field that has the focus.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "app.focus_next", "Next field", show=False, id="down"),
        Binding("up", "app.focus_previous", "Previous field", show=False, id="up"),
        # In a field, ? is just a character.
        Binding("question_mark", "app.help", "Help", show=False),
        Binding("f1", "app.help", "Help", id="form-help"),
    ]

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """Highlight the field that has the focus, and show its help."""
        for row in self.query(Field):
            row.set_class(row in event.widget.ancestors, "-current")
        field = self.focused_field()
        self.set_text("#field-help", plain(field.option.help if field else "", "dim"))

    def on_input_changed(self, event: Input.Changed) -> None:
        """While a path is typed, list the names that it could go on to."""
        if isinstance(event.input, PathInput) and event.input.has_focus and self.is_open:
            _, names = event.input.paths.candidates(event.value)
            more = f"  and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
            field = self.focused_field()
            about = plain(field.option.help if field else "", "dim")
            listed = one_line("  ".join(names[:_MOST_NAMES]) + more, "cyan")
            self.set_text("#field-help", listed if len(names) > 1 else about)

    def on_input_submitted(self) -> None:
        """Move to the next field on Enter."""
        self.focus_next()

    def focused_field(self) -> OptionField | None:
        """Return the option's field that has the focus, if one has."""
        ancestors = self.focused.ancestors if self.focused else []
        return next((node for node in ancestors if isinstance(node, OptionField)), None)

    def read_fields(self) -> dict[str, Any]:
        """Return the filled-in options by name, or raise `InputError` if one is unreadable."""
        values = {field.option.name: field.read() for field in self.query(OptionField)}
        return {name: value for name, value in values.items() if value is not None}

    def values(self) -> dict[str, Any] | None:
        """Return the filled-in options by name. If one is unreadable, show why and return None."""
        try:
            return self.read_fields()
        except RuntallyError as error:
            self.refuse(str(error))
            return None

    def refuse(self, message: str) -> None:
        """Show an error under the form."""
        self.set_text("#field-help", "")
        self.set_text("#problem", plain(f"Error: {message}"))
