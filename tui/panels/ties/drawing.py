"""What the panel and its editor show, as rows of text."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual.widget import Widget

from runtally.evaluators.rover.formats.spans import Range, Span, Spans, touching
from runtally.evaluators.rover.formats.wording import NO_ENTITY, quoted, spans_in_words
from runtally.evaluators.rover.review.queue_entry import QueueEntry
from runtally.evaluators.rover.review.session import ReviewSession
from runtally.evaluators.rover.voting.regions import Reading
from runtally.plugin.display import bar, counted, one_line
from runtally.tui.panels.ties.passage import LEAD, Passage
from runtally.views.runs import local_time

_LABEL_STYLES = ("cyan", "yellow", "green", "magenta", "blue", "red")
_LONGEST_LABELS = 26
_MOST_DOTS = 7
_BAR_CELLS = 12
_LONGEST_NAME = 16
_AROUND = 200


class Canvas(Widget):
    """A widget whose rows `draw` makes from its width and height. Redrawing costs no layout."""

    def __init__(self, draw: Callable[[int, int], Sequence[Text]], classes: str) -> None:
        super().__init__(classes=classes)
        self._draw = draw

    def render(self) -> Text:
        """Draw the rows, each cut to the width."""
        rows = [row.copy() for row in self._draw(self.size.width, self.size.height)]
        for row in rows:
            row.truncate(self.size.width, overflow="ellipsis")
        return Text("\n", no_wrap=True).join(rows)


@dataclass(frozen=True)
class ReadingRow:
    """A row beneath the text: its key and votes (`gutter`), spans, and backers (`aside`)."""

    gutter: str
    spans: Sequence[Span]
    aside: str = ""


def passage_rows(
    session: ReviewSession,
    entry: QueueEntry,
    options: Sequence[ReadingRow],
    cursor: int,
    marked: Sequence[Range],
    size: tuple[int, int],
) -> list[Text]:
    """Draw a region in its text, with each reading aligned beneath it.

    Args:
        session: Gives the labels their colours.
        entry: The region.
        options: The readings.
        cursor: The index of the one to point at, which is kept in view.
        marked: The characters to highlight.
        size: The width, and the height, which is filled exactly.
    """
    (width, height), state, region = size, entry.state, entry.region
    ranges = [*region.ranges, *(p for o in options for span in o.spans for p in span.ranges)]
    labels = max((cell_len(_labels(o.spans, session).plain) for o in options), default=0)
    labels = min(labels, _LONGEST_LABELS)
    bounds = [bound for piece in ranges for bound in piece]
    passage = Passage(state.document.text, bounds, max(width - LEAD - labels - 2, 8), width)
    rows: list[Text] = []
    first_of_cursor = 0
    for number, option in enumerate(options):
        chosen = number == cursor
        first_of_cursor = len(rows) if chosen else first_of_cursor
        gutter, aside = f"{'›' if chosen else ' '}{option.gutter}", option.aside
        for brackets, spans in passage.bracket_rows(option.spans) or [("", [])]:
            row = Text(gutter.ljust(LEAD), "bold" if chosen else "")
            row.append(brackets.ljust(passage.cells + 1), _style(spans, session))
            named = _labels(spans, session)
            named.pad_right(labels - named.cell_len)
            rows.append(row + named + one_line(f"  {aside}", "dim not bold"))
            gutter = aside = ""
    above = max(min((height - 1) // 4, height - 2 - len(rows)), 0)
    room = max(height - above - 1, 1)
    top = min(max(first_of_cursor - room + 2, 0), max(len(rows) - room, 0))
    if len(rows) > top + room:
        rows[top + room - 1] = Text("  ↓ more", "dim")
    near = state.reference([(max(min(bounds) - _AROUND, 0), max(bounds) + _AROUND)])
    shown = [
        *(passage.before(above) if above else []),
        passage.line(marked, near),
        *rows[top : top + room],
    ]
    shown += [Text(), *passage.after(min(height - len(shown) - 2, above + 1))]
    return [*shown, *[Text()] * height][:height]


class Offer(NamedTuple):
    """What a number key decides: a reading, or what someone decided in a conflict.

    Attributes:
        spans: The entities.
        reading: The voters' reading that has them, if any does.
        deciders: In a conflict, the people who decided on them.
        keep: They leave alone the other regions that they reach into.
    """

    spans: Spans
    reading: Reading | None
    deciders: tuple[str, ...] = ()
    keep: bool = False


def offers(entry: QueueEntry) -> list[Offer]:
    """List a region's readings, and after them any decision in conflict that is none of those."""
    found = {reading.spans: Offer(reading.spans, reading) for reading in entry.region.readings}
    for choice in entry.state.choices_on(entry.region.ranges) if entry.queue == "conflicts" else ():
        if choice.spans is not None:
            spans = touching(choice.spans, entry.region.ranges)
            known = found.get(spans, Offer(spans, None, keep=choice.reach != choice.covers))
            found[spans] = known._replace(deciders=(*known.deciders, choice.decision.author))
    return list(found.values())


