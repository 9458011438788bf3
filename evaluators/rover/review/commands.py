"""Listing regions and deciding them as JSON: the panel's work, without the panel."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rich.console import Group, RenderableType
from rich.text import Text

from runtally.evaluators.rover.corpus.files import stored_corpus
from runtally.evaluators.rover.formats.spans import Span, Spans
from runtally.evaluators.rover.formats.wording import spans_in_words
from runtally.evaluators.rover.review.choices import (
    ANY_READINGS,
    Claims,
    claim,
    claim_copy,
    read_choice,
    saw_present_readings,
)
from runtally.evaluators.rover.review.priority import Share
from runtally.evaluators.rover.review.queue_entry import QueueEntry
from runtally.evaluators.rover.review.repeats import Copy
from runtally.evaluators.rover.review.session import PRIORITY, QUEUES, ReviewSession
from runtally.evaluators.rover.voting.interface import Reproduction, load_method
from runtally.evaluators.rover.voting.vote import VOTE, CorpusVote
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
_PAIRS_NAMED = 2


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
                hint="Run it with --vote pooled to resolve ties.",
            )
        with rare_garbage_collection():
            self.session = ReviewSession(CorpusVote(stored_corpus(view), options, context), by)
        self.applied: list[str] = view.records["decisions"]

    def take_share(self, share: str) -> None:
        """Keep one person's part of the regions, given as `K/N`, or raise `InputError`."""
        self.session.take_share(Share.parse(share))

    def status(self) -> ToolOutput:
        """Count the open ties, and say which rankings they could still change."""
        session = self.session
        data = {
            "ties": {"open": session.open_ties, "total": session.total_ties},
            "conflicts": len(session.queues["conflicts"]),
            "measure": "agreement",
            "ranking": [
                s for s, _ in session.live_scores.ranking if s in session.live_scores.ranked
            ],
            "unsettled": [list(pair) for pair in session.unsettled()],
        }
        lines = [_progress(session)]
        if session.open_ties and len(session.live_scores.ranked) < 2:
            lines.append(
                "There is no ranking by agreement: there is one system, or their texts differ."
            )
        if session.open_ties and session.vote.corpus.gold_folder is not None:
            lines.append(
                "Ties cannot change the systems' scores against the gold, or their order by those"
                f" scores. Against the gold, only the score of {VOTE}, the vote itself, can move."
            )
        return ToolOutput(Group(*map(one_line, lines)), data, session.vote.warnings())

    def listing(self, queue: str | None, *, blind: bool) -> ToolOutput:
        """List regions as a table and as JSON.

        Args:
            queue: A queue's name, `all`, or None for the open ties and the proposals.
            blind: Leave out which system gave which reading.

        Raises:
            InputError: If there is no such queue.
        """
        session = self.session
        check_queue(queue)
        if queue == PRIORITY:
            session.prioritise()
        if queue in QUEUES:
            entries = [session.entry_at(position, queue) for position in session.queues[queue]]
        else:
            entries = [
                entry
                for entry in session.entries
                if (queue or entry.is_open or entry.queue == "proposals")
                and session.queues_of(entry)
            ]
        data = [_entry_json(entry, blind, session.explain(entry)) for entry in entries]
        return ToolOutput(_Listing(session, entries, blind), data, session.vote.warnings())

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
        claimed: Claims = {}
        acted: list[_Action] = []
        for where, choice in choices:
            with faults.caught(), faults_at(where):
                if (read := read_choice(choice, states)) is None:
                    continue
                entry, spans = read
                note, keep = choice.get("note") or "", choice.get("keep", False)
                informed, draft = saw_present_readings(choice, entry), None
                if claim(claimed, entry, spans, keep, where):
                    draft = session.draft_decision(
                        entry, spans, note, settle=settle, keep=keep, informed=informed
                    )
                acted.append(_Action(where, entry, spans, note, choice.get("identical"), draft))
        raise_together(faults)
        if not acted:
            hint = 'Add "choose", "spans" or "defer" to each region that you decide.'
            raise InputError("there is no decision to apply", hint=hint)
        # Copies come after all the choices, so that a place's own choice is never overruled.
        drafts: list[Decision] = []
        copied: list[Copy] = []
        for action in acted:
            found = self._copies(action)
            copies = [copy for copy in found if claim_copy(claimed, copy, action.where)]
            drafts += session.draft_copies(action.draft, copies, action.note)
            copied += copies
        if drafts:
            session.record(drafts)
        also = f", {len(copied)} of them in other places with the same string" * bool(copied)
        summary = f"Recorded {counted(len(drafts), 'decision')} by {session.by}{also}."
        summary += f" {_progress(session)} 'runtally rescore' scores a run with them."
        status = self.status()
        data = {"recorded": len(drafts), "unchanged": sum(not action.draft for action in acted)}
        places = [_place_json(copy.entry) for copy in copied]
        return ToolOutput(
            one_line(summary), data | status.data | {"copies": places}, status.warnings
        )

    def _copies(self, action: "_Action") -> list[Copy]:
        if not action.identical or action.spans is None:
            return []
        copies = self.session.repeats.copies(action.entry, action.spans)
        return [copy for copy in copies if copy.is_identical or action.identical == ANY_READINGS]


