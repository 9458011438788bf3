"""The app: it opens on the list of runs, and tells the screen on top when the store changes."""

import asyncio
import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, ClassVar

from rich.terminal_theme import TerminalTheme
from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from runtally.browser import Browser
from runtally.plugin.display import plain
from runtally.records.errors import RuntallyError
from runtally.tui.background import Background, unfinished_jobs
from runtally.tui.repaint import Repainter, sparing_driver
from runtally.tui.screens.base import WorkbenchScreen
from runtally.tui.screens.dialogs import Ask, Help
from runtally.tui.screens.runs import RunsScreen
from runtally.tui.settings import read_keymap, save_theme, saved_theme
from runtally.tui.widgets.key_bar import by_importance

POLL_SECONDS = 0.5
# How long a thread that computes may keep the keys' thread waiting, each time that it must wait.
_SWITCH_SECONDS = 0.0005
# Black, red, green, yellow, blue, magenta, cyan and white on a dark theme. Textual's own red is
# too dark to read, and red is what reports use for all that went wrong.
_DARK_COLOURS = TerminalTheme(
    (18, 18, 18),
    (224, 224, 224),
    [
        *((26, 26, 26), (255, 112, 112), (130, 210, 110), (235, 195, 90)),
        *((110, 160, 255), (220, 130, 230), (90, 190, 215), (200, 200, 200)),
    ],
)


def open_app(bench: Browser, over: Callable[[], Screen[None]] | None = None) -> None:
    """Run the app on the terminal until the user quits. The arguments are `RuntallyApp`'s.

    What is being written is finished first. If something is still being read, such as a long
    diff, the process ends here, since Python would wait for that thread.
    """
    sys.setswitchinterval(_SWITCH_SECONDS)
    app = RuntallyApp(bench, over)
    app.run()
    for job in unfinished_jobs():
        if not job.daemon:
            job.join()
    if unfinished_jobs():
        atexit._run_exitfuncs()  # Deletes the temporary folders.
        os._exit(app.return_code or 0)


class RuntallyApp(App[None]):
    """The Textual app, which holds the stack of screens and the keys that work everywhere.

    Args:
        bench: The store to show.
        over: Makes a screen to begin on, over the list of runs, to which Esc then leads.
    """

    TITLE = "runtally"
    CSS_PATH = "app.tcss"
    # A wide screen has a list's detail beside it, and a narrow one has it underneath.
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "help", "Help", id="help", tooltip="This screen's keys."),
        Binding("q", "quit", "Quit", id="quit", tooltip="Leave the app. Runs go on."),
        Binding(
            "ctrl+p",
            "command_palette",
            "Commands and themes",
            show=False,
            priority=True,
            id="palette",
        ),
    ]

    def __init__(self, bench: Browser, over: Callable[[], Screen[None]] | None = None) -> None:
        self._repainter = Repainter()
        # Under NO_COLOR, Textual drops colours only if told this. Otherwise red becomes dark grey.
        as_they_are = True if "NO_COLOR" in os.environ else None
        super().__init__(driver_class=sparing_driver(self._repainter), ansi_color=as_they_are)
        self.ansi_theme_dark = _DARK_COLOURS
        self._jobs = Background(self, lambda: self.is_running)
        self._first_screen = over
        self.bench = bench
        self.animation_level = "none"  # Every frame costs bytes over SSH.
        self._revision: object = None
        self._polling = False

    def on_mount(self) -> None:
        """Apply the user's settings, open the first screens, and begin to poll the store."""
        if (theme := saved_theme()) in self.available_themes:
            self.theme = theme
        self.watch(self, "theme", save_theme, init=False)
        try:
            self.set_keymap(read_keymap(self.bench.context().config))
        except RuntallyError as error:
            self.notify(plain(error).plain, severity="error", markup=False, timeout=15)
        self.push_screen(RunsScreen(self.bench))
        if self._first_screen:
            self.push_screen(self._first_screen())
        self.set_interval(POLL_SECONDS, self._poll)

    def on_ready(self) -> None:
        """Exempt all that start-up made from garbage collection."""
        if not self.is_headless:
            gc.freeze()  # Or a collection would walk all that was imported, and hold up a key.

    async def on_event(self, event: events.Event) -> None:
        """Handle an event. After a resize, nothing is known of what the terminal shows."""
        if isinstance(event, events.Resize):
            self._repainter.resize(*event.size)
        await super().on_event(event)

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

    def _key_help(self, screen: Screen[Any]) -> list[tuple[str, str, str]]:
        """List the screen's keys as (keys, meaning, name in the keymap), its own ones first."""
        keys: dict[tuple[str, str], list[str]] = {}
        for active in by_importance(screen):
            binding = active.binding
            if binding.id:
                meaning = binding.tooltip or binding.description
                shown = self.get_key_display(replace(binding, key_display=None))
                keys.setdefault((meaning, binding.id), []).append(shown)
        return [(" ".join(dict.fromkeys(names)), *named) for named, names in keys.items()]

    def _poll(self) -> None:
        """Check on a thread whether the store has changed, unless a check is under way."""
        if not self._polling:
            self._polling = True
            # An error counts as a revision. The screen's own reading then reports it, once.
            changed = self._reload_if_changed
            self._jobs.start("poll", self.bench.revision, changed, changed)

    def _reload_if_changed(self, revision: object) -> None:
        self._polling = False
        if self.is_running and revision != self._revision:
            self._revision = revision
            screen = self.screen
            # One that is not mounted yet will read the store as it comes up.
            if isinstance(screen, WorkbenchScreen) and screen.is_mounted and screen.is_open:
                screen.reload()
