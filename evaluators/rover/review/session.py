"""One person at work on a run's regions: queues, decisions, undo and redo."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from runtally.evaluators.rover.formats.spans import Spans, merged
from runtally.evaluators.rover.formats.whitespace import all_split_at_lines
from runtally.evaluators.rover.review.live_scores import LiveScores
from runtally.evaluators.rover.voting.decision_log import (
    READINGS_CHANGED,
    LoggedChoice,
    SpanChoice,
    lineage,
    make_decision,
    make_undo,
)
from runtally.evaluators.rover.voting.document_state import DocumentState
from runtally.evaluators.rover.voting.regions import IDENTICAL, Region
from runtally.evaluators.rover.voting.vote import CorpusVote
from runtally.plugin import Decision

# In the order of their urgency. Deciding a region takes it out of any of the first six.
WORK_QUEUES = ("conflicts", "ties", "changed", "close", "other", "proposals")
QUEUES = (*WORK_QUEUES, "deferred", "decided", "agreed")
_QUEUE_OF_STATUS = {"conflict": "conflicts", "changed": "changed"}


@dataclass(slots=True, eq=False)
class QueueEntry:
    """A region in its queue.

    Attributes:
        number: Its place among all the regions, which never changes.
        state: Its document.
        region: The region.
        queue: One of `QUEUES`.
        is_tie: The vote was tied, or decisions conflict.
        is_open: It is a tie that is not settled.
        words: What a filter searches, once one has needed it.
    """

    number: int
    state: DocumentState
    region: Region
    queue: str = ""
    is_tie: bool = False
    is_open: bool = False
    words: str | None = None


class ReviewSession:
    """Sorts a run's regions into queues, and records one person's decisions on them.

    Attributes:
        vote: The vote, which each decision updates.
        by: The person's name.
        live_scores: The scores against the reference as it stands.
        entries: Every region, the most urgent first.
        queues: The numbers of each queue's entries that pass the filter, in order.
        open_ties: How many ties are not settled.
        total_ties: How many ties there are.
        search: The words of the filter.
    """

    def __init__(self, vote: CorpusVote, by: str) -> None:
        self.vote = vote
        self.by = by
        self.live_scores = LiveScores(vote)
        self.entries: list[QueueEntry] = []
        self.queues: dict[str, list[int]] = {queue: [] for queue in QUEUES}
        self.open_ties = self.total_ties = 0
        self.search: list[str] = []
        self._entry_of: dict[Region, QueueEntry] = {}
        self._states: dict[str, list[DocumentState]] = defaultdict(list)
        for state in vote.states:
            self._states[state.document.digest].append(state)
        placed = [(state, region) for state in vote.states for region in state.regions]
        for state, region in sorted(placed, key=lambda pair: _urgency(pair[1])):
            self._enqueue(state, region)
        firsts = (choices[0] for choices in vote.choices.of_decision.values())
        self._done = [c.decision for c in firsts if c.decision.author == by and c.covers]
        self._undone: list[Decision] = []

    @cached_property
    def labels(self) -> list[str]:
        """The systems' labels and those of earlier decisions, the most used first."""
        used = Counter(
            span.label
            for document in self.vote.documents
            for answer in document.answers.values()
            for span in answer.spans
        )
        used.update(span.label for choice in self.vote.standing for span in choice.spans or ())
        return sorted(used, key=lambda label: (-used[label], label))

    def filter(self, search: str) -> None:
        """Keep in the queues the regions whose document, text, labels or kind have each word."""
        self.search = search.casefold().split()
        self.queues = {queue: [] for queue in QUEUES}
        for entry in filter(self._is_wanted, self.entries):
            self.queues[entry.queue].append(entry.number)

    def draft_decision(
        self,
        entry: QueueEntry,
        spans: Spans | None,
        note: str,
        *,
        settle: bool,
        keep: bool = False,
        informed: bool = True,
    ) -> Decision | None:
        """Make the decision on a region, for `record` to save.

        It replaces this person's own choices there. Another's stand, and conflict with it if they
        differ.

        Args:
            entry: The region.
            spans: Its entities, or None to defer it.
            note: The person's remark.
            settle: Replace other people's choices too, if they are in conflict already.
            keep: Leave the entities of other regions that the spans reach into.
            informed: The person saw the present readings. If not, it is flagged for review.

        Returns:
            The decision, or None if it would change nothing.
        """
        state = entry.state
        spans = None if spans is None else all_split_at_lines(spans, state.document.text)
        covers = state.cover(entry.region, spans or (), keep=keep)
        there = state.choices_on(covers)
        if spans is None and any(choice.spans is not None for choice in there):
            return None
        replaced = [
            choice
            for choice in there
            if choice.decision.author == self.by
            or choice.spans is None
            or (settle and not state.is_in_force(choice))
        ]
        choice = SpanChoice(
            covers, spans, state.fingerprint(covers) if informed else READINGS_CHANGED
        )
        if len(replaced) == 1:
            old = replaced[0]
            is_same = (old.covers, old.spans) == (covers, spans) and note in ("", old.decision.note)
            if is_same and (state.saw_these_readings(old) or not informed):
                return None
        remainder = dict.fromkeys(filter(None, (state.remainder(old, covers) for old in replaced)))
        return make_decision(state.document, self.by, note, [choice, *remainder], replaced)

    def record(self, decisions: Sequence[Decision]) -> None:
        """Save decisions in the store, and apply them only once it has taken them."""
        self._append(decisions)
        self._done += decisions
        self._undone.clear()

    def undo(self) -> QueueEntry | None:
        """Take back this person's last decision that stands, even one of an earlier session.

        Returns:
            Its region, or None if there is nothing to undo.
        """
        choices = self.vote.choices
        while self._done and not choices.stands(choices.of_decision[self._done[-1].uuid][0]):
            self._done.pop()
        if not self._done:
            return None
        self._append([make_undo(self._done[-1], self.by)])
        self._undone.append(self._done.pop())
        return self._entry_under(self._undone[-1])

    def redo(self) -> QueueEntry | None:
        """Make the last undone decision again, and return its region; None if there is none."""
        if not self._undone:
            return None
        old = self._undone[-1]
        again = Decision(old.subject, self.by, self._redone_value(old), old.note)
        self._append([again])
        self._undone.pop()
        self._done.append(again)
        return self._entry_under(again)

    def take(self, decisions: Iterable[Decision]) -> None:
        """Apply decisions that are already in the log, whoever made them."""
        for decision in decisions:
            for choice in self.vote.choices.take(decision):
                for state in self._states[choice.decision.subject]:
                    self._update_standing(state, choice)

    def _append(self, decisions: Sequence[Decision]) -> None:
        assert self.vote.log is not None
        self.vote.log.append(decisions)
        self.take(decisions)

    def _redone_value(self, decision: Decision) -> object:
        """Copy a decision's value, so that it replaces all of this person's choices there.

        What it replaced at first may have been undone and redone since, under a new id.
        """
        covers = self.vote.choices.of_decision[decision.uuid][0].covers
        there = self._states[decision.subject][0].choices_on(covers)
        own = lineage(choice for choice in there if choice.decision.author == self.by)
        return decision.value | {"replaces": sorted({*decision.value["replaces"], *own})}

    def _update_standing(self, state: DocumentState, choice: LoggedChoice) -> None:
        """Update the reference, scores and queues for a choice that began or ceased to stand."""
        # Its neighbours may fall into conflict with it, or out of it.
        near = [choice, *state.choices_on(choice.covers)]
        reach = merged(piece for one in near for piece in one.reach)
        before = state.reference(reach)
        state.set_standing(choice, self.vote.choices.stands(choice))
        self.live_scores.change(state.document, before, state.reference(reach))
        for region in state.regions_on([*reach, *(choice.outdated or ())]):
            self._enqueue(state, region)

    def _enqueue(self, state: DocumentState, region: Region) -> None:
        """Put a region in the queue where it belongs, and update the counts of ties."""
        entry = self._entry_of.get(region)
        if entry is None:
            entry = self._entry_of[region] = QueueEntry(len(self.entries), state, region)
            self.entries.append(entry)
        elif self._is_wanted(entry):
            queue = self.queues[entry.queue]
            del queue[bisect_left(queue, entry.number)]
        status = state.status(region)
        entry.queue = (
            _open_queue(region) if status == "open" else _QUEUE_OF_STATUS.get(status, status)
        )
        if status == "open" and not region.tied and state.outdated_on(region.ranges):
            entry.queue = "changed"
        if self._is_wanted(entry):
            insort(self.queues[entry.queue], entry.number)
        is_tie, is_open = state.tie(region)
        self.total_ties += is_tie - entry.is_tie
        self.open_ties += is_open - entry.is_open
        entry.is_tie, entry.is_open = is_tie, is_open

    def _entry_under(self, decision: Decision) -> QueueEntry | None:
        """Return the first region that a decision covers."""
        covers = self.vote.choices.of_decision[decision.uuid][0].covers
        regions = self._states[decision.subject][0].regions_on(covers)
        entries = (self._entry_of[region] for region in regions)
        return min(entries, key=lambda entry: entry.number, default=None)

    def _is_wanted(self, entry: QueueEntry) -> bool:
        if not self.search:
            return True
        if entry.words is None:
            region, document = entry.region, entry.state.document
            labels = {span.label for reading in region.readings for span in reading.spans}
            words = document.text[region.start : region.end]
            entry.words = " ".join([document.name, words, region.kind, *labels]).casefold()
        return all(word in entry.words for word in self.search)


def _urgency(region: Region) -> float:
    """Give a sort key: the surest proposals, then ties, then votes by their margin."""
    if region.doubt is not None:
        return region.doubt - 2
    return 0 if region.tied else 1 + region.margin


def _open_queue(region: Region) -> str:
    """Name the queue of a region that nobody has decided or deferred."""
    if region.doubt is not None:
        return "proposals"
    if region.tied:
        return "ties"
    if region.kind == IDENTICAL or len(region.readings) == 1:
        return "agreed"
    return "close" if region.margin <= 1 or not region.has_majority else "other"
