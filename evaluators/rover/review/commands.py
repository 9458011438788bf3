"""Listing regions and deciding them as JSON: the panel's work, without the panel."""

from collections.abc import Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from runtally.evaluators.rover.corpus.files import stored_corpus
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.formats.wording import spans_in_words
from runtally.evaluators.rover.review.choices import (
    Claims,
    claim,
    read_choice,
    saw_present_readings,
)
from runtally.evaluators.rover.review.session import QUEUES, QueueEntry, ReviewSession
from runtally.evaluators.rover.voting.interface import Reproduction, load_method
from runtally.evaluators.rover.voting.vote import CorpusVote
from runtally.plugin import (
    Context,
    Decision,
    Faults,
    InputError,
    Options,
    RunView,
    ToolOutput,
    faults_at,
    raise_together,
    suggest,
)
from runtally.plugin.display import counted, one_line, table
from runtally.plugin.garbage import rare_garbage_collection

_TABLE_ROWS = 500


class TieReview:
    """A stored run, opened for one person to list and decide its regions. It is a `Review`.

    Attributes:
        session: The queues and the decisions, which the panel works on too.
        applied: The ids of the decisions that the run itself was scored with.

    Raises:
        InputError: If the run's vote copies another tool, and so takes no decisions.
    """

    def __init__(self, view: RunView, options: Options, context: Context, by: str) -> None:
        if issubclass(load_method(name := options["vote"]), Reproduction):
            raise InputError(
                f"a {name} vote copies another tool, so it has no ties and takes no decisions",
                hint="Run it with --vote region to resolve ties.",
            )
        with rare_garbage_collection():
            self.session = ReviewSession(CorpusVote(stored_corpus(view), options, context), by)
        self.applied: list[str] = view.records["decisions"]

    def listing(self, queue: str | None, *, blind: bool) -> ToolOutput:
        """List regions as a table and as JSON.

        Args:
            queue: A queue's name, `all`, or None for the open ties and the proposals.
            blind: Leave out which system gave which reading.

        Raises:
            InputError: If there is no such queue.
        """
        session = self.session
        if queue not in (None, "all", *QUEUES):
            raise InputError(f"there is no queue '{queue}'", hint=suggest(queue or "", QUEUES))
        entries = [
            entry
            for entry in session.entries
            if queue in ("all", entry.queue)
            or (queue is None and (entry.is_open or entry.queue == "proposals"))
        ]
        data = [_entry_json(entry, blind) for entry in entries]
        return ToolOutput(self._table(entries, blind), data, session.vote.warnings())

    def apply(self, choices: Sequence[tuple[str, Any]], *, settle: bool) -> ToolOutput:
        """Record some decisions, all or none.

        Args:
            choices: Each JSON object, after its place in the file.
            settle: Overrule other people's decisions where those are in conflict.

        Raises:
            InputError: With every faulty choice, or if none has an action.
        """
        session = self.session
        states = {state.document.name: state for state in session.vote.states}
        faults = Faults()
        drafts: list[Decision] = []
        claimed: Claims = {}
        acted = 0
        for where, choice in choices:
            with faults.caught(), faults_at(where):
                if (read := read_choice(choice, states)) is None:
                    continue
                entry, spans = read
                acted += 1
                note, keep = choice.get("note") or "", choice.get("keep", False)
                informed = saw_present_readings(choice, entry)
                if claim(claimed, entry, spans, keep, where) and (
                    draft := session.draft_decision(
                        entry, spans, note, settle=settle, keep=keep, informed=informed
                    )
                ):
                    drafts.append(draft)
        raise_together(faults)
        if not acted:
            hint = 'Add "choose", "spans" or "defer" to each region that you decide.'
            raise InputError("there is no decision to apply", hint=hint)
        if drafts:
            session.record(drafts)
        conflicts = len(session.queues["conflicts"])
        data = {"recorded": len(drafts), "unchanged": acted - len(drafts), "conflicts": conflicts}
        summary = (
            f"Recorded {counted(len(drafts), 'decision')} by {session.by}. {self._progress()}"
            " 'runtally rescore' scores a run with them.\n"
        )
        ties = {"open": session.open_ties, "total": session.total_ties}
        return ToolOutput(one_line(summary.strip()), data | {"ties": ties}, session.vote.warnings())

    def _progress(self) -> str:
        return f"{self.session.open_ties} of {counted(self.session.total_ties, 'tie')} open."

    def _table(self, entries: Sequence[QueueEntry], blind: bool) -> RenderableType:
        listing = table("Document", "Start", "End", "Queue", "Votes", "Reading", right=[1, 2, 4])
        for entry in entries[:_TABLE_ROWS]:
            region, document = entry.region, entry.state.document
            heading = [document.name, region.start, region.end, entry.queue]
            for reading in region.readings:
                backers = reading.grounds or ("" if blind else ", ".join(reading.systems))
                words = one_line(spans_in_words(reading.spans, document.text))
                words += one_line(f"  {backers}", "dim")
                listing.add_row(*map(one_line, heading), str(reading.votes or ""), words)
                heading = [""] * len(heading)
        more = f"These are the first {_TABLE_ROWS}; --json lists all. " * (
            len(entries) > _TABLE_ROWS
        )
        sizes = ", ".join(
            f"{name} {len(queue)}" for name, queue in self.session.queues.items() if queue
        )
        return Group(
            *([Group(listing, "")] if entries else []), Text(f"{more}{self._progress()} {sizes}")
        )


def _entry_json(entry: QueueEntry, blind: bool) -> dict[str, Any]:
    """Describe a region as `ties --json` prints it, and as `--apply` takes it back."""
    state, region = entry.state, entry.region
    document = state.document

    def described(spans: Sequence[Span]) -> list[dict[str, Any]]:
        return [
            {"label": span.label, "start": span.start, "end": span.end}
            | ({"fragments": [list(piece) for piece in span.fragments]} if span.fragments else {})
            | {"text": span.words(document.text)}
            for span in spans
        ]

    return {
        "document": document.name,
        "line": document.line_at(region.start).number,
        "start": region.start,
        "end": region.end,
        "text": document.text[region.start : region.end],
        "kind": region.kind,
        "queue": entry.queue,
        "tie": entry.is_tie,
        "open": entry.is_open,
        "readings": [
            {"spans": described(reading.spans), "votes": reading.votes}
            | ({} if blind else {"systems": list(reading.systems)})
            | ({"grounds": reading.grounds} if reading.grounds else {})
            for reading in region.readings
        ],
        "reference": described(state.reference(region.ranges)),
        "decisions": [
            {
                "by": choice.decision.author,
                "at": choice.decision.made_at,
                "note": choice.decision.note,
                "spans": None if choice.spans is None else described(choice.spans),
            }
            for choice in state.choices_on(region.ranges)
        ],
    }
