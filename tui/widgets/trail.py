"""The line at the top of a screen: the way that led here, and the tabs."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.style import Style
from rich.text import Text
from textual import events
from textual.message import Message
from textual.widget import Widget

from runtally.plugin.display import one_line
from runtally.tui.widgets.fitting import shortened

_STEP = " › "


class Trail(Widget):
    """Shows the steps that led to a screen. Where they do not fit, the earliest give way."""

    COMPONENT_CLASSES = {"trail--current"}  # noqa: RUF012

    @dataclass
    class TabClicked(Message):
        """Posted with the name of a tab that was clicked."""

        tab: str

    def __init__(self) -> None:
        super().__init__()
        self._steps: Sequence[str] = ()
        self._tabs: Sequence[str] = ()
        self._current = ""

    def show(self, steps: Sequence[str], tabs: Sequence[str] = (), current: str = "") -> None:
        """Show these steps, and at the right the tabs, of which `current` is in brackets."""
        self._steps, self._tabs, self._current = steps, tabs, current
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        """Report a click on a tab."""
        if tab := event.style.meta.get("tab"):
            self.post_message(self.TabClicked(tab))

    def render(self) -> Text:
        """Draw the line."""
        tabs, lit = Text(), self.get_component_rich_style("trail--current")
        for tab in self._tabs:
            name, style = (f"[{tab}]", lit) if tab == self._current else (f" {tab} ", Style())
            tabs.append(name, style + Style.from_meta({"tab": tab}))
        room = max(self.size.width - tabs.cell_len - 1, 1)
        *before, last = map(one_line, self._steps or [""])
        while before and sum(len(_STEP) + s.cell_len for s in before) + last.cell_len > room:
            del before[0]
        line = Text(no_wrap=True)
        for step in before:
            line.append(step.plain + _STEP, "dim")
        line.append(shortened(last, room).plain, "bold")
        line.align("left", room + 1)
        return line + tabs
