"""New run: a form built from the evaluator's options."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.widget import Widget
from textual.widgets import Button, Collapsible, Input, Select, Static

from runtally.browser import Browser
from runtally.plugin import Suggestion
from runtally.plugin.display import counted, plain
from runtally.plugin.options import Option, read_options
from runtally.records.errors import RuntallyError
from runtally.records.runs import Run
from runtally.runner.registry import evaluator_names, load_evaluator
from runtally.runner.request import COMMON_OPTIONS, run_options
from runtally.runner.seals import is_own
from runtally.tui.screens.dialogs import Picker
from runtally.tui.screens.form import FormScreen
from runtally.tui.screens.run import run_screen
from runtally.tui.widgets.key_bar import KeyBar
from runtally.tui.widgets.option_field import Choice, Field, OptionField
from runtally.views.commands import run_command


class NewRunScreen(FormScreen):
    """A form that starts a run of an evaluator or of a configured job.

    Args:
        bench: The store.
        like: A run whose evaluator and options the form begins with.
    """

    HELP = (
        "The same options as 'runtally run', filled in from the run that was selected. Separate"
        " several values with spaces, and quote one that holds a space. The run gets a process of"
        " its own, so it goes on if you quit. Enter unfolds the other options."
    )
    AUTO_FOCUS = "#what"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "start", "Start", priority=True, id="start", tooltip="Start the run."),
        Binding("ctrl+o", "pick", "Pick", priority=True, id="pick", tooltip="Choose from a list."),
        Binding(
            "ctrl+y", "copy", "Copy", priority=True, id="copy-command", tooltip="Copy the command."
        ),
    ]

    def __init__(self, bench: Browser, like: Run | None) -> None:
        super().__init__(bench, "New run")
        self._command = ""
        self._template = like
        self._starting = False
        # What the fields were built for. Over a slow link, Ctrl-R may arrive before them.
        self._fields_for: str | None = None
        self._start_when_built = False

    def compose(self) -> ComposeResult:
        """Lay out the choice of what to run, a place for its fields, and the Start button."""
        names = evaluator_names()
        choices = [(plain(f"{name}: {load_evaluator(name).summary}"), name) for name in names]
        problem = ""
        try:
            jobs = self.bench.context().config.section("jobs")
            choices += [(plain(f"job {name}"), name) for name, job in jobs.items() if job.enabled]
        except RuntallyError as error:
            problem = str(error)
        first = (
            self._template.evaluator
            if self._template and self._template.evaluator in names
            else names[0]
        )
        yield self.trail
        with _Form(classes="page"):
            yield Field(
                "run", Choice(choices, value=first, allow_blank=False, compact=True, id="what")
            )
            yield Vertical(id="fields")
            yield Button("Start", id="start", variant="primary", compact=True)
        yield Static(plain(problem), id="problem")
        yield Static(id="field-help")
        command = Static(id="command")
        command.border_title = "The same in a shell"
        yield command
        yield KeyBar()

    async def on_select_changed(self, event: Select.Changed) -> None:
        """Replace the fields with those of the evaluator or job that was chosen."""
        if event.select.id == "what" and self.is_open:
            fields, chosen, self._fields_for = self.query_one("#fields"), self._chosen, None
            await fields.remove_children()
            await fields.mount_all(self._fields())
            self._fields_for = chosen
            if self._start_when_built and self.is_open:
                self.action_start()
        self._show_command()

    def on_input_changed(self, event: Input.Changed) -> None:
        """Keep the command up to date."""
        self._show_command()

    def on_checkbox_changed(self) -> None:
        """Keep the command up to date."""
        self._show_command()

    def action_copy(self) -> None:
        """Copy the command, by OSC 52."""
        self.app.copy_to_clipboard(self._command)
        self.tell("Copied the command.")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Offer the picker only in a field whose evaluator suggests values for it."""
        if action == "pick":
            field = self.focused_field()
            return field is not None and field.option.pickable
        return True

    def on_button_pressed(self) -> None:
        """Start the run."""
        self.action_start()

    def action_start(self) -> None:
        """Start a detached run and open it, or wait to do so until the fields are built."""
        self._start_when_built = self._fields_for is None or self._fields_for != self._chosen
        if self._start_when_built or self._starting:
            return
        if (values := self.values()) is not None:
            self._starting = True
            self.set_text("#problem", "")
            self.set_text("#field-help", "Starting…")
            name = self._chosen
            self.background(
                "start",
                lambda: self.bench.run(name, detach=True, **values),
                self._open_run,
                self.refuse,
                writes=True,
            )

    def action_pick(self) -> None:
        """Let the user pick from the evaluator's suggestions for the focused field."""
        field, values, name = self.focused_field(), self.values(), self._chosen
        if field is None or values is None:
            return

        def suggest() -> Sequence[Suggestion]:
            evaluator = load_evaluator(name)
            # The form may be half filled in, so nothing is required yet.
            declared = [replace(option, required=False) for option in run_options(name)]
            options = read_options(declared, values)
            return evaluator.suggest(field.option.name, options, self.bench.context())

        def offer(choices: Sequence[Suggestion]) -> None:
            chosen = values.get(field.option.name, []) if field.option.many else []
            self.app.push_screen(Picker(field.option.name, choices, chosen), field.set_picked)

        self.background("pick", suggest, offer, self.refuse)

    def _fields(self) -> list[Widget]:
        """Make the fields that matter, and fold the rest.

        Those matter that are required, positional or pickable, that the evaluator's own examples
        give, or that the earlier run gave.
        """
        name, earlier = self._chosen, self._earlier_options()
        demos = load_evaluator(name).demos if name in evaluator_names() else ()
        given = {"label"}.union(*demos)
        shown: list[Widget] = []
        folded: list[Widget] = []
        for option in self._options():
            value = earlier.get(option.name)
            matters = (
                option.required or option.positional or option.pickable or option.name in given
            )
            is_set = value not in (None, False, [], option.default)
            (shown if matters or is_set else folded).append(
                OptionField(option, value, self.bench.folder)
            )
        title = counted(len(folded), "more option")
        return [*shown, Collapsible(*folded, title=title)] if folded else shown

    def _show_command(self) -> None:
        # While a quote is open, the command stays as it was.
        if self.is_open and self._fields_for:
            with suppress(RuntallyError):
                self._command = run_command(self._chosen, self._options(), self.read_fields())
                self.set_text("#command", plain(self._command))

    def _open_run(self, run: Run) -> None:
        self.when_on_top(lambda: self.app.switch_screen(run_screen(self.bench, run)))

    @property
    def _chosen(self) -> str:
        return str(self.query_one("#what", Select).value)

    def _options(self) -> Sequence[Option]:
        return run_options(self._chosen) if self._chosen in evaluator_names() else COMMON_OPTIONS

    def _earlier_options(self) -> dict[str, Any]:
        """Return the options to fill in from the template run, or none.

        Someone else's run could name any command, and the paths of a run from another folder
        would mean other files, so neither is used.
        """
        like = self._template
        if not like or like.evaluator != self._chosen or not is_own(like):
            return {}
        return dict(like.options) if like.provenance.folder == str(self.bench.folder) else {}

    def refuse(self, message: str) -> None:
        """Show an error, and let the user try again."""
        self._starting = False
        super().refuse(message)


class _Form(VerticalScroll, inherit_bindings=False, can_focus=False):
    """A scrolling box that leaves the arrow keys to the form, and scrolls to follow the focus."""
