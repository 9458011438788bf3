"""One person at work on a run's regions: queues, decisions, undo and redo."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from runtally.evaluators.rover.formats.spans import Spans, merged
from runtally.evaluators.rover.formats.whitespace import all_split_at_lines
from runtally.evaluators.rover.review.live_scores import LiveScores
from runtally.evaluators.rover.review.outlook import Outlook
from runtally.evaluators.rover.review.priority import Share, by_priority, deal
from runtally.evaluators.rover.review.queue_entry import UNDECIDED, QueueEntry
from runtally.evaluators.rover.review.repeats import Copy, Repeats
from runtally.evaluators.rover.voting.decision_log import (
    READINGS_CHANGED,
    LoggedChoice,
    SpanChoice,
    lineage,
    make_decision,
    make_undo,
)
from runtally.evaluators.rover.voting.document_state import UNPROPOSED, DocumentState
from runtally.evaluators.rover.voting.kinds import IDENTICAL
from runtally.evaluators.rover.voting.regions import Region
from runtally.evaluators.rover.voting.vote import CorpusVote
from runtally.plugin import Decision, fold

# In the order of their urgency. Deciding a region takes it out of any of the first six.
WORK_QUEUES = ("conflicts", "ties", "changed", "close", "other", "proposals")
# The regions of the `UNDECIDED` queues once more, in another order.
PRIORITY = "priority"
QUEUES = (*WORK_QUEUES, PRIORITY, "deferred", "decided", "agreed")
_QUEUE_OF_STATUS = {"conflict": "conflicts", "changed": "changed"}
# The key, in a decision's value, that marks those which were made together and are undone together.
_BATCH = "batch"


class ReviewSession:
    """Sorts a run's regions into queues, and records one person's decisions on them.

    Attributes:
        vote: The vote, which each decision updates.
        by: The person's name.
        live_scores: The scores against the reference as it stands.
        entries: Every region, the most urgent first.
        queues: The `position` of each of a queue's entries that pass the filter and are in the
            share, in order. `priority` is empty until `prioritise` is called.
        share: This person's part of the work, if it is divided.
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
        self.share: Share | None = None
        self._not_mine: set[QueueEntry] = set()
        self._by_priority: list[QueueEntry] = []
        self._priority_of: dict[QueueEntry, int] = {}
        self._outlook = Outlook(self.live_scores)
        self._unknown_to_outlook: set[QueueEntry] = set()
        self._entry_of: dict[Region, QueueEntry] = {}
        self._states: dict[str, list[DocumentState]] = defaultdict(list)
        for state in vote.states:
            self._states[state.document.digest].append(state)
        placed = [(state, region) for state in vote.states for region in state.regions]
        for state, region in sorted(placed, key=lambda pair: _urgency(pair[1])):
            self._enqueue(state, region)
        batches = defaultdict(list)
        for first, *_ in vote.choices.of_decision.values():
            if (made := first.decision).author == by and first.covers:
                batches[made.value.get(_BATCH, made.uuid)].append(made)
        self._done: list[list[Decision]] = list(batches.values())
        self._undone: list[list[Decision]] = []

    @cached_property
    def repeats(self) -> Repeats:
        """Finds the other places to which a decision could be copied."""
        return Repeats(self._disputed)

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

    def explain(self, entry: QueueEntry) -> str:
        """Say why the vote came out as it did in a region. It is empty if nothing was voted on."""
        region = entry.region
        if region.doubt is not None or region.kind == UNPROPOSED:
            return ""
        verdict = "A tie." if region.tied else "" if region.voted else "No entity won."
        return f"{verdict} {self.vote.method.explain(region, entry.state.document.text)}".lstrip()

    def filter(self, search: str) -> None:
        """Keep in the queues the regions whose document, text, labels or kind have each word."""
        self.search = fold(search).split()
        self._fill_queues()

    def take_share(self, share: Share | None) -> None:
        """Keep in the queues only one person's part of the regions, or all if `share` is None."""
        if share == self.share:
            return
        self.share, self._not_mine = share, set()
        if share:
            voted = {e: _open_queue(e.region) for e in self.entries if e.region.kind != UNPROPOSED}
            self._not_mine = voted.keys() - deal(voted, share)
        self._fill_queues()

    def prioritise(self) -> None:
        """Fill the queue `priority`, which takes time that the other queues do not need."""
        if not self._by_priority:
            self._by_priority = by_priority(self._disputed, self.vote.method)
            self._priority_of = {entry: place for place, entry in enumerate(self._by_priority)}
            self._fill_queues()

    def position(self, entry: QueueEntry, queue: str) -> int:
        """Return the number by which a queue orders a region, whether it is there now or not."""
        return self._priority_of.get(entry, -1) if queue == PRIORITY else entry.number

    def entry_at(self, position: int, queue: str) -> QueueEntry:
        """Return the region that has a `position` in a queue."""
        return (self._by_priority if queue == PRIORITY else self.entries)[position]

    def queues_of(self, entry: QueueEntry) -> tuple[str, ...]:
        """Name the queues that a region is in."""
        if not self._is_wanted(entry):
            return ()
        is_urgent = entry.queue in UNDECIDED and entry in self._priority_of
        return (entry.queue, PRIORITY) if is_urgent else (entry.queue,)

    def unsettled(self) -> list[tuple[str, str]]:
        """List the neighbours in the ranking by agreement whose order the open ties may change."""
        self._outlook.update(self._unknown_to_outlook)
        self._unknown_to_outlook.clear()
        return self._outlook.unsettled()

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

    def draft_copies(
        self, first: Decision | None, copies: Iterable[Copy], note: str
    ) -> list[Decision]:
        """Make one batch of a region's decision, if it has a new one, and of its copies."""
        drafts = [
            first,
            *(self.draft_decision(c.entry, c.spans, note, settle=False) for c in copies),
        ]
        return _as_batch([draft for draft in drafts if draft])

    def record(self, decisions: Sequence[Decision]) -> None:
        """Save decisions in the store, and apply them only once it has taken them."""
        self._append(decisions)
        batches = groupby(decisions, lambda made: made.value.get(_BATCH, made.uuid))
        self._done += [list(batch) for _, batch in batches]
        self._undone.clear()

    def undo(self) -> list[QueueEntry]:
        """Take back this person's last decision that stands, with its copies, even an old one.

        Returns:
            Their regions, of which there are none if there is nothing to undo.
        """
        choices = self.vote.choices
        while self._done:
            standing = [d for d in self._done[-1] if choices.stands(choices.of_decision[d.uuid][0])]
            if standing:
                self._append([make_undo(decision, self.by) for decision in standing])
                self._done.pop()
                self._undone.append(standing)
                return self._entries_under(standing)
            self._done.pop()
        return []

    def redo(self) -> list[QueueEntry]:
        """Make again what the last undo took back, and return its regions, if there are any."""
        if not self._undone:
            return []
        again = _as_batch(
            [Decision(d.subject, self.by, self._redone_value(d), d.note) for d in self._undone[-1]]
        )
        self._append(again)
        self._undone.pop()
        self._done.append(again)
        return self._entries_under(again)

    def take(self, decisions: Iterable[Decision]) -> None:
        """Apply decisions that are already in the log, whoever made them."""
        for decision in decisions:
            for choice in self.vote.choices.take(decision):
                for state in self._states[choice.decision.subject]:
                    self._update_standing(state, choice)

    @cached_property
    def _disputed(self) -> list[QueueEntry]:
        return [entry for entry in self.entries if _open_queue(entry.region) != "agreed"]

    def _fill_queues(self) -> None:
        self.queues = {queue: [] for queue in QUEUES}
        for entry in self.entries:
            for queue in self.queues_of(entry):
                self.queues[queue].append(self.position(entry, queue))
        self.queues[PRIORITY].sort()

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
        else:
            for name in self.queues_of(entry):
                del self.queues[name][bisect_left(self.queues[name], self.position(entry, name))]
        status = state.status(region)
        entry.queue = (
            _open_queue(region) if status == "open" else _QUEUE_OF_STATUS.get(status, status)
        )
        if status == "open" and not region.tied and state.outdated_on(region.ranges):
            entry.queue = "changed"
        for name in self.queues_of(entry):
            insort(self.queues[name], self.position(entry, name))
        is_tie, is_open = state.tie(region)
        if is_open or entry.is_open:
            self._unknown_to_outlook.add(entry)
        self.total_ties += is_tie - entry.is_tie
        self.open_ties += is_open - entry.is_open
        entry.is_tie, entry.is_open = is_tie, is_open

    def _entries_under(self, decisions: Sequence[Decision]) -> list[QueueEntry]:
        """Return the first region that each decision covers."""
        found = []
        for decision in decisions:
            covers = self.vote.choices.of_decision[decision.uuid][0].covers
            regions = self._states[decision.subject][0].regions_on(covers)
            found += sorted(map(self._entry_of.__getitem__, regions), key=lambda e: e.number)[:1]
        return found

    def _is_wanted(self, entry: QueueEntry) -> bool:
        if entry in self._not_mine:
            return False
        if not self.search:
            return True
        if entry.words is None:
            region, document = entry.region, entry.state.document
            labels = {span.label for reading in region.readings for span in reading.spans}
            words = document.text[region.start : region.end]
            entry.words = fold(" ".join([document.name, words, region.kind, *labels]))
        return all(word in entry.words for word in self.search)


def _as_batch(decisions: Sequence[Decision]) -> list[Decision]:
    """Mark decisions as made together, in place of any batch that they were copied from."""
    if len(decisions) < 2 and not any(_BATCH in decision.value for decision in decisions):
        return list(decisions)
    return [replace(one, value=one.value | {_BATCH: decisions[0].uuid}) for one in decisions]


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
