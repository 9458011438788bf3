"""A one-line field that completes paths."""

import os
import re
import shlex
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.suggester import Suggester

from runtally.tui.widgets.line_input import LineInput

# The last word of a line as a shell splits it, with no quote that is still open.
_LAST_WORD = re.compile(r"""(?:\\.|[^\s\\'"]|'[^']*'|"[^"]*")*$""")


class PathSuggester(Suggester):
    """Completes the path at the end of a text as far as it is certain, as a shell does.

    Args:
        folder: Where relative paths start.
        many: The text holds several values, which are split and quoted as in a shell.
    """

    def __init__(self, folder: Path, *, many: bool) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._folder, self._many = folder, many

    async def get_suggestion(self, value: str) -> str | None:
        """Return the completed text, or None if nothing can be added."""
        return value + ending if (ending := self.ending(value)) else None

    def ending(self, text: str) -> str:
        """Return what all the paths that could end `text` have next."""
        begun, names = self.candidates(text)
        ending = os.path.commonprefix(names)[len(begun) :]  # noqa: RUF071 - names, not paths
        return re.sub(r"""([\s\\'"])""", r"\\\1", ending) if self._many else ending

    def candidates(self, text: str) -> tuple[str, list[str]]:
        """Return the name that `text` ends with, and the names that begin so, folders with `/`."""
        path = text
        if self._many:
            last = _LAST_WORD.search(text)
            path = "".join(shlex.split(last[0])) if last else ""
        # A system may be given as NAME=PATH.
        for tried in dict.fromkeys([path, path.partition("=")[2] or path]):
            parent, slash, begun = tried.rpartition("/")
            if tried and (names := self._names(parent + slash, begun)):
                return begun, names
        return "", []

    def _names(self, parent: str, begun: str) -> list[str]:
        try:
            with os.scandir(self._folder / Path(parent).expanduser()) as entries:
                return sorted(
                    entry.name + "/" * entry.is_dir()
                    for entry in entries
                    if entry.name.startswith(begun) and (begun or not entry.name.startswith("."))
                )
        except (OSError, RuntimeError, ValueError):
            return []


class PathInput(LineInput):
    """A field in which Tab or → takes the completion. With none to take, Tab moves on."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", "Complete", id="complete", tooltip="Complete the path."),
    ]

    def __init__(self, value: str, placeholder: str, id: str | None, paths: PathSuggester) -> None:
        super().__init__(value, placeholder, id)
        self.suggester = self.paths = paths

    def action_complete(self) -> None:
        """Add what is certain of the path, or else go to the next field."""
        if self.cursor_at_end and (ending := self.paths.ending(self.value)):
            self.insert_text_at_cursor(ending)
        else:
            self.screen.focus_next()
