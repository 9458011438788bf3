"""Changing a reading's labels and bounds, and adding spans that nobody proposed."""

from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from runtally.evaluators.rover.formats.spans import Spans
from runtally.evaluators.rover.formats.wording import spans_in_words
from runtally.evaluators.rover.review.queue_entry import QueueEntry
from runtally.evaluators.rover.review.session import ReviewSession
from runtally.evaluators.rover.review.span_editor import SpanEditor
from runtally.plugin import suggest
from runtally.plugin.display import one_line
from runtally.tui.panels.ties.drawing import Canvas, ReadingRow, passage_rows, place_row
from runtally.tui.screens.dialogs import Ask, Confirm
from runtally.tui.widgets.key_bar import KeyBar

_KEYS = (
    ("← →", "move the end"),
    ("[ ]", "move the start"),
    (", .", "slide"),
    ("c", "step by {unit}"),
)


class Edited(NamedTuple):
    """The spans to save, and whether to offer them for the other places with the same string."""

    spans: Spans
    is_for_repeats: bool


class EditorScreen(Screen[Edited | None]):
    """Edits a reading, and is dismissed with its spans, or with None if cancelled.

    With `quick`, choosing a label for a reading of one span saves it too.
    """

    HELP = "The reading that you will save. Edits act on the span marked ›."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "save", "Save", id="save", tooltip="Save this as your decision."),
        Binding("i", "save(True)", "Save in identical places too", show=False, id="save-repeats"),
        Binding("escape,q", "dismiss(None)", "Cancel", id="back", tooltip="Leave it as it was."),
        *(
            Binding(
                str(n), f"label({n})", "Label", show=False, id=f"label-{n}", tooltip="Label it."
            )
            for n in range(1, 10)
        ),
        Binding("l", "type_label", "Other label", id="other-label", tooltip="Type any label."),
        Binding("a", "edit('add')", "Add", id="add-span", tooltip="Add a span on the next word."),
        Binding("x", "edit('remove')", "Delete", id="delete-span", tooltip="Delete this span."),
        Binding("down,j,tab", "edit('select', 1)", "Next span", id="down", priority=True),
        Binding("up,k", "edit('select', -1)", "Previous span", show=False, id="up"),
        Binding("left", "edit('move_end', -1)", "End sooner", show=False, id="end-left"),
        Binding("right", "edit('move_end', 1)", "End later", show=False, id="end-right"),
        Binding(
            "left_square_bracket,shift+left",
            "edit('move_start', -1)",
            "Start sooner",
            show=False,
            id="start-left",
        ),
        Binding(
            "right_square_bracket,shift+right",
            "edit('move_start', 1)",
            "Start later",
            show=False,
            id="start-right",
        ),
        Binding("comma", "edit('slide', -1)", "Slide left", show=False, id="slide-left"),
        Binding("full_stop", "edit('slide', 1)", "Slide right", show=False, id="slide-right"),
        Binding("c", "toggle_unit", "Step by characters or words", show=False, id="unit"),
        Binding("o", "toggle_overlap", "Keep or replace what it overlaps", show=False, id="keep"),
    ]

    def __init__(
        self, session: ReviewSession, entry: QueueEntry, draft: SpanEditor, *, quick: bool = False
    ) -> None:
        super().__init__()
        self._session, self._entry, self._draft, self._quick = session, entry, draft, quick
        self._canvas = Canvas(self._rows, "ties-body")

    def compose(self) -> ComposeResult:
        """Lay out the title, the text and the footer."""
        title = Text("Label  " if self._quick else "Edit  ", "bold")
        yield Canvas(lambda *_: [title + place_row(self._entry, "")], "title")
        yield self._canvas
        yield KeyBar()

    def action_save(self, is_for_repeats: bool = False) -> None:
        """Close the editor with the edited spans."""
        if self.is_active:
            self.dismiss(Edited(self._draft.result, is_for_repeats))

    def action_edit(self, change: str, *steps: int) -> None:
        """Call the method of the `SpanEditor` that `change` names."""
        getattr(self._draft, change)(*steps)
        self._quick &= change == "select"
        self._canvas.refresh()

    def action_toggle_unit(self) -> None:
        """Switch between moving bounds by words and by characters."""
        self._draft.by_character ^= True
        self._canvas.refresh()

    def action_toggle_overlap(self) -> None:
        """Switch between keeping and replacing the entities that the spans overlap."""
        self._draft.keeps_neighbours ^= True
        self._canvas.refresh()

    def action_label(self, number: int) -> None:
        """Give the current span the label with this number, counted from 1."""
        if number <= len(self._session.labels):
            self._relabel(self._session.labels[number - 1])

    def action_type_label(self) -> None:
        """Ask for any label, and give it to the current span. A new one must be confirmed."""
        labels = self._session.labels

        def typed(words: str | None) -> None:
            label = "_".join((words or "").split())
            if label in labels:
                self._relabel(label)
            elif label:
                question = f"Make the new label '{label}'? {suggest(label, labels)}"
                self.app.push_screen(
                    Confirm(question), lambda yes: self._relabel(label) if yes else None
                )

        self.app.push_screen(Ask("Label", known=labels), typed)

    def _relabel(self, label: str) -> None:
        if label not in self._session.labels:
            self._session.labels.append(label)
        self._draft.relabel(label)
        self._canvas.refresh()
        if self._quick and len(self._draft.spans) == 1:
            self.action_save()

    def _rows(self, width: int, height: int) -> list[Text]:
        draft, text = self._draft, self._entry.state.document.text
        options = [ReadingRow(f" {span.start}-{span.end}", [span]) for span in draft.spans]
        below = [Text()]
        if displaced := draft.displaced:
            fate = "keeps (o replaces)" if draft.keeps_neighbours else "replaces (o keeps)"
            below = [one_line(f"! This {fate}: {spans_in_words(displaced, text)}", "yellow")]
        unit = "words" if draft.by_character else "characters"
        below += _key_rows([*enumerate(self._session.labels[:9], 1)], width)
        below += _key_rows([(key, meaning.format(unit=unit)) for key, meaning in _KEYS], width)
        marked = draft.current.ranges if draft.current else ()
        size = width, height - len(below) - 2
        options = options or [ReadingRow("", [])]
        shown = passage_rows(self._session, self._entry, options, draft.index, marked, size)
        return [Text(), Text(), *shown, *below]


def _key_rows(keys: list[tuple[object, str]], width: int) -> list[Text]:
    """Lay out keys with their meanings in as many rows as the width needs."""
    rows = [Text()]
    for key, meaning in keys:
        item = Text.assemble((f"{key} ", "bold"), one_line(meaning), "   ")
        if rows[-1].cell_len + item.cell_len > width + 3:
            rows.append(Text())
        rows[-1] += item
    for row in rows:
        row.rstrip()
    return rows
