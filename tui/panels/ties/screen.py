"""Ties: one region at a time, and one key to decide it."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from runtally.browser import Browser
from runtally.evaluators.rover.formats.spans import Spans
from runtally.evaluators.rover.review.commands import TieReview
from runtally.evaluators.rover.review.queue_entry import QueueEntry
from runtally.evaluators.rover.review.repeats import Copy
from runtally.evaluators.rover.review.span_editor import SpanEditor
from runtally.plugin import Decision
from runtally.plugin.display import one_line
from runtally.records.errors import RuntallyError
from runtally.records.runs import Run
from runtally.tui.panels.ties import drawing
from runtally.tui.panels.ties.cursor import Cursor
from runtally.tui.panels.ties.drawing import Canvas
from runtally.tui.panels.ties.editor import Edited, EditorScreen
from runtally.tui.panels.ties.page import Page
from runtally.tui.panels.ties.repeats import RepeatsScreen
from runtally.tui.screens.base import WorkbenchScreen
from runtally.tui.screens.dialogs import Ask, Confirm
from runtally.tui.widgets.key_bar import KeyBar


def _key(keys: str, action: str, name: str, tooltip: str, show: bool = False) -> Binding:
    return Binding(keys, action, name, show=show, id=action, tooltip=tooltip)


class TiesScreen(WorkbenchScreen):
    """Shows a run's regions queue by queue, and saves each decision as it is made.

    Args:
        bench: The workbench, with which the run is rescored on leaving.
        run: The run.
        review: Its regions, opened for the person who decides.
        blind: Hide which system said what.
        queue: The queue to begin with, if not the most urgent.
    """

    HELP = (
        "Each row beneath the text is a reading with its votes. Its number chooses it and moves on."
        " Every decision is saved at once, and outlives this run."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("1", "choose(1)", "Choose", key_display="1-9", id="choose", tooltip="Choose it."),
        *(Binding(str(number), f"choose({number})", show=False) for number in range(2, 10)),
        _key("n,0", "nothing", "None", "Decide that there is no entity here.", show=True),
        _key("space,d", "defer", "Defer", "Put this off, to the queue 'deferred'.", show=True),
        _key("e", "edit", "Edit", "Change the bounds and labels of the reading at ›.", show=True),
        _key("l", "label", "Label", "Take the reading at › with another label.", show=True),
        _key("a", "add", "Add", "Take the reading at › with one more span."),
        _key("i", "repeat", "Identical", "Take the reading at › wherever this string is disputed."),
        _key("u", "undo", "Undo", "Take back your last decision.", show=True),
        _key("r,ctrl+r", "redo", "Redo", "Make it again.", show=True),
        _key("enter", "accept", "Accept", "Choose the reading at ›."),
        _key("down,j", "point(1)", "Down", "Move › down."),
        _key("up,k", "point(-1)", "Up", "Move › up."),
        _key("right", "step(1)", "Next", "The next region, deciding nothing."),
        _key("left", "step(-1)", "Previous", "The previous region."),
        _key("tab", "turn(1)", "Queue", "The next queue."),
        _key("shift+tab", "turn(-1)", "Previous queue", "The previous queue."),
        _key("m", "note", "Note", "Write a note to save with the decision."),
        _key("b", "blind", "Blind", "Hide or show which system said what."),
        _key("slash", "filter", "Filter", "Keep regions with these words, labels or documents."),
        _key("escape", "back", "Back", "Clear the filter, or go back."),
        _key("q", "leave_app", "Quit", "Leave the app. Nothing is unsaved.", show=True),
    ]

    def __init__(
        self, bench: Browser, run: Run, review: TieReview, *, blind: bool, queue: str | None = None
    ) -> None:
        super().__init__(bench)
        self._run, self._review, self.session = run, review, review.session
        self.session.prioritise()
        self._on_entry = self.session.vote.decision_ids
        self._cursor = Cursor(self.session, queue)
        self._page = page = Page(self.session, self._cursor, run.id, blind=blind)
        self._canvases = (Canvas(page.title, "title"), Canvas(page.body, "ties-body"))

    @property
    def entry(self) -> QueueEntry | None:
        """The region that is shown, or None if the queue is empty."""
        return self._cursor.entry

    def compose(self) -> ComposeResult:
        """Lay out the title, the body and the footer."""
        yield from self._canvases
        yield KeyBar()

    def on_mount(self) -> None:
        """Exempt what is loaded from garbage collection."""
        gc.freeze()  # Or a collection would walk every region, and hold up a key for 300 ms.

    def on_unmount(self) -> None:
        """Undo the exemption from garbage collection that `on_mount` made."""
        gc.unfreeze()

    def reload(self) -> None:
        """Take in the decisions that other people have made meanwhile."""
        try:
            self._take(self.session.vote.new_decisions())
        except RuntallyError as error:
            self.tell(error, error=True)
        self._redraw()

    def action_choose(self, number: int) -> None:
        """Decide on the reading with this number, counted from 1."""
        if self.entry and number <= len(offers := drawing.offers(self.entry)):
            self._decide(offers[number - 1].spans, keep=offers[number - 1].keep)

    def action_repeat(self) -> None:
        """Show the other places with this string, to give them the reading at the pointer."""
        if self.entry:
            self._offer_copies(self._cursor.pointed_spans())

    def action_accept(self) -> None:
        """Decide on the reading at the pointer; in an empty queue, open the next."""
        if self.entry:
            self.action_choose(self._cursor.pointer + 1)
        elif queue := self._cursor.most_urgent():
            self._cursor.open(queue)
            self._redraw()

    def action_nothing(self) -> None:
        """Decide that the region has no entity."""
        self._decide(())

    def action_defer(self) -> None:
        """Put the region off."""
        self._decide(None)

    def action_edit(self) -> None:
        """Open the editor on the reading at the pointer."""
        self._edit()

    def action_label(self) -> None:
        """Open the editor so that choosing a label saves the reading."""
        self._edit(quick=True)

    def action_add(self) -> None:
        """Open the editor with one more span."""
        self._edit(add=True)

    def action_undo(self) -> None:
        """Take back the last decision, and show its region."""
        with self._saving():
            entries = self.session.undo()
            said = drawing.done_to("Undone", entries) or "Nothing of yours is left to undo."
            self._page.status = Text(said, "dim")
            if entries:
                if self._cursor.queue not in self.session.queues_of(entries[0]):
                    self._cursor.queue = entries[0].queue
                self._cursor.show(entries[0])

    def action_redo(self) -> None:
        """Make the last undone decision again, and move on."""
        with self._saving():
            entries = self.session.redo()
            said = drawing.done_to("Redone", entries) or "There is nothing to redo."
            self._page.status = Text(said, "dim")
            if entries:
                self._cursor.show_after(entries[0])

    def action_point(self, step: int) -> None:
        """Move the pointer to the next or the previous reading."""
        self._cursor.point(step)
        self._redraw()

    def action_step(self, step: int) -> None:
        """Show the queue's next or previous region."""
        self._cursor.step(step)
        self._redraw()

    def action_turn(self, step: int) -> None:
        """Open the next or the previous queue that is not empty."""
        self._cursor.turn(step)
        self._redraw()

    def action_note(self) -> None:
        """Ask for a note, which is saved with the region's decision."""

        def keep(note: str | None) -> None:
            if note is not None and self.entry:
                self._page.notes[self.entry] = note.strip()
                choices = self.entry.state.choices_on(self.entry.region.ranges)
                mine = [choice for choice in choices if choice.decision.author == self.session.by]
                if mine and self.entry.queue in ("decided", "deferred"):
                    self._decide(mine[-1].spans, stay=True, keep=mine[-1].reach != mine[-1].covers)
                self._redraw()

        if self.entry:
            self.app.push_screen(
                Ask("Note, saved with your decision", self._page.notes.get(self.entry, "")), keep
            )

    def action_blind(self) -> None:
        """Hide or show the systems' names."""
        self._page.blind ^= True
        self._redraw()

    def action_filter(self) -> None:
        """Ask for words by which to filter the queues."""
        question = Ask(
            "Filter: words of the text, label, document or kind", " ".join(self.session.search)
        )
        self.app.push_screen(question, self._filter)

    def action_back(self) -> None:
        """Clear the filter, or leave the panel if there is none."""
        if self.session.search:
            self._filter("")
        else:
            self._leave(quits=False)

    def action_leave_app(self) -> None:
        """Quit the app."""
        self._leave(quits=True)

    def _decide(
        self,
        spans: Spans | None,
        *,
        stay: bool = False,
        keep: bool = False,
        copies: Sequence[Copy] = (),
    ) -> None:
        """Save `spans` for the region, or defer it if None, and move on unless told to `stay`."""
        entry = self.entry
        if entry is None:
            return
        with self._saving():
            # Only in their own queue: a key meant for the next tie must never settle a conflict.
            settle, note = self._cursor.queue == "conflicts", self._page.notes.get(entry, "")
            draft = self.session.draft_decision(entry, spans, note, settle=settle, keep=keep)
            if drafts := self.session.draft_copies(draft, copies, note):
                self.session.record(drafts)
            self._page.status = drawing.outcome(entry, spans, len(copies)) if drafts else Text()
            self._page.notes.pop(entry, None)
            if stay:
                self._cursor.show(entry)
            else:
                self._cursor.show_after(entry)

    def _offer_copies(self, spans: Spans, *, keep: bool = False) -> None:
        """Show where `spans` could be copied, and then save them here and in the places ticked."""
        if (entry := self.entry) is None:
            return

        def save(copies: list[Copy] | None) -> None:
            if copies is not None:
                self._decide(spans, keep=keep, copies=copies)

        self.app.push_screen(
            RepeatsScreen(entry, spans, self.session.repeats.copies(entry, spans)), save
        )

    def _edit(self, *, quick: bool = False, add: bool = False) -> None:
        if (entry := self.entry) is None:
            return
        state, region, spans = entry.state, entry.region, self._cursor.pointed_spans()
        labels = [span.label for reading in region.readings for span in reading.spans]
        draft = SpanEditor(state, region, spans, [*labels, *self.session.labels, "entity"][0])
        if add and spans:
            draft.index = len(spans) - 1
            draft.add()

        def save(edited: Edited | None) -> None:
            if edited is not None:
                act = self._offer_copies if edited.is_for_repeats else self._decide
                act(edited.spans, keep=draft.keeps_neighbours)

        self.app.push_screen(EditorScreen(self.session, entry, draft, quick=quick), save)

    def _take(self, decisions: list[Decision]) -> None:
        known = self.session.vote.choices.of_decision
        if any(d.uuid not in known and d.author != self.session.by for d in decisions):
            self._page.status = one_line(f"{decisions[-1].author} is deciding here too.", "dim")
        self.session.take(decisions)
        self._cursor.point(0)  # A conflict that someone else has settled offers less.

    def _filter(self, search: str | None) -> None:
        if search is not None:
            self.session.filter(search)
            queue = self._cursor.queue
            is_empty = not self.session.queues[queue]
            self._cursor.open(self._cursor.most_urgent() or queue if is_empty else queue)
            self._redraw()

    def _leave(self, *, quits: bool) -> None:
        """Leave the panel, or the app if `quits`, after offering to score any new decisions."""
        go = self.app.exit if quits else self.leave

        def answered(rescore: bool | None) -> None:
            if not rescore:
                go()
                return
            self.background(
                "rescore", lambda: self.bench.rescore(self._run, detach=True), started, writes=True
            )

        def started(run: Run) -> None:
            news = f"Run {run.id} will have the new scores."
            if quits:  # A notification would vanish with the screen.
                self.app.exit(message=f"{news} 'runtally show {run.id}' prints them.")
            else:
                self.tell(news)
                go()

        if self.session.vote.decision_ids in (self._review.applied, self._on_entry):
            go()
        else:
            question = "Your decisions are saved. Record a new run that is scored with them?"
            self.app.push_screen(Confirm(question), answered)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """Report a failure to save, and redraw.

        Saving happens on this thread, so that what the screen shows as saved is on the disk.
        """
        try:
            yield
        except RuntallyError as error:
            self._page.status = one_line(f"! Not saved: {error.message}", "bold red")
            self.tell(error, error=True)
        self._redraw()

    def _redraw(self) -> None:
        for canvas in self._canvases:
            canvas.refresh()
