"""One person at work on a run's regions: queues, decisions, undo and redo."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from runtally.evaluators.rover.formats.spans import Spans, merged
from runtally.evaluators.rover.formats.whitespace import all_split_at_lines
from runtally.evaluators.rover.review.live_scores import Standings
from runtally.evaluators.rover.voting.decision_log import (
    READINGS_CHANGED,
    Ruling,
    Say,
    lineage,
    ruling_entry,
    undoing_entry,
)
from runtally.evaluators.rover.voting.document_state import Sheet
from runtally.evaluators.rover.voting.regions import IDENTICAL, Region
from runtally.evaluators.rover.voting.vote import Election
from runtally.plugin import Decision

# In the order of their urgency. Deciding a region takes it out of any of the first six.
WORK_QUEUES = ("conflicts", "ties", "changed", "close", "other", "proposals")
QUEUES = (*WORK_QUEUES, "deferred", "decided", "agreed")
_QUEUE_OF_STATE = {"conflict": "conflicts", "changed": "changed"}


@dataclass(slots=True, eq=False)
class Entry:
    """A region in its queue. `number` is its place among all of them, which never changes."""

    number: int
    sheet: Sheet
    region: Region
    queue: str = ""
    is_tie: bool = False
    is_open: bool = False
    words: str | None = None


class Board:
    def __init__(self, election: Election, by: str) -> None:
        self.election = election
        self.by = by
        self.standings = Standings(election)
        self.entries: list[Entry] = []
        self.queues: dict[str, list[int]] = {queue: [] for queue in QUEUES}
        self.open_ties = self.total_ties = 0
        self.search: list[str] = []
        self._entry_of: dict[Region, Entry] = {}
        self._sheets: dict[str, list[Sheet]] = defaultdict(list)
        for sheet in election.sheets:
            self._sheets[sheet.document.digest].append(sheet)
        placed = [(sheet, region) for sheet in election.sheets for region in sheet.regions]
        for sheet, region in sorted(placed, key=lambda pair: _urgency(pair[1])):
            self._file(sheet, region)
        logged = (rulings[0].entry for rulings in election.rulings.of_entry.values())
        self._done = [
            entry
            for entry in logged
            if entry.author == by and election.rulings.of_entry[entry.uuid][0].covers
        ]
        self._undone: list[Decision] = []

    @cached_property
    def labels(self) -> list[str]:
        """The systems' labels and those of earlier decisions, the most used first."""
        used = Counter(
            span.label
            for document in self.election.documents
            for answer in document.answers.values()
            for span in answer.spans
        )
        used.update(span.label for ruling in self.election.standing for span in ruling.spans or ())
        return sorted(used, key=lambda label: (-used[label], label))

    def filter(self, search: str) -> None:
        """Keep in the queues only the regions whose document, text, labels or kind have it all."""
        self.search = search.casefold().split()
        self.queues = {queue: [] for queue in QUEUES}
        for entry in filter(self._is_wanted, self.entries):
            self.queues[entry.queue].append(entry.number)

    def draft(
        self,
        entry: Entry,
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
        sheet = entry.sheet
        spans = None if spans is None else all_split_at_lines(spans, sheet.document.text)
        covers = sheet.cover(entry.region, spans or (), keep=keep)
        there = sheet.rulings_on(covers)
        if spans is None and any(ruling.spans is not None for ruling in there):
            return None
        replaced = [
            ruling
            for ruling in there
            if ruling.entry.author == self.by
            or ruling.spans is None
            or (settle and not sheet.applies(ruling))
        ]
        say = Say(covers, spans, sheet.fingerprint(covers) if informed else READINGS_CHANGED)
        if len(replaced) == 1:
            old = replaced[0]
            is_same = (old.covers, old.spans) == (covers, spans) and note in ("", old.entry.note)
            if is_same and (sheet.is_informed(old) or not informed):
                return None
        spared = dict.fromkeys(filter(None, (sheet.spared(old, covers) for old in replaced)))
        return ruling_entry(sheet.document, self.by, note, [say, *spared], replaced)

    def record(self, decisions: Sequence[Decision]) -> None:
        """Nothing changes here unless the store has taken them."""
        self._append(decisions)
        self._done += decisions
        self._undone.clear()

    def undo(self) -> Entry | None:
        """Take back this person's last decision that stands, of this sitting or an earlier one."""
        rulings = self.election.rulings
        while self._done and not rulings.stands(rulings.of_entry[self._done[-1].uuid][0]):
            self._done.pop()
        if not self._done:
            return None
        self._append([undoing_entry(self._done[-1], self.by)])
        self._undone.append(self._done.pop())
        return self._entry_under(self._undone[-1])

    def redo(self) -> Entry | None:
        if not self._undone:
            return None
        old = self._undone[-1]
        again = Decision(old.subject, self.by, self._renewed(old), old.note)
        self._append([again])
        self._undone.pop()
        self._done.append(again)
        return self._entry_under(again)

    def take(self, decisions: Iterable[Decision]) -> None:
        """Bring in log entries, whoever made them."""
        for decision in decisions:
            for ruling in self.election.rulings.take(decision):
                for sheet in self._sheets[ruling.entry.subject]:
                    self._restate(sheet, ruling)

    def _append(self, decisions: Sequence[Decision]) -> None:
        assert self.election.log is not None
        self.election.log.append(decisions)
        self.take(decisions)

    def _renewed(self, decision: Decision) -> object:
        """What it replaced may itself have been undone and redone since, under a new name."""
        covers = self.election.rulings.of_entry[decision.uuid][0].covers
        there = self._sheets[decision.subject][0].rulings_on(covers)
        own = lineage(ruling for ruling in there if ruling.entry.author == self.by)
        return decision.value | {"replaces": sorted({*decision.value["replaces"], *own})}

    def _restate(self, sheet: Sheet, ruling: Ruling) -> None:
        # Its neighbours may fall into conflict with it, or out of it.
        near = [ruling, *sheet.rulings_on(ruling.covers)]
        reach = merged(piece for one in near for piece in one.reach)
        before = sheet.reference(reach)
        sheet.set_standing(ruling, self.election.rulings.stands(ruling))
        self.standings.change(sheet.document, before, sheet.reference(reach))
        for region in sheet.regions_on([*reach, *(ruling.outdated or ())]):
            self._file(sheet, region)

    def _file(self, sheet: Sheet, region: Region) -> None:
        entry = self._entry_of.get(region)
        if entry is None:
            entry = self._entry_of[region] = Entry(len(self.entries), sheet, region)
            self.entries.append(entry)
        elif self._is_wanted(entry):
            queue = self.queues[entry.queue]
            del queue[bisect_left(queue, entry.number)]
        state = sheet.state(region)
        entry.queue = _open_queue(region) if state == "open" else _QUEUE_OF_STATE.get(state, state)
        if state == "open" and not region.tied and sheet.outdated_on(region.ranges):
            entry.queue = "changed"
        if self._is_wanted(entry):
            insort(self.queues[entry.queue], entry.number)
        is_tie, is_open = sheet.tie(region)
        self.total_ties += is_tie - entry.is_tie
        self.open_ties += is_open - entry.is_open
        entry.is_tie, entry.is_open = is_tie, is_open

    def _entry_under(self, decision: Decision) -> Entry | None:
        covers = self.election.rulings.of_entry[decision.uuid][0].covers
        regions = self._sheets[decision.subject][0].regions_on(covers)
        return min(map(self._entry_of.__getitem__, regions), key=_number, default=None)

    def _is_wanted(self, entry: Entry) -> bool:
        if not self.search:
            return True
        if entry.words is None:
            region, document = entry.region, entry.sheet.document
            labels = {span.label for reading in region.readings for span in reading.spans}
            words = document.text[region.start : region.end]
            entry.words = " ".join([document.name, words, region.kind, *labels]).casefold()
        return all(word in entry.words for word in self.search)


def _number(entry: Entry) -> int:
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
