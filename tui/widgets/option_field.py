"""One line of a form: an option's name and its control."""

import re
import shlex
from pathlib import Path
from typing import Any

from textual import events
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Checkbox, Input, Label, Select

from runtally.plugin.display import plain
from runtally.plugin.options import Option
from runtally.records.errors import InputError
from runtally.runner.request import COMMON_OPTIONS
from runtally.tui.widgets.line_input import LineInput
from runtally.tui.widgets.path_input import PathInput, PathSuggester


class Choice(Select[str], inherit_bindings=False):
    """A drop-down list that opens with Enter or space only, and leaves the arrows to the form."""

    BINDINGS = [("enter,space", "show_overlay", "Choose")]  # noqa: RUF012

    def on_mount(self, event: events.Mount) -> None:
        """Skip Textual's set-up if the screen closed before the list's parts were made."""
        if not self.query("#label"):  # Its screen closed before its parts were made.
            event.prevent_default()


class YesNo(Checkbox):
    """A checkbox that says yes or no in words, since Textual's own differs only in colour."""

    def render(self) -> Content:
        """Draw the box and its word."""
        return Content("[x] yes" if self.value else "[ ] no")


class Field(Horizontal):
    """A label and a control, side by side."""

    def __init__(self, label: str, control: Widget) -> None:
        super().__init__(Label(label, markup=False), control, classes="field")


class OptionField(Field):
    """The field for one of an evaluator's options, which holds `value` at first.

    If the option may take a path, that is completed from `folder`.
    """

    def __init__(self, option: Option, value: Any, folder: Path) -> None:
        self.option = option
        self._control = _control(option, None if value == option.default else value, folder)
        super().__init__(option.name.replace("_", " ") + "*" * option.required, self._control)

    def read(self) -> Any:
        """Return what was entered, or None if nothing was. A list is split as a shell would.

        Raises:
            InputError: A list has a quote that is not closed.
        """
        if isinstance(self._control, Choice):
            return self._control.selection
        if isinstance(self._control, YesNo):
            return self._control.value
        text = self._control.value.strip()
        try:
            return (shlex.split(text) if self.option.many else text) or None
        except ValueError as error:
            raise InputError(f"'{self.option.name}': {error}", hint="Close the quote.") from error

    def set_picked(self, picked: list[str] | None) -> None:
        """Replace the text with a `Picker`'s answer, unless that was cancelled."""
        if picked is not None and isinstance(self._control, Input):
            self._control.value = shlex.join(picked) if self.option.many else "".join(picked[-1:])
            self._control.action_end()


def _control(option: Option, value: Any, folder: Path) -> Choice | YesNo | Input:
    """Make the widget that suits the option: a checkbox, a drop-down list or a line of text."""
    name = f"option-{option.name}"
    if option.kind == "flag":
        return YesNo("yes or no", bool(value), compact=True, id=name)
    if option.choices and not option.many:
        return Choice(
            [(plain(choice), choice) for choice in option.choices],
            value=value or option.default or Select.NULL,
            allow_blank=option.default is None,
            compact=True,
            id=name,
        )
    if option.many and isinstance(value, str):  # One value may stand for a list of one.
        value = [value]
    text = shlex.join(map(str, value or ())) if option.many else "" if value is None else str(value)
    hint = str(option.default or option.metavar or "") + " …" * bool(option.many and option.metavar)
    hint = "ctrl+o picks from a list" if option.pickable else hint
    if _takes_paths(option):
        return PathInput(text, hint, name, PathSuggester(folder, many=option.many))
    return LineInput(text, hint, name)


def _takes_paths(option: Option) -> bool:
    """Judge by what `--help` calls an option's value. One with no such name may be a path."""
    if option.kind != "text" or option in COMMON_OPTIONS:
        return False
    return option.positional or bool(re.search("FILE|DIR|PATH", option.metavar or "PATH"))
