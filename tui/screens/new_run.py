"""New run: a form built from the evaluator's options."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Button, Footer, Select, Static

from runtally.display import plain
from runtally.inputs.options import Option, read_options
from runtally.plugin import Suggestion
from runtally.records.errors import RuntallyError
from runtally.records.runs import Run
from runtally.runner.registry import evaluator_names, load_evaluator
from runtally.runner.request import COMMON_OPTIONS
from runtally.tui.screens.base import WorkbenchScreen
from runtally.tui.screens.dialogs import Picker
from runtally.tui.screens.run import RunScreen
from runtally.tui.widgets.option_field import Choice, Field, OptionField
from runtally.workbench import Browser


class NewRunScreen(WorkbenchScreen):
    HELP = (
        "The same options as 'runtally run', filled in from the run that was selected. Separate"
        " several values with spaces, and quote one that holds a space. The run gets a process of"
        " its own, so it goes on if you quit."
    )
    AUTO_FOCUS = "#what"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "start", "Start", priority=True, id="start", tooltip="Start the run."),
        Binding("ctrl+o", "pick", "Pick", priority=True, id="pick", tooltip="Choose from a list."),
        Binding("down", "app.focus_next", "Next field", show=False, id="down"),
        Binding("up", "app.focus_previous", "Previous field", show=False, id="up"),
        # In a field, ? is just a character.
        Binding("question_mark", "app.help", "Help", show=False),
        Binding("f1", "app.help", "Help", id="form-help"),
    ]

    def __init__(self, bench: Browser, like: Run | None) -> None:
        super().__init__(bench)
        self._like = like
        self._starting = False

    def compose(self) -> ComposeResult:
        names = evaluator_names()
        choices = [(plain(f"{name}: {load_evaluator(name).summary}"), name) for name in names]
        problem = ""
        try:
            jobs = self.bench.context().config.section("jobs")
            choices += [(plain(f"job {name}"), name) for name, job in jobs.items() if job.enabled]
        except RuntallyError as error:
            problem = str(error)
        first = self._like.evaluator if self._like and self._like.evaluator in names else names[0]
        yield Static(plain("New run", "bold"), classes="title")
        with _Form(classes="page"):
            yield Field(
                "run", Choice(choices, value=first, allow_blank=False, compact=True, id="what")
            )
            yield Vertical(id="fields")
            yield Button("Start", id="start", variant="primary", compact=True)
        yield Static(plain(problem), id="problem")
        yield Static(id="field-help")
        yield Footer(compact=True, show_command_palette=False)

    async def on_select_changed(self, event: Select.Changed) -> None:
        if event.select.id == "what":
            fields = self.query_one("#fields")
            await fields.remove_children()
            earlier = self._earlier_options()
            await fields.mount_all(
                OptionField(option, earlier.get(option.name))
                for option in (*self._options(), *COMMON_OPTIONS)
            )

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        for row in self.query(Field):
            row.set_class(row in event.widget.ancestors, "-current")
        field = self._focused_field()
        self.set_text("#field-help", plain(field.option.help if field else "", "dim"))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "pick":
            field = self._focused_field()
            return field is not None and field.option.pickable
        return True

    def on_input_submitted(self) -> None:
        self.focus_next()

    def on_button_pressed(self) -> None:
        self.action_start()

    def action_start(self) -> None:
        if not self._starting and (values := self._values()) is not None:
            self._starting = True
            self.set_text("#problem", "")
            self.set_text("#field-help", "Starting…")
            name = self._chosen
            self.background(
                "start",
                lambda: self.bench.run(name, detach=True, **values),
                lambda run: self.app.switch_screen(RunScreen(self.bench, run)),
                self._refuse,
            )

    def action_pick(self) -> None:
        field, values, name = self._focused_field(), self._values(), self._chosen
        if field is None or values is None:
            return

        def suggest() -> Sequence[Suggestion]:
            evaluator = load_evaluator(name)
            # The form may be half filled in, so nothing is required yet.
            declared = [replace(option, required=False) for option in evaluator.options]
            options = read_options([*declared, *COMMON_OPTIONS], values)
            return evaluator.suggest(field.option.name, options, self.bench.context())

        def offer(choices: Sequence[Suggestion]) -> None:
            chosen = values.get(field.option.name, []) if field.option.many else []
            self.app.push_screen(Picker(field.option.name, choices, chosen), field.take)

        self.background("pick", suggest, offer, self._refuse)

    @property
    def _chosen(self) -> str:
        return str(self.query_one("#what", Select).value)

    def _options(self) -> Sequence[Option]:
        return load_evaluator(self._chosen).options if self._chosen in evaluator_names() else ()

    def _earlier_options(self) -> dict[str, Any]:
        """Only from this folder, since relative paths would mean other files elsewhere."""
        like = self._like
        here = like and like.provenance.folder == str(self.bench.folder)
        return dict(like.options) if like and here and like.evaluator == self._chosen else {}

    def _focused_field(self) -> OptionField | None:
        ancestors = self.focused.ancestors if self.focused else []
        return next((node for node in ancestors if isinstance(node, OptionField)), None)

    def _values(self) -> dict[str, Any] | None:
        try:
            values = {field.option.name: field.read() for field in self.query(OptionField)}
        except RuntallyError as error:
            self._refuse(str(error))
            return None
        return {name: value for name, value in values.items() if value is not None}

    def _refuse(self, message: str) -> None:
        self._starting = False
        self.set_text("#field-help", "")
        self.set_text("#problem", plain(f"Error: {message}"))


class _Form(VerticalScroll, inherit_bindings=False, can_focus=False):
    """The arrows move between fields, and focus does the scrolling."""