def reading_options(entry: QueueEntry, blind: bool) -> list[ReadingRow]:
    """Make a numbered row for each of the `offers`, without the systems' names if `blind`."""
    options = []
    for number, (spans, reading, deciders, _) in enumerate(offers(entry), 1):
        votes, backers = "", [f"decided by {', '.join(deciders)}"] if deciders else []
        if reading:
            if entry.region.doubt is not None:
                votes = "proposed" if reading.grounds else "as it is"
            elif not reading.grounds:
                votes = f"{reading.votes} {'●' * min(reading.votes, _MOST_DOTS)}"
            backers.append(reading.grounds or ("" if blind else ", ".join(reading.systems)))
        gutter = f"[{number if number < 10 else ' '}] {votes}"
        options.append(ReadingRow(gutter, spans, "; ".join(filter(None, backers))))
    return options


def reason_rows(why: str, repeats: int, width: int) -> list[Text]:
    """Say why the vote came out as it did, and in how many other places the string is disputed."""
    lines = textwrap.wrap(one_line(why).plain, max(width, 20), max_lines=2, placeholder=" …")
    rows = [Text(line, "dim") for line in lines]
    if repeats:
        rows.append(
            Text(f"This string is disputed in {counted(repeats, 'other place')}: i shows them.")
        )
    return rows


def done_to(verb: str, entries: Sequence[QueueEntry]) -> str:
    """Say that something was done to some regions, or nothing if there are none."""
    return f"{verb} in {len(entries)} places." if entries[1:] else f"{verb}." * bool(entries)


def rule(words: Text, width: int) -> Text:
    """Draw a horizontal line with some words in it."""
    line = Text.assemble(("── ", "dim"), words, " ")
    return line + Text("─" * (width - line.cell_len), "dim")


def outcome(entry: QueueEntry, spans: Sequence[Span] | None, copies: int) -> Text:
    """Describe the decision that was just saved. `spans` is None if the region was deferred."""
    text = entry.state.document.text
    words = quoted(text[entry.region.start : entry.region.end])
    if spans is None:
        return one_line(f"→ {words} deferred", "dim")
    if entry.queue == "conflicts":
        return one_line(
            f"! Someone else decided {words} otherwise: see 'conflicts'.", "bold yellow"
        )
    what = spans_in_words(spans, text) if spans else f"{words}: {NO_ENTITY}"
    also = f", here and in {counted(copies, 'other place')}" * bool(copies)
    return one_line(f"✓ {what}{also}", "green")


def place_row(entry: QueueEntry, counter: str) -> Text:
    """Name a region's document, line and kind, after a `counter` such as "2 of 9" if given."""
    document, region = entry.state.document, entry.region
    place = one_line(f"{document.name}:{document.line_at(region.start).number}", "bold")
    return Text("  ").join([Text(counter), place, Text(region.kind)][not counter :])


