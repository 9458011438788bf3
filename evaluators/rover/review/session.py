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
    """A region in its queue. `number` is its place among all of them, which never changes."""

    number: int
    state: DocumentState
    region: Region
    queue: str = ""
    is_tie: bool = False
    is_open: bool = False
    words: str | None = None


class ReviewSession:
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
        logged = (choices[0].decision for choices in vote.choices.of_decision.values())
        self._done = [
            entry
            for entry in logged
            if entry.author == by and vote.choices.of_decision[entry.uuid][0].covers
        ]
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
        """Keep in the queues only the regions whose document, text, labels or kind have it all."""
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
        """The log entry that decides a region, or defers it; None if it would add nothing.

        It overrules this person's own rulings there. Another's stand, and conflict with it if they
        differ, unless they were in conflict already and it is meant to `settle` that.
        Unless it is `informed` of the present readings, it is flagged for review.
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
        """Nothing changes here unless the store has taken them."""
        self._append(decisions)
        self._done += decisions
        self._undone.clear()

    def undo(self) -> QueueEntry | None:
        """Take back this person's last decision that stands, of this sitting or an earlier one."""
        choices = self.vote.choices
        while self._done and not choices.stands(choices.of_decision[self._done[-1].uuid][0]):
            self._done.pop()
        if not self._done:
            return None
        self._append([make_undo(self._done[-1], self.by)])
        self._undone.append(self._done.pop())
        return self._entry_under(self._undone[-1])

    def redo(self) -> QueueEntry | None:
        if not self._undone:
            return None
        old = self._undone[-1]
        again = Decision(old.subject, self.by, self._redone_value(old), old.note)
        self._append([again])
        self._undone.pop()
        self._done.append(again)
        return self._entry_under(again)

    def take(self, decisions: Iterable[Decision]) -> None:
        """Bring in log entries, whoever made them."""
        for decision in decisions:
            for choice in self.vote.choices.take(decision):
                for state in self._states[choice.decision.subject]:
                    self._update_standing(state, choice)

    def _append(self, decisions: Sequence[Decision]) -> None:
        assert self.vote.log is not None
        self.vote.log.append(decisions)
        self.take(decisions)

    def _redone_value(self, decision: Decision) -> object:
        """What it replaced may itself have been undone and redone since, under a new name."""
        covers = self.vote.choices.of_decision[decision.uuid][0].covers
        there = self._states[decision.subject][0].choices_on(covers)
        own = lineage(choice for choice in there if choice.decision.author == self.by)
        return decision.value | {"replaces": sorted({*decision.value["replaces"], *own})}

    def _update_standing(self, state: DocumentState, choice: LoggedChoice) -> None:
        # Its neighbours may fall into conflict with it, or out of it.
        near = [choice, *state.choices_on(choice.covers)]
        reach = merged(piece for one in near for piece in one.reach)
        before = state.reference(reach)
        state.set_standing(choice, self.vote.choices.stands(choice))
        self.live_scores.change(state.document, before, state.reference(reach))
        for region in state.regions_on([*reach, *(choice.outdated or ())]):
            self._enqueue(state, region)

    def _enqueue(self, state: DocumentState, region: Region) -> None:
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
        covers = self.vote.choices.of_decision[decision.uuid][0].covers
        regions = self._states[decision.subject][0].regions_on(covers)
        return min(map(self._entry_of.__getitem__, regions), key=_number, default=None)

    def _is_wanted(self, entry: QueueEntry) -> bool:
        if not self.search:
            return True
        if entry.words is None:
            region, document = entry.region, entry.state.document
            labels = {span.label for reading in region.readings for span in reading.spans}
            words = document.text[region.start : region.end]
            entry.words = " ".join([document.name, words, region.kind, *labels]).casefold()
        return all(word in entry.words for word in self.search)


def _number(entry: QueueEntry) -> int:
    return entry.number


def _urgency(region: Region) -> float:
    if region.doubt is not None:
        return region.doubt - 2
    return 0 if region.tied else 1 + region.margin


def _open_queue(region: Region) -> str:
    if region.doubt is not None:
        return "proposals"
    if region.tied:
        return "ties"
    if region.kind == IDENTICAL or len(region.readings) == 1:
        return "agreed"
    return "close" if region.margin <= 1 or not region.has_majority else "other"