def _progress(session: ReviewSession, *, blind: bool = False) -> str:
    ties = f"{session.open_ties} of {counted(session.total_ties, 'tie')} open."
    return f"{ties} {outlook_in_words(session, None if blind else {})}".rstrip()


def check_queue(queue: str | None) -> None:
    """Raise `InputError` unless `queue` is a queue's name, `all` or None."""
    if queue not in (None, "all", *QUEUES):
        raise InputError(f"there is no queue '{queue}'", hint=suggest(queue or "", QUEUES))


def outlook_in_words(session: ReviewSession, aliases: Mapping[str, str] | None) -> str:
    """Say whether the open ties could change the ranking, if there are any of both.

    `aliases` renames systems. With None, no system is named.
    """
    if not session.open_ties or len(session.live_scores.ranked) < 2:
        return ""
    if not (pairs := session.unsettled()):
        return "The open ties cannot change the ranking by agreement."
    named = [
        " vs ".join(aliases.get(system, system) for system in pair)
        for pair in pairs[:_PAIRS_NAMED]
        if aliases is not None
    ]
    more = f" and {len(pairs) - len(named)} more" * (len(pairs) > len(named))
    where = f": {', '.join(named)}{more}" if named else ""
    return f"The open ties may change the ranking by agreement{where}."


class _Action(NamedTuple):
    """A choice of `--apply` that was found sound. `draft` is None if it changes nothing."""

    where: str
    entry: QueueEntry
    spans: Spans | None
    note: str
    identical: bool | str | None
    draft: Decision | None


@dataclass(frozen=True)
class _Listing:
    """Some regions as a table, which is made only if it is printed."""

    session: ReviewSession
    entries: Sequence[QueueEntry]
    blind: bool

    def __rich__(self) -> RenderableType:
        listing = table("Document", "Start", "End", "Queue", "Votes", "Reading", right=[1, 2, 4])
        for entry in self.entries[:_TABLE_ROWS]:
            region = entry.region
            heading = [entry.state.document.name, region.start, region.end, entry.queue]
            for votes, words in self._rows(entry):
                listing.add_row(*map(one_line, heading), votes, words)
                heading = [""] * len(heading)
        more = f"These are the first {_TABLE_ROWS}; --json lists all. "
        more *= len(self.entries) > _TABLE_ROWS
        queues, share = self.session.queues, self.session.share
        sizes = ", ".join(f"{name} {len(queue)}" for name, queue in queues.items() if queue)
        sizes = f"In share {share}: {sizes or 'nothing'}" if share else sizes
        foot = one_line(f"{more}{_progress(self.session, blind=self.blind)} {sizes}")
        return Group(*([Group(listing, "")] if self.entries else []), foot)

    def _rows(self, entry: QueueEntry) -> Iterator[tuple[str, Text]]:
        """Yield the votes and the words of each reading, and then of each person's decision."""
        text = entry.state.document.text
        for reading in entry.region.readings:
            backers = reading.grounds or ("" if self.blind else ", ".join(reading.systems))
            words = one_line(spans_in_words(reading.spans, text))
            yield str(reading.votes or ""), words + one_line(f"  {backers}", "dim")
        for choice in entry.state.choices_on(entry.region.ranges):
            what = (
                "deferred"
                if choice.spans is None
                else f"decided {spans_in_words(choice.spans, text)}"
            )
            words = one_line(f"{choice.decision.author} {what}", "bold")
            yield "", words + one_line(f"  {choice.decision.note}", "dim")


def _place_json(entry: QueueEntry) -> dict[str, Any]:
    document, region = entry.state.document, entry.region
    return {
        "document": document.name,
        "line": document.line_at(region.start).number,
        "start": region.start,
        "end": region.end,
        "text": entry.text,
    }


def _entry_json(entry: QueueEntry, blind: bool, why: str) -> dict[str, Any]:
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
        **_place_json(entry),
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
        "why": why,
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
