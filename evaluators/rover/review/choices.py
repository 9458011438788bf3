"""Reading and checking the decisions that `ties --apply` is given."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import Any

from runtally.evaluators.rover.formats.spans import Span, Spans, span_of
from runtally.evaluators.rover.formats.whitespace import all_split_at_lines
from runtally.evaluators.rover.review.queue_entry import QueueEntry
from runtally.evaluators.rover.review.repeats import Copy
from runtally.evaluators.rover.voting.document_state import UNPROPOSED, DocumentState
from runtally.evaluators.rover.voting.regions import Reading, Region
from runtally.plugin import InputError, suggest

# The value of "identical" that copies a decision to the same string whatever its readings.
ANY_READINGS = "string"

_ACTIONS = ("choose", "spans", "defer")
# A listed region may be handed back whole, with an action added.
_LISTED = ("line", "kind", "queue", "tie", "open", "readings", "reference", "why", "decisions")
_KEYS = ("document", "start", "end", "text", "note", "keep", "identical", *_ACTIONS, *_LISTED)

# For a character of a text: where it was decided, and how.
Claims = dict[tuple[str, int], tuple[str, Spans | None]]


def read_choice(
    choice: Mapping[str, Any], states: Mapping[str, DocumentState]
) -> tuple[QueueEntry, Spans | None] | None:
    """Check one JSON object of `ties --apply`, and find the region that it decides.

    Args:
        choice: The object.
        states: Each document of the run, by name.

    Returns:
        The region and its chosen entities, which are None to defer it. None in place of both means
        that the object has no action.

    Raises:
        InputError: If the object is malformed, or does not fit the run's texts.
    """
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
    identical = choice.get("identical", False)
    if not isinstance(identical, bool) and identical != ANY_READINGS:
        raise InputError(f"""'identical' must be true, false or "{ANY_READINGS}\"""")
    if identical and actions == ["defer"]:
        raise InputError("'identical' copies a decision, and 'defer' is none", hint="Keep one.")
    name = str(choice.get("document"))
    if name not in states:
        raise InputError(f"the run has no document '{name}'", hint=suggest(name, states))
    state = states[name]
    region = _region(choice, state)
    entry = QueueEntry(-1, state, region)
    if actions == ["defer"]:
        return entry, None
    if actions == ["choose"]:
        # The number counts the readings that were listed, whose order may have changed since.
        readings = _listed_readings(choice, entry)
        number, most = choice["choose"], len(readings)
        if type(number) is not int or not 0 <= number <= most:
            hint = f"Give a reading's number, from 1 to {most}, or 0 for no entity."
            raise InputError(f"'choose' is {number!r}", hint=hint)
        return entry, readings[number - 1][0] if number else ()
    if not isinstance(choice["spans"], list):
        raise InputError("'spans' must be a list", hint="[] means no entity.")
    return entry, tuple(sorted({_span(item, state.document.text) for item in choice["spans"]}))


def saw_present_readings(choice: Mapping[str, Any], entry: QueueEntry) -> bool:
    """False if a choice was listed from a run that had other readings or votes there."""
    listed, present = _listed_readings(choice, entry), _listed_readings({}, entry)
    # As for a stored decision, only the readings with an entity count.
    return {one for one in listed if one[0]} == {one for one in present if one[0]}


def _listed_readings(choice: Mapping[str, Any], entry: QueueEntry) -> list[tuple[Spans, int]]:
    """Return the spans and votes of a choice's own `readings`, or else of its region's."""
    present = {reading.spans: reading.votes for reading in entry.region.readings}
    if (listed := choice.get("readings")) is None:
        return [(reading.spans, reading.votes) for reading in entry.region.readings]
    if not isinstance(listed, list) or not all(
        isinstance(reading, dict) and isinstance(reading.get("spans"), list) for reading in listed
    ):
        hint = "Hand them back as they were listed, or leave them out."
        raise InputError("'readings' must be a list of objects with 'spans'", hint=hint)
    text = entry.state.document.text
    labels = {span.label for spans in present for span in spans}
    readings = []
    for reading in listed:
        spans = all_split_at_lines([_span(item, text, labels) for item in reading["spans"]], text)
        votes = reading.get("votes")
        readings.append((spans, votes if isinstance(votes, int) else present.get(spans, 0)))
    return readings


