"""One line in full: what the gold, the vote and each system marked on it."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from runtally.evaluators.rover.formats.spans import Span, unpack
from runtally.evaluators.rover.formats.wording import spans_in_words
from runtally.evaluators.rover.voting.vote import VOTE
from runtally.plugin import CaseView
from runtally.plugin.display import grid, one_line, plain, status_text
from runtally.plugin.files.text import decode_exactly


def render_line(view: CaseView) -> RenderableType:
    """Show a line once for the reference and once for each system, with what each got wrong."""
    detail = view.case.detail
    text = decode_exactly(view.read_text(detail["text"]), view.case.key)
    start = detail["start"]
    end = start + len(text[start:].split("\n", 1)[0].split("\r", 1)[0])
    reference = unpack(detail["vote"] if detail["gold"] is None else detail["gold"])
    rows = grid(gap=1)
    heading = "the vote" if detail["gold"] is None else "gold"
    rows.add_row(plain(f"  {heading}", "bold"), _bracketed(text, start, end, reference, reference))
    for result in view.results:
        name = status_text(result.status, "") + one_line(result.system)
        if result.status == "error":
            rows.add_row(name, plain(result.message))
        elif result.system != VOTE or detail["gold"] is not None:
            spans = unpack((result.detail or {}).get("entities", ()))
            rows.add_row(name, _bracketed(text, start, end, spans, reference))
            for word, these, those in (
                ("missed", reference, spans),
                ("spurious", spans, reference),
            ):
                if result.status == "fail" and (odd := Counter(these) - Counter(those)):
                    listed = spans_in_words(list(odd.elements()), text)
                    rows.add_row("", one_line(f"{word}: {listed}", "dim"))
    kinds = (view.case.tags or {}).get("disagreement")
    return Group(rows, *([Text(), plain(f"Regions: {', '.join(kinds)}", "dim")] if kinds else []))


def _bracketed(
    text: str, start: int, end: int, spans: Sequence[Span], right: Sequence[Span]
) -> Text:
    """Write a line with its spans as `[Anna]PER`, green if they are `right` and otherwise red."""
    marks = []  # Sorted, closing marks come before opening ones, and inner spans close first.
    for span in spans:
        style = "green" if span in right else "red"
        for low, high in span.ranges:
            if low < high <= len(text):
                closing = f"]{span.label if high == span.end else '…'}"
                marks += [(low, 1, -high, "[", style), (high, 0, -low, closing, style)]
    line, reached = Text(), min([start, *(mark[0] for mark in marks)])
    for offset, _, _, mark, style in sorted(marks):
        line += one_line(text[reached:offset].replace("\r", "").lstrip("\ufeff"))
        line += one_line(mark, f"bold {style}")
        reached = offset
    return line + one_line(text[reached:end].lstrip("\ufeff"))
