"""One line in full: what the gold, the vote and each system marked on it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from runtally.evaluators.rover.formats.spans import Span, unpack
from runtally.evaluators.rover.formats.wording import spans_in_words
from runtally.evaluators.rover.voting.vote import VOTE
from runtally.plugin import CaseView
from runtally.plugin.display import grid, one_line, plain, status_text
from runtally.plugin.files.text import decode_exactly


def render_line(view: CaseView) -> RenderableType:
    """Show the spans that a system got wrong, and then the line as each one marked it."""
    detail = view.case.detail
    text = decode_exactly(view.read_text(detail["text"]), view.case.key)
    start = detail["start"]
    end = start + len(text[start:].split("\n", 1)[0].split("\r", 1)[0])
    reference = unpack(detail["vote"] if detail["gold"] is None else detail["gold"])
    rows = grid(gap=1)
    heading = "the vote" if detail["gold"] is None else "gold"
    rows.add_row(plain(f"  {heading}", "bold"), _bracketed(text, start, end, reference, reference))
    faults: dict[Span, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for result in view.results:
        name = status_text(result.status, "") + one_line(result.system)
        if result.status == "error":
            rows.add_row(name, plain(result.message))
        elif result.system != VOTE or detail["gold"] is not None:
            spans = unpack((result.detail or {}).get("entities", ()))
            rows.add_row(name, _bracketed(text, start, end, spans, reference))
            given, wanted = Counter(spans), Counter(reference)
            for word, odd in (("missed by", wanted - given), ("spurious in", given - wanted)):
                for span in odd if result.status == "fail" else ():
                    faults[span][word].append(result.system)
    kinds = (view.case.tags or {}).get("disagreement")
    regions = [Text(), plain(f"Regions: {', '.join(kinds)}", "dim")] if kinds else []
    return Group(*_disputed(faults, text), rows, *regions)


def _disputed(faults: Mapping[Span, Mapping[str, Sequence[str]]], text: str) -> list[Text]:
    """Write a line for each span that is missed or spurious, with the systems at fault."""
    lines = [
        status_text("fail", "")
        + one_line(spans_in_words([span], text), "bold")
        + one_line("".join(f" {word} {', '.join(systems)}" for word, systems in by_word.items()))
        for span, by_word in sorted(faults.items(), key=lambda item: (item[0].start, item[0].end))
    ]
    return [*lines, Text()] if lines else []


def _bracketed(
    text: str, start: int, end: int, spans: Sequence[Span], right: Sequence[Span]
) -> Text:
    """Write a line with its spans as `[Anna]PER`, green if they are `right` and otherwise red."""
    marks = []  # Sorted, closing marks come before opening ones, and inner spans close first.
    wanted = set(right)
    for span in spans:
        style = "green" if span in wanted else "red"
        for low, high in span.ranges:
            if low < high <= len(text):
                closing = f"]{span.label if high == span.end else '…'}"
                marks += [(low, 1, -high, "[", style), (high, 0, -low, closing, style)]
    line, reached = Text(), min([start, *(mark[0] for mark in marks)])
    for offset, _, _, mark, style in sorted(marks):
        line.append(one_line(text[reached:offset].replace("\r", "").lstrip("\ufeff")))
        line.append(one_line(mark, f"bold {style}"))
        reached = offset
    return line + one_line(text[reached:end].lstrip("\ufeff"))
