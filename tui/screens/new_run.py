"""New run: a form built from the evaluator's options."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Button, Select, Static

from runtally.browser import Browser
from runtally.plugin import Suggestion
from runtally.plugin.display import plain
from runtally.plugin.options import Option, read_options
from runtally.records.errors import RuntallyError
from runtally.records.runs import Run
from runtally.runner.registry import evaluator_names, load_evaluator
from runtally.runner.request import COMMON_OPTIONS, run_options
from runtally.runner.seals import is_own
from runtally.tui.screens.base import footer
from runtally.tui.screens.dialogs import Picker
from runtally.tui.screens.form import FormScreen
from runtally.tui.screens.run import RunScreen
from runtally.tui.widgets.option_field import Choice, Field, OptionField


class NewRunScreen(FormScreen):
    """A form that starts a run of an evaluator or of a configured job.

    Args:
        bench: The store.
        like: A run whose evaluator and options the form begins with.
    """

    HELP = (
        "The same options as 'runtally run', filled in from the run that was selected. Separate"
        " several values with spaces, and quote one that holds a space. The run gets a process of"
        " its own, so it goes on if you quit."
    )
    AUTO_FOCUS = "#what"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "start", "Start", priority=True, id="start", tooltip="Start the run."),
        Binding("ctrl+o", "pick", "Pick", priority=True, id="pick", tooltip="Choose from a list."),
    ]

    def __init__(self, bench: Browser, like: Run | None) -> None:
        super().__init__(bench)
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
        yield Static(plain("New run", "bold"), classes="title")
        with _Form(classes="page"):
            yield Field(
                "run", Choice(choices, value=first, allow_blank=False, compact=True, id="what")
            )
            yield Vertical(id="fields")
            yield Button("Start", id="start", variant="primary", compact=True)
        yield Static(plain(problem), id="problem")
        yield Static(id="field-help")
        yield footer()

    async def on_select_changed(self, event: Select.Changed) -> None:
        """Replace the fields with those of the evaluator or job that was chosen."""
        if event.select.id == "what" and self.is_open:
            fields, chosen, self._fields_for = self.query_one("#fields"), self._chosen, None
            await fields.remove_children()
            earlier = self._earlier_options()
            await fields.mount_all(
                OptionField(option, earlier.get(option.name)) for option in self._options()
            )
            self._fields_for = chosen
            if self._start_when_built and self.is_open:
                self.action_start()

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

    def _open_run(self, run: Run) -> None:
        self.when_on_top(lambda: self.app.switch_screen(RunScreen(self.bench, run)))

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
