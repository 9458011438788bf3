"""The line of keys at the bottom of a screen."""

from typing import Any

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import ActiveBinding
from textual.screen import Screen
from textual.widget import Widget

# The keys that most screens have, in the order in which they follow a screen's own.
_GENERAL = ("next-tab", "previous-tab", "filter", "systems", "back", "pane", "zoom")
_PINNED = ("help", "form-help", "quit", "leave_app")


def by_importance(screen: Screen[Any]) -> list[ActiveBinding]:
    """List the keys that now work on a screen: Enter, its own, the general ones, the movements."""

    def rank(active: ActiveBinding) -> tuple[int, int]:
        name = active.binding.id
        if name in (general := (*_GENERAL, *_PINNED)):
            return 2, general.index(name)
        return (0 if name == "open" else 1 if active.node is screen else 3), 0

    return sorted(screen.active_bindings.values(), key=rank)


class KeyBar(Widget):
    """Shows as many of the screen's keys as fit. Those for help and quitting always do."""

    COMPONENT_CLASSES = {"key-bar--key"}  # noqa: RUF012

    def on_mount(self) -> None:
        """Draw again whenever the keys change."""
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def on_click(self, event: events.Click) -> None:
        """Press the key that was clicked."""
        if key := event.style.meta.get("key"):
            self.app.simulate_key(key)

    def render(self) -> Text:
        """Draw the keys, with help and quitting at the right."""
        key_style = self.get_component_rich_style("key-bar--key", partial=True)
        hints: dict[str, Text] = {}
        for _, binding, *_ in by_importance(self.screen):
            if binding.show:
                key = (self.app.get_key_display(binding), key_style)
                hint = Text.assemble(" ", key, f" {binding.description} ")
                hint.stylize(Style.from_meta({"key": binding.key}))
                hints.setdefault(binding.id or binding.action, hint)
        pinned = Text().join(hints.pop(name) for name in _PINNED if name in hints)
        line, room = Text(no_wrap=True), self.size.width - pinned.cell_len
        for hint in hints.values():
            if line.cell_len + hint.cell_len > room:
                break
            line += hint
        line.align("left", max(room, 0))
        return line + pinned
