"""Ties: one region at a time, and one key to decide it."""

import gc
import random
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from runtally.browser import Browser
from runtally.evaluators.rover.formats.spans import Spans, touching
from runtally.evaluators.rover.review.commands import TieReview, outlook_in_words
from runtally.evaluators.rover.review.queue_entry import QueueEntry
from runtally.evaluators.rover.review.repeats import Copy
from runtally.evaluators.rover.review.session import QUEUES, WORK_QUEUES
from runtally.evaluators.rover.review.span_editor import SpanEditor
from runtally.plugin import Decision
from runtally.plugin.display import counted, one_line
from runtally.records.errors import RuntallyError
from runtally.records.runs import Run
from runtally.tui.panels.ties import drawing
from runtally.tui.panels.ties.drawing import Canvas
from runtally.tui.panels.ties.editor import Edited, EditorScreen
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
        self._run, self._review, self._blind = run, review, blind
        self.session = session = review.session
        session.prioritise()
        systems = session.vote.corpus.systems
        shuffled = random.sample(systems, len(systems))
        self._aliases = {system: f"system {n}" for n, system in enumerate(shuffled, 1)}
        self._ranks = {system: rank for rank, (system, _) in enumerate(session.live_scores.ranking)}
        self._on_entry = session.vote.decision_ids
        self._queue = queue or self._next_queue() or "ties"
        self.entry: QueueEntry | None = None
        self._pointer = self._usual_pointer = self._repeats = 0
        self._notes: dict[QueueEntry, str] = {}
        self._status = Text()
        self._canvases = (Canvas(self._title, "title"), Canvas(self._body, "ties-body"))
        self._show_from(0)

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
            self._offer_copies(self._pointed_spans(self.entry))

    def action_accept(self) -> None:
        """Decide on the reading at the pointer; in an empty queue, open the next."""
        if self.entry:
            self.action_choose(self._pointer + 1)
        elif queue := self._next_queue():
            self._open(queue)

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
            self._status = Text(said, "dim")
            if entries:
                if self._queue not in self.session.queues_of(entries[0]):
                    self._queue = entries[0].queue
                self._show(entries[0])

    def action_redo(self) -> None:
        """Make the last undone decision again, and move on."""
        with self._saving():
            entries = self.session.redo()
            said = drawing.done_to("Redone", entries) or "There is nothing to redo."
            self._status = Text(said, "dim")
            if entries:
                self._show_after(entries[0])

    def action_point(self, step: int) -> None:
        """Move the pointer to the next or the previous reading."""
        if self.entry:
            self._pointer = (self._pointer + step) % len(drawing.offers(self.entry))
            self._redraw()

    def action_step(self, step: int) -> None:
        """Show the queue's next or previous region."""
        queue = self.session.queues[self._queue]
        if self.entry and queue:
            number = self.session.position(self.entry, self._queue)
            place = bisect_right(queue, number) if step > 0 else bisect_left(queue, number) - 1
            self._show(self.session.entry_at(queue[place % len(queue)], self._queue))

    def action_turn(self, step: int) -> None:
        """Open the next or the previous queue that is not empty."""
        names = [name for name in QUEUES if self.session.queues[name] or name == self._queue]
        self._open(names[(names.index(self._queue) + step) % len(names)])

    def action_note(self) -> None:
        """Ask for a note, which is saved with the region's decision."""

        def keep(note: str | None) -> None:
            if note is not None and self.entry:
                self._notes[self.entry] = note.strip()
                choices = self.entry.state.choices_on(self.entry.region.ranges)
                mine = [choice for choice in choices if choice.decision.author == self.session.by]
                if mine and self.entry.queue in ("decided", "deferred"):
                    self._decide(mine[-1].spans, stay=True, keep=mine[-1].reach != mine[-1].covers)
                self._redraw()

        if self.entry:
            self.app.push_screen(
                Ask("Note, saved with your decision", self._notes.get(self.entry, "")), keep
            )

    def action_blind(self) -> None:
        """Hide or show the systems' names."""
        self._blind ^= True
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
            self._leave(self.leave)

    def action_leave_app(self) -> None:
        """Quit the app."""
        self._leave(self.app.exit)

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
            settle, note = self._queue == "conflicts", self._notes.get(entry, "")
            draft = self.session.draft_decision(entry, spans, note, settle=settle, keep=keep)
            if drafts := self.session.draft_copies(draft, copies, note):
                self.session.record(drafts)
            self._status = drawing.outcome(entry, spans, len(copies)) if drafts else Text()
            self._notes.pop(entry, None)
            if stay:
                self._show(entry)
            else:
                self._show_after(entry)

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

    def _pointed_spans(self, entry: QueueEntry) -> Spans:
        """Return the reading at the pointer, or the region's decision if that has not moved."""
        ranges = entry.region.ranges
        if entry.queue in ("decided", "changed") and self._pointer == self._usual_pointer:
            decided = {s for choice in entry.state.choices_on(ranges) for s in choice.spans or ()}
            return touching(sorted(decided), ranges)
        return drawing.offers(entry)[self._pointer].spans

    def _edit(self, *, quick: bool = False, add: bool = False) -> None:
        if (entry := self.entry) is None:
            return
        state, region, spans = entry.state, entry.region, self._pointed_spans(entry)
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
            self._status = one_line(f"{decisions[-1].author} is deciding here too.", "dim")
        self.session.take(decisions)
        if self.entry:  # A conflict that someone else has settled offers less.
            self._pointer %= len(drawing.offers(self.entry))

    def _filter(self, search: str | None) -> None:
        if search is not None:
            self.session.filter(search)
            found = self.session.queues[self._queue]
            self._open(self._queue if found else self._next_queue() or self._queue)

    def _leave(self, go: Callable[[], object]) -> None:
        """Call `go`, after offering to rescore the run if the decisions have changed."""

        def answered(rescore: bool | None) -> None:
            if not rescore:
                go()
                return
            self.background(
                "rescore", lambda: self.bench.rescore(self._run, detach=True), started, writes=True
            )

        def started(run: Run) -> None:
            self.tell(f"Run {run.id} has the new scores.")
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
            self._status = one_line(f"! Not saved: {error.message}", "bold red")
            self.tell(error, error=True)
        self._redraw()

    def _next_queue(self) -> str | None:
        """Name the most urgent queue that has work left."""
        queues = self.session.queues
        return next((name for name in (*WORK_QUEUES, "deferred") if queues[name]), None)

    def _open(self, queue: str) -> None:
        self._queue = queue
        self._show_from(0)

    def _show_after(self, entry: QueueEntry) -> None:
        self._show_from(self.session.position(entry, self._queue) + 1)

    def _show_from(self, number: int) -> None:
        """Show the queue's first region from this number on, wrapping round at the end."""
        queue = self.session.queues[self._queue]
        position = queue[bisect_left(queue, number) % len(queue)] if queue else None
        self._show(None if position is None else self.session.entry_at(position, self._queue))

    def _show(self, entry: QueueEntry | None) -> None:
        """Show a region, with the pointer on the reading that won the vote."""
        self.entry, self._pointer = entry, 0
        offered = [reading.spans for reading in entry.region.readings] if entry else []
        if entry and entry.region.doubt is None and entry.region.voted in offered:
            # An open tie that is left out has not been won by "no entity".
            is_omitted = entry.region.tied and not entry.region.voted
            self._pointer = 0 if is_omitted else offered.index(entry.region.voted)
        self._repeats = len(self.session.repeats.others(entry)) if entry else 0
        self._usual_pointer = self._pointer
        self._redraw()

    def _redraw(self) -> None:
        for canvas in self._canvases:
            canvas.refresh()

    def _title(self, width: int, height: int) -> list[Text]:
        facts = [
            f"run {self._run.id}",
            f"as {self.session.by}",
            *([f"share {self.session.share}"] if self.session.share else []),
            *(["blind"] if self._blind else []),
        ]
        facts += [f"/{' '.join(self.session.search)}"] if self.session.search else []
        left, right = Text("Ties  ", "bold"), drawing.progress(self.session)
        left += one_line("  ".join(facts), "not bold")
        left.truncate(max(width - right.cell_len - 1, 0), overflow="ellipsis", pad=True)
        return [Text(" ").join([left, right])]

    def _body(self, width: int, height: int) -> list[Text]:
        session, entry = self.session, self.entry
        aliases = self._aliases if self._blind else None
        below = [
            self._status,
            *drawing.ranking_rows(session, self._ranks, aliases, (width, height // 5)),
        ]
        if outlook := outlook_in_words(session, aliases or {}):
            below.insert(1, one_line(outlook, "dim"))
        above = [drawing.queue_row(session, self._queue, width)]
        if entry is None:
            return [*above, *self._finished(width, height - 1 - len(below)), *below]
        queue = session.queues[self._queue]
        place = f"{bisect_left(queue, session.position(entry, self._queue)) + 1} of {len(queue)}"
        place = place if self._queue in session.queues_of(entry) else entry.queue
        above.append(drawing.rule(drawing.place_row(entry, place), width))
        said = drawing.reason_rows(session.explain(entry), self._repeats, width)
        said += drawing.decision_rows(entry)
        said += [one_line(f"Note: {note}", "italic")] if (note := self._notes.get(entry)) else []
        options = drawing.reading_options(entry, self._blind)
        size = width, height - len(above) - len(said) - len(below)
        text = drawing.passage_rows(
            session, entry, options, self._pointer, entry.region.ranges, size
        )
        return [*above, *text, *said, *below]

    def _finished(self, width: int, height: int) -> list[Text]:
        """Draw a pause between queues, so that no key meant for a tie lands on a close vote."""
        queue, matching = self._next_queue(), " that matches the filter" * bool(self.session.search)
        lines = [Text(f"✓ Nothing{matching} is left in '{self._queue}'.", "bold green"), Text()]
        if queue:
            size = counted(len(self.session.queues[queue]), "region")
            lines.append(Text(f"Enter goes on to the {size} in '{queue}'."))
        lines.append(Text("Esc clears the filter." if matching else "Esc leaves; u undoes."))
        for line in lines:
            line.align("center", width)
        return [*[Text()] * ((height - len(lines)) // 2), *lines, *[Text()] * height][:height]
