"""The app: it opens on the list of runs, and tells the screen on top when the store changes."""

import asyncio
import gc
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from runtally.browser import Browser
from runtally.records.errors import RuntallyError
from runtally.tui.screens.base import WorkbenchScreen
from runtally.tui.screens.dialogs import Ask, Help
from runtally.tui.screens.runs import RunsScreen

POLL_SECONDS = 0.5


class RuntallyApp(App[None]):
    """The Textual app, which holds the stack of screens and the keys that work everywhere.

    Args:
        bench: The store to show.
        over: Makes a screen to begin on, over the list of runs, to which Esc then leads.
    """

    TITLE = "runtally"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "help", "Help", id="help", tooltip="This screen's keys."),
        Binding("q", "quit", "Quit", id="quit", tooltip="Leave the app. Runs go on."),
        Binding("ctrl+p", "command_palette", "Commands", show=False, priority=True, id="palette"),
    ]

    def __init__(self, bench: Browser, over: Callable[[], Screen[None]] | None = None) -> None:
        super().__init__()
        self._first_screen = over
        self.bench = bench
        self.animation_level = "none"  # Every frame costs bytes over SSH.
        self._revision: object = None
        self._polling = False

    def on_mount(self) -> None:
        """Open the first screens, and begin to poll the store."""
        self.push_screen(RunsScreen(self.bench))
        if self._first_screen:
            self.push_screen(self._first_screen())
        self.set_interval(POLL_SECONDS, self._poll)

    def on_ready(self) -> None:
        """Exempt all that start-up made from garbage collection."""
        if not self.is_headless:
            gc.freeze()  # Or a collection would walk all that was imported, and hold up a key.

    async def on_key(self, event: events.Key) -> None:
        """Hold back a key until the screen on top is ready for it."""
        # Over a slow link, a key may arrive before the screen that it is meant for is drawn.
        while self.is_running and not self.screen.is_mounted:
            await asyncio.sleep(0.005)
        if self.is_running and isinstance(self.screen, Ask) and self.screen.handle_early_key(event):
            event.prevent_default()

    def action_help(self) -> None:
        """Show the current screen's `HELP` text and its keys."""
        if about := getattr(self.screen, "HELP", ""):
            self.push_screen(Help(about, self._key_help(self.screen)))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """Offer the screen's own key bindings in the command palette."""
        for active in screen.active_bindings.values():
            binding = active.binding
            if active.node is screen and binding.id:
                yield SystemCommand(
                    binding.description,
                    binding.tooltip,
                    lambda action=binding.action: self.call_later(screen.run_action, action),
                )
        yield from super().get_system_commands(screen)

    def _key_help(self, screen: Screen[Any]) -> list[tuple[str, str]]:
        """List the screen's keys as (keys, meaning), one row for each meaning."""
        keys: dict[str, list[str]] = {}
        for active in screen.active_bindings.values():
            binding = active.binding
            if binding.id:
                meaning = binding.tooltip or binding.description
                keys.setdefault(meaning, []).append(self.get_key_display(binding))
        return [(" ".join(dict.fromkeys(names)), meaning) for meaning, names in keys.items()]

    def _poll(self) -> None:
        """Check on a thread whether the store has changed, unless a check is under way."""
        if not self._polling:
            self._polling = True
            self.run_worker(self._read_revision, thread=True, name="poll")

    def _read_revision(self) -> None:
        try:
            revision = self.bench.revision()
        except RuntallyError as error:
            revision = str(error)  # The screen's own reading reports it, once.
        self.call_from_thread(self._reload_if_changed, revision)

    def _reload_if_changed(self, revision: object) -> None:
        self._polling = False
        if self.is_running and revision != self._revision:
            self._revision = revision
            screen = self.screen
            # One that is not mounted yet will read the store as it comes up.
            if isinstance(screen, WorkbenchScreen) and screen.is_mounted and screen.is_open:
                screen.reload()