def _region(choice: Mapping[str, Any], state: DocumentState) -> Region:
    """Find the region that a choice names, or make one where no system marked anything."""
    if not state.voters:
        raise InputError(f"no voter has a file for {state.document.name}, so it has no reference")
    start, end = _range(choice.get("start"), choice.get("end"), state.document.text)
    words = state.document.text[start:end]
    if choice.get("text", words) != words:
        hint = "Check that this was listed from a run on the same texts."
        raise InputError(f"the text there is {words[:60]!r}, not {choice['text']!r}", hint=hint)
    near = state.regions_on([(start, end)])
    for region in near:
        if (region.start, region.end) == (start, end):
            return region
    if any(region.kind != UNPROPOSED for region in near):
        hint = f"The nearest is from {near[0].start} to {near[0].end}."
        raise InputError(f"there is no region from {start} to {end}", hint=hint)
    return Region.of(((start, end),), [Reading((), state.voters)], UNPROPOSED)


def _span(item: Any, text: str, given_labels: Collection[str] = ()) -> Span:
    """Read a span. Its label is one printable word, unless a system gave it."""
    shape = 'A span is {"label": "PER", "start": 0, "end": 4}.'
    label = item.get("label") if isinstance(item, dict) else None
    if not isinstance(label, str) or not (
        label in given_labels or (label.isprintable() and [label] == label.split())
    ):
        raise InputError(f"the span {item!r} has no usable label", hint=shape)
    pieces = item.get("fragments") or [[item.get("start"), item.get("end")]]
    if not (isinstance(pieces, list) and all(isinstance(p, list) and len(p) == 2 for p in pieces)):
        raise InputError("'fragments' must be a list of [start, end]", hint=shape)
    span = span_of(label, [_range(start, end, text) for start, end in pieces])
    if any(end > start for (_, end), (start, _) in pairwise(span.ranges)):
        raise InputError("a span's fragments overlap")
    if (item.get("start", span.start), item.get("end", span.end)) != (span.start, span.end):
        message = f"the 'fragments' run from {span.start} to {span.end}, unlike 'start' and 'end'"
        raise InputError(message, hint="Make them agree, or leave out one of the two.")
    if item.get("text", span.words(text)) != span.words(text):
        hint = "Mend the offsets, or leave out the span's text."
        raise InputError(f"the offsets give {span.words(text)!r}, not {item['text']!r}", hint=hint)
    return span


def _range(start: Any, end: Any, text: str) -> tuple[int, int]:
    """Check that two JSON values are a range of the text, and return them."""
    if not (type(start) is int and type(end) is int and 0 <= start < end <= len(text)):
        hint = f"They must be whole numbers with 0 <= start < end <= {len(text)}."
        raise InputError(f"start and end are {start!r} and {end!r}", hint=hint)
    return start, end


def claim_copy(claimed: Claims, copy: Copy, where: str) -> bool:
    """Do as `claim` for a copy, but return False if the file has decided that place already."""
    state = copy.entry.state
    covers = state.cover(copy.entry.region, copy.spans)
    is_taken = any((state.document.digest, n) in claimed for piece in covers for n in range(*piece))
    return not is_taken and claim(claimed, copy.entry, copy.spans, False, where)


def claim(claimed: Claims, entry: QueueEntry, spans: Spans | None, keep: bool, where: str) -> bool:
    """Record in `claimed` the characters that a choice decides, so that a file is consistent.

    Args:
        claimed: What the earlier choices of the file decided.
        entry: The region.
        spans: Its chosen entities, or None to defer it.
        keep: The entities of other regions that the spans reach into stay.
        where: The choice's place in the file.

    Returns:
        False if it only repeats earlier choices.

    Raises:
        InputError: If an earlier choice decided any of those characters otherwise.
    """
    covers = entry.state.cover(entry.region, spans or (), keep=keep)
    fresh = False
    for offset in (offset for start, end in covers for offset in range(start, end)):
        earlier, decided = claimed.setdefault((entry.state.document.digest, offset), (where, spans))
        if decided != spans:
            raise InputError(f"contradicts {earlier}, on the same text", hint="Keep one of them.")
        fresh |= earlier == where
    return fresh
