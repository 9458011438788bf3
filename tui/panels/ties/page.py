"""The panel's layout: which of `drawing`'s rows it shows, and in what order."""

import random
from bisect import bisect_left

from rich.text import Text

from runtally.evaluators.rover.review.commands import outlook_in_words
from runtally.evaluators.rover.review.queue_entry import QueueEntry
from runtally.evaluators.rover.review.session import ReviewSession
from runtally.plugin.display import counted, one_line
from runtally.tui.panels.ties import drawing
from runtally.tui.panels.ties.cursor import Cursor


class Page:
    """Draws a session of the run `run_id`, at the place where `cursor` is.

    Attributes:
        blind: Hide which system said what.
        status: What the last key did.
        notes: The notes that wait to be saved with a region's decision.
    """

    def __init__(self, session: ReviewSession, cursor: Cursor, run_id: int, *, blind: bool) -> None:
        self._session, self._cursor, self._run_id = session, cursor, run_id
        self.blind = blind
        self.status = Text()
        self.notes: dict[QueueEntry, str] = {}
        systems = session.vote.corpus.systems
        shuffled = random.sample(systems, len(systems))
        self._aliases = {system: f"system {n}" for n, system in enumerate(shuffled, 1)}
        self._ranks = {system: rank for rank, (system, _) in enumerate(session.live_scores.ranking)}

    def title(self, width: int, height: int) -> list[Text]:
        """Draw the top row: the run, who decides, and the progress."""
        facts = [
            f"run {self._run_id}",
            f"as {self._session.by}",
            *([f"share {self._session.share}"] if self._session.share else []),
            *(["blind"] if self.blind else []),
        ]
        facts += [f"/{' '.join(self._session.search)}"] if self._session.search else []
        left, right = Text("Ties  ", "bold"), drawing.progress(self._session)
        left += one_line("  ".join(facts), "not bold")
        left.truncate(max(width - right.cell_len - 1, 0), overflow="ellipsis", pad=True)
        return [Text(" ").join([left, right])]

    def body(self, width: int, height: int) -> list[Text]:
        """Draw the queues, the region with its readings, and the ranking."""
        session, entry = self._session, self._cursor.entry
        aliases = self._aliases if self.blind else None
        below = [
            self.status,
            *drawing.ranking_rows(session, self._ranks, aliases, (width, height // 5)),
        ]
        if outlook := outlook_in_words(session, aliases or {}):
            below.insert(1, one_line(outlook, "dim"))
        above = [drawing.queue_row(session, self._cursor.queue, width)]
        if entry is None:
            return [*above, *self._finished(width, height - 1 - len(below)), *below]
        queue = session.queues[self._cursor.queue]
        place = (
            f"{bisect_left(queue, session.position(entry, self._cursor.queue)) + 1} of {len(queue)}"
        )
        place = place if self._cursor.queue in session.queues_of(entry) else entry.queue
        above.append(drawing.rule(drawing.place_row(entry, place), width))
        said = drawing.reason_rows(session.explain(entry), self._cursor.repeats, width)
        said += drawing.decision_rows(entry)
        said += [one_line(f"Note: {note}", "italic")] if (note := self.notes.get(entry)) else []
        options = drawing.reading_options(entry, self.blind)
        size = width, height - len(above) - len(said) - len(below)
        text = drawing.passage_rows(
            session, entry, options, self._cursor.pointer, entry.region.ranges, size
        )
        return [*above, *text, *said, *below]

    def _finished(self, width: int, height: int) -> list[Text]:
        """Draw a pause between queues, so that no key meant for a tie lands on a close vote."""
        queue, matching = (
            self._cursor.most_urgent(),
            " that matches the filter" * bool(self._session.search),
        )
        lines = [
            Text(f"✓ Nothing{matching} is left in '{self._cursor.queue}'.", "bold green"),
            Text(),
        ]
        if queue:
            size = counted(len(self._session.queues[queue]), "region")
            lines.append(Text(f"Enter goes on to the {size} in '{queue}'."))
        lines.append(Text("Esc clears the filter." if matching else "Esc leaves; u undoes."))
        for line in lines:
            line.align("center", width)
        return [*[Text()] * ((height - len(lines)) // 2), *lines, *[Text()] * height][:height]
