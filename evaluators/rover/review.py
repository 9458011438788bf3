"""Listing regions and deciding them as JSON: the panel's work, without the panel."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from runtally.display import counted, one_line, table
from runtally.evaluators.rover.board import QUEUES, Board, Entry
from runtally.evaluators.rover.corpus import stored_corpus
from runtally.evaluators.rover.election import Election
from runtally.evaluators.rover.regions import Reading, Region
from runtally.evaluators.rover.sheet import UNPROPOSED, Sheet
from runtally.evaluators.rover.spans import Span, Spans, span_of
from runtally.evaluators.rover.wording import spans_in_words
from runtally.plugin import Context, Decision, Options, RunView, ToolOutput
from runtally.records.errors import InputError, raise_together, suggest
from runtally.records.interpreter import collecting_rarely

_TABLE_ROWS = 500
_ACTIONS = ("choose", "spans", "defer")
# A listed region may be handed back whole, with an action added.
_LISTED = ("line", "kind", "queue", "tie", "open", "readings", "reference", "decisions")
_KEYS = ("document", "start", "end", "text", "note", "keep", *_ACTIONS, *_LISTED)

# For a character of a text: where it was decided, and how.
_Claims = dict[tuple[str, int], tuple[str, Spans | None]]


class TieReview:
    """A `Review`. `applied` names the decisions that the run itself was scored with."""

    def __init__(self, view: RunView, options: Options, context: Context, by: str) -> None:
        if options["vote"] == "legacy":
            raise InputError(
                "a legacy vote copies the Perl scripts, so it has no ties and takes no decisions",
                hint="Run it with --vote region to resolve ties.",
            )
        with collecting_rarely():
            self.board = Board(Election(stored_corpus(view), options, context), by)
        self.applied: list[str] = view.records["decisions"]

    def listing(self, queue: str | None, *, blind: bool) -> ToolOutput:
        board = self.board
        if queue not in (None, "all", *QUEUES):
            raise InputError(f"there is no queue '{queue}'", hint=suggest(queue or "", QUEUES))
        entries = [
            entry
            for entry in board.entries
            if queue in ("all", entry.queue)
            or (queue is None and (entry.is_open or entry.queue == "proposals"))
        ]
        data = [_entry_json(entry, blind) for entry in entries]
        return ToolOutput(self._table(entries, blind), data, board.election.warnings())

    def apply(self, choices: Sequence[tuple[str, Any]], *, settle: bool) -> ToolOutput:
        board = self.board
        sheets = {sheet.document.name: sheet for sheet in board.election.sheets}
        faults: list[InputError] = []
        drafts: list[Decision] = []
        claimed: _Claims = {}
        acted = 0
        for where, choice in choices:
            try:
                if (read := _read_choice(choice, sheets)) is None:
                    continue
                entry, spans = read
                acted += 1
                note, keep = choice.get("note") or "", choice.get("keep", False)
                if _claim(claimed, entry, spans, keep, where) and (
                    draft := board.draft(entry, spans, note, settle=settle, keep=keep)
                ):
                    drafts.append(draft)
            except InputError as fault:
                faults.append(InputError(fault.message, where=where, hint=fault.hint))
        raise_together(faults)
        if not acted:
            hint = 'Add "choose", "spans" or "defer" to each region that you decide.'
            raise InputError("there is no decision to apply", hint=hint)
        if drafts:
            board.record(drafts)
        conflicts = len(board.queues["conflicts"])
        data = {"recorded": len(drafts), "unchanged": acted - len(drafts), "conflicts": conflicts}
        summary = (
            f"Recorded {counted(len(drafts), 'decision')} by {board.by}. {self._progress()}"
            " 'runtally rescore' scores a run with them.\n"
        )
        ties = {"open": board.open_ties, "total": board.total_ties}
        return ToolOutput(
            one_line(summary.strip()), data | {"ties": ties}, board.election.warnings()
        )

    def _progress(self) -> str:
        return f"{self.board.open_ties} of {counted(self.board.total_ties, 'tie')} open."

    def _table(self, entries: Sequence[Entry], blind: bool) -> RenderableType:
        listing = table("Document", "Start", "End", "Queue", "Votes", "Reading", right=[1, 2, 4])
        for entry in entries[:_TABLE_ROWS]:
            region, document = entry.region, entry.sheet.document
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
            f"{name} {len(queue)}" for name, queue in self.board.queues.items() if queue
        )
        return Group(
            *([Group(listing, "")] if entries else []), Text(f"{more}{self._progress()} {sizes}")
        )


def _entry_json(entry: Entry, blind: bool) -> dict[str, Any]:
    sheet, region = entry.sheet, entry.region
    document = sheet.document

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
        "reference": described(sheet.reference(region.ranges)),
        "decisions": [
            {
                "by": ruling.entry.author,
                "at": ruling.entry.made_at,
                "note": ruling.entry.note,
                "spans": None if ruling.spans is None else described(ruling.spans),
            }
            for ruling in sheet.rulings_on(region.ranges)
        ],
    }


def _read_choice(
    choice: Mapping[str, Any], sheets: Mapping[str, Sheet]
) -> tuple[Entry, Spans | None] | None:
    for key in choice:
        if key not in _KEYS:
            raise InputError(f"unknown key '{key}'", hint=suggest(key, _KEYS))
    actions = [key for key in _ACTIONS if choice.get(key) is not None and choice[key] is not False]
    if not actions:
        return None
    if len(actions) > 1:
        raise InputError(f"has both '{actions[0]}' and '{actions[1]}'", hint="Keep one.")
    if not isinstance(choice.get("note") or "", str):
        raise InputError("'note' must be text")
    for flag in ("defer", "keep"):
        if not isinstance(choice.get(flag, False), bool):
            raise InputError(f"'{flag}' must be true or false")
    name = str(choice.get("document"))
    if name not in sheets:
        raise InputError(f"the run has no document '{name}'", hint=suggest(name, sheets))
    sheet = sheets[name]
    region = _region(choice, sheet)
    entry = Entry(-1, sheet, region)
    if actions == ["defer"]:
        return entry, None
    if actions == ["choose"]:
        number, most = choice["choose"], len(region.readings)
        if type(number) is not int or not 0 <= number <= most:
            hint = f"Give a reading's number, from 1 to {most}, or 0 for no entity."
            raise InputError(f"'choose' is {number!r}", hint=hint)
        return entry, region.readings[number - 1].spans if number else ()
    if not isinstance(choice["spans"], list):
        raise InputError("'spans' must be a list", hint="[] means no entity.")
    return entry, tuple(sorted({_span(item, sheet.document.text) for item in choice["spans"]}))


def _region(choice: Mapping[str, Any], sheet: Sheet) -> Region:
    """Where no system marked anything, a decision makes a region of its own."""
    if not sheet.voters:
        raise InputError(f"no voter has a file for {sheet.document.name}, so it has no reference")
    start, end = _range(choice.get("start"), choice.get("end"), sheet.document.text)
    words = sheet.document.text[start:end]
    if choice.get("text", words) != words:
        hint = "Check that this was listed from a run on the same texts."
        raise InputError(f"the text there is {words[:60]!r}, not {choice['text']!r}", hint=hint)
    near = sheet.regions_on([(start, end)])
    for region in near:
        if (region.start, region.end) == (start, end):
            return region
    if any(region.kind != UNPROPOSED for region in near):
        hint = f"The nearest is from {near[0].start} to {near[0].end}."
        raise InputError(f"there is no region from {start} to {end}", hint=hint)
    return Region(((start, end),), [Reading((), sheet.voters)], UNPROPOSED, ())


def _span(item: Any, text: str) -> Span:
    shape = 'A span is {"label": "PER", "start": 0, "end": 4}.'
    label = item.get("label") if isinstance(item, dict) else None
    if not isinstance(label, str) or not label.isprintable() or [label] != label.split():
        raise InputError(f"the span {item!r} has no usable label", hint=shape)
    pieces = item.get("fragments") or [[item.get("start"), item.get("end")]]
    if not (isinstance(pieces, list) and all(isinstance(p, list) and len(p) == 2 for p in pieces)):
        raise InputError("'fragments' must be a list of [start, end]", hint=shape)
    span = span_of(label, [_range(start, end, text) for start, end in pieces])
    if any(end > start for (_, end), (start, _) in pairwise(span.ranges)):
        raise InputError("a span's fragments overlap")
    if item.get("text", span.words(text)) != span.words(text):
        hint = "Mend the offsets, or leave out the span's text."
        raise InputError(f"the offsets give {span.words(text)!r}, not {item['text']!r}", hint=hint)
    return span


def _range(start: Any, end: Any, text: str) -> tuple[int, int]:
    if not (type(start) is int and type(end) is int and 0 <= start < end <= len(text)):
        hint = f"They must be whole numbers with 0 <= start < end <= {len(text)}."
        raise InputError(f"start and end are {start!r} and {end!r}", hint=hint)
    return start, end


def _claim(claimed: _Claims, entry: Entry, spans: Spans | None, keep: bool, where: str) -> bool:
    """False for a repeat. One file must not contradict itself."""
    covers = entry.sheet.cover(entry.region, spans or (), keep=keep)
    fresh = False
    for offset in (offset for start, end in covers for offset in range(start, end)):
        earlier, decided = claimed.setdefault((entry.sheet.document.digest, offset), (where, spans))
        if decided != spans:
            raise InputError(f"contradicts {earlier}, on the same text", hint="Keep one of them.")
        fresh |= earlier == where
    return fresh