def decision_rows(entry: QueueEntry) -> list[Text]:
    """List the latest decisions on a region, under a warning if they need another look."""
    state = entry.state
    heading = {
        "conflicts": "! These decisions differ. A choice in the queue 'conflicts' settles it.",
        "changed": "! The text or readings changed after this was decided. Choose again.",
    }
    rows = [Text(heading[entry.queue], "bold yellow")] if entry.queue in heading else []
    for choice in state.choices_on(entry.region.ranges)[-4:]:
        made, spans = choice.decision, choice.spans
        what = "deferred" if spans is None else spans_in_words(spans, state.document.text)
        said = one_line(f"{made.author}, {local_time(made.made_at, '%b %d %H:%M')}: {what}")
        rows.append(said + one_line(f"  {made.note}", "italic"))
    for choice in (
        [] if state.choices_on(entry.region.ranges) else state.outdated_on(entry.region.ranges)[-2:]
    ):
        made = choice.decision
        said = one_line(f"{made.author} decided this before its words were edited", "yellow")
        rows.append(said + one_line(f"  {made.note}", "italic"))
    return rows


def progress(session: ReviewSession) -> Text:
    """Draw a bar of the ties that are settled, with the number still open."""
    total = session.total_ties
    if not total:
        return Text("no ties", "dim")
    decided = bar(total - session.open_ties, total, _BAR_CELLS, "green")
    return decided + Text(f" {session.open_ties} of {total} ties open")


def queue_row(session: ReviewSession, current: str, width: int) -> Text:
    """Draw a tab for each queue. If they do not fit, the first make way for the current one."""
    names = [name for name, queue in session.queues.items() if queue or name == current]
    tabs = [f"{name} {len(session.queues[name])}" for name in names]
    place = names.index(current)
    while len("  ".join(tabs[: place + 1])) + 2 > width and place:
        tabs, place = tabs[1:], place - 1
    row = Text(" ").join(
        Text(f"[{tab}]", "bold reverse") if number == place else Text(f" {tab}")
        for number, tab in enumerate(tabs)
    )
    hint = "tab: next queue"
    spare = width - row.cell_len
    return row + Text(hint.rjust(spare), "dim") if spare > len(hint) else row


def ranking_rows(
    session: ReviewSession,
    before: Mapping[str, int],
    aliases: Mapping[str, str] | None,
    size: tuple[int, int],
) -> list[Text]:
    """Draw the systems' ranking, with an arrow for each that has moved.

    Args:
        session: Has the scores.
        before: Each system's rank when the panel was opened.
        aliases: The names to show in a blind review, which hides the score against gold too.
        size: The width, and the most rows to take.
    """
    width, height = size
    heading = Text("F1 against the reference", "dim")
    if not aliases and (gold := session.live_scores.against_gold) is not None:
        heading += Text.assemble(
            (" ── the reference against gold ", "dim"), (f"{gold:.2%}", "not dim")
        )
    ranking = session.live_scores.ranking
    names = [one_line((aliases or {}).get(system, system)) for system, _ in ranking]
    longest = min(max(name.cell_len for name in names), _LONGEST_NAME)
    cells = []
    for rank, ((system, score), name) in enumerate(zip(ranking, names, strict=True)):
        name.truncate(longest, overflow="ellipsis", pad=True)
        moved = before[system] - rank
        arrow = ("↑", "green") if moved > 0 else ("↓", "red") if moved else " "
        value = "     n/a" if score is None else f"{score:8.2%}"
        place = rank + 1 if system in session.live_scores.ranked else ""
        cells.append(Text.assemble((f"{place:2} ", "dim"), name, value, arrow))
    columns = max(width // cells[0].cell_len, 1)
    rows = min(-(-len(cells) // columns), max(height - 1, 1))
    return [
        rule(heading, width),
        *(Text("").join(cells[row : rows * columns : rows]) for row in range(rows)),
    ]


def _labels(spans: Sequence[Span], session: ReviewSession) -> Text:
    named = [one_line(span.label, _style([span], session)) for span in spans]
    return Text(" + ").join(named) if spans else Text(NO_ENTITY, "italic")


def _style(spans: Sequence[Span], session: ReviewSession) -> str:
    """Return the colour of some spans' label, or none if they have several."""
    labels = {span.label for span in spans}
    if len(labels) != 1 or spans[0].label not in session.labels:
        return ""
    return _LABEL_STYLES[session.labels.index(spans[0].label) % len(_LABEL_STYLES)]
