"""The screen on which a masked language model suggests words, and a person picks a lexicon's."""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from threading import Event
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Static

from runtally.browser import Browser
from runtally.evaluators.checklist.options import SUGGEST_OPTIONS
from runtally.evaluators.checklist.tools import check_lexicon, save_words
from runtally.plugin import Options, Suggestion
from runtally.plugin.display import counted, plain
from runtally.plugin.options import read_options
from runtally.plugin.processes import Child, ChildFault
from runtally.records.errors import InputError, RuntallyError
from runtally.tui.screens.dialogs import Picker
from runtally.tui.screens.form import FormScreen
from runtally.tui.widgets.key_bar import KeyBar
from runtally.tui.widgets.option_field import OptionField

_CHANGES: dict[str, dict[str, Any]] = {
    "save": {
        "required": True,
        "help": "The lexicon for the words that you pick: lexicons/NAME.txt.",
    },
    "top": {"default": 50},
}
_OPTIONS = [replace(option, **_CHANGES.get(option.name, {})) for option in SUGGEST_OPTIONS]
# The first use downloads the model.
_PATIENCE_SECONDS = 3600


class WordsScreen(FormScreen):
    """The form of `runtally checklist suggest`, followed by a picker of the words to save."""

    HELP = (
        "Write a sentence with {mask}, and pick from the words that fit. With a word and a"
        " relation, you get WordNet's synonyms or antonyms that fit there. A suite finds"
        " lexicons/NAME.txt beside it, as {NAME}."
    )
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "ctrl+r", "suggest", "Suggest", priority=True, id="start", tooltip="Ask the model."
        ),
    ]

    def __init__(self, bench: Browser) -> None:
        super().__init__(bench, "Words for a lexicon")
        self._asking = Event()

    def compose(self) -> ComposeResult:
        """Lay out a field for each option."""
        yield self.trail
        with Vertical(classes="page"):
            for option in _OPTIONS:
                value = "lexicons/words.txt" if option.name == "save" else None
                yield OptionField(option, value, self.bench.folder)
        yield Static(id="problem")
        yield Static(id="field-help")
        yield KeyBar()

    def on_unmount(self) -> None:
        """Stop the model, if it is still being asked."""
        self._asking.set()

    def action_suggest(self) -> None:
        """Ask the model in the background, offer its words, and save those that are picked."""
        if (given := self.values()) is None:
            return
        try:
            options = read_options(_OPTIONS, given)
            path = self.bench.context().path(options.pop("save"))
            check_lexicon(path)
        except RuntallyError as error:
            self.refuse(str(error))
            return

        def offer(choices: Sequence[Suggestion]) -> None:
            self.set_text("#field-help", "")
            self.app.push_screen(Picker("word", choices, []), save)

        def save(words: list[str] | None) -> None:
            if words:
                self.background(
                    "save", lambda: save_words(path, words), saved, self.refuse, writes=True
                )

        def saved(added: int) -> None:
            self.set_text("#field-help", plain(f"Added {counted(added, 'word')} to {path}."))

        self._asking.set()
        stop = self._asking = Event()
        self.set_text("#problem", "")
        self.set_text("#field-help", "Asking the model…")
        self.background("suggest", lambda: self._ask(options, stop), offer, self.refuse)

    def _ask(self, options: Options, stop: Event) -> list[Suggestion]:
        """Run `suggest` in another process, so that a model's crash cannot end the app."""
        flags = [
            f"--{name.replace('_', '-')}={item}"
            for name, value in options.items()
            for item in (value if isinstance(value, list) else [value])
            if item is not None and name != "template"
        ]
        tool = [sys.executable, "-P", "-m", "runtally", "checklist", "suggest", "--json"]
        child = Child([*tool, *flags, "--", options["template"]], self.bench.folder, stop)
        try:
            child.limit(seconds=_PATIENCE_SECONDS, output_bytes=1 << 24)
            rows = json.loads(child.read_until("\n"))
        except ChildFault as fault:
            reason = child.take_stderr().rpartition("error: ")[2].strip()
            raise InputError(reason or f"the model {fault}") from fault
        finally:
            child.close()
        if any(len(row["words"]) > 1 for row in rows):
            raise InputError("a lexicon holds single words", hint="Use one {mask}.")
        return [Suggestion(row["words"][0], f"{row['score']:.1f}") for row in rows]
