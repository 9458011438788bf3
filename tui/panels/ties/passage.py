"""A stretch of text laid out in terminal cells, so that spans can be drawn exactly beneath it."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from rich.cells import cell_len, chop_cells
from rich.text import Text

from runtally.evaluators.rover.formats.spans import Range, Span, share_characters
from runtally.plugin.display import plain

# The stretch always begins in this column, so that the eye need not hunt for it.
LEAD = 20
_LEAST_TRAIL = 6
_ONE_LINE = str.maketrans({"\n": "⏎", "\t": " ", "\r": None, "\ufeff": None})
_LAST_LINE = re.compile(r"[^\r\n]*\Z")
_FIRST_LINE = re.compile(r"[^\r\n]*")


class Passage:
    """The text around a region, laid out on one row.

    Args:
        text: The whole document.
        bounds: Every offset at which a span begins or ends. The stretch runs from the first to the
            last.
        room: How many cells the stretch may take before it is shortened.
        width: The screen's width.

    Attributes:
        cells: How many cells the stretch takes.
    """

    def __init__(self, text: str, bounds: Iterable[int], room: int, width: int) -> None:
        self._text, self._width = text, width
        self._bounds = sorted(set(bounds))
        self._parts = _shortened([_shown(text[a:b]) for a, b in pairwise(self._bounds)], room)
        columns = accumulate(map(cell_len, self._parts), initial=0)
        self._column = dict(zip(self._bounds, columns, strict=True))
        low, high = self._bounds[0], self._bounds[-1]
        self.cells = self._column[high]
        self._left = _tail(_LAST_LINE.search(text[max(low - 4 * LEAD, 0) : low])[0], LEAD - 1)  # type: ignore[index]
        trail = max(width - LEAD - self.cells, _LEAST_TRAIL)
        self._right = _head(_FIRST_LINE.match(text[high : high + 4 * trail])[0], trail)  # type: ignore[index]

    def line(self, marked: Sequence[Range], entities: Sequence[Span]) -> Text:
        """Draw the row, with `marked` highlighted and the `entities` around it underlined."""
        low, high = self._bounds[0], self._bounds[-1]
        line = Text(" " * (LEAD - cell_len(_shown(self._left))))
        line += self._underlined(low - len(self._left), low, entities)
        for piece, part in zip(pairwise(self._bounds), self._parts, strict=True):
            line.append(part, "bold reverse" if share_characters([piece], marked) else "")
        return line + self._underlined(high, high + len(self._right), entities)

    def before(self, rows: int) -> list[Text]:
        """Draw the text that comes before the row, in exactly this many rows."""
        stop = self._bounds[0] - len(self._left)
        earlier = self._text[max(stop - rows * self._width, 0) : stop]
        lines = self._wrapped(earlier, near=-1)[-rows:]
        return [*[Text()] * (rows - len(lines)), *lines]

    def after(self, rows: int) -> list[Text]:
        """Draw the text that comes after the row, in at most this many rows."""
        start = self._bounds[-1] + len(self._right)
        return self._wrapped(self._text[start : start + rows * self._width], near=0)[: max(rows, 0)]

    def bracket_rows(self, spans: Sequence[Span]) -> list[tuple[str, list[Span]]]:
        """Draw brackets under spans in as few rows as keep them apart, each with its spans."""
        bracket_rows: list[tuple[str, list[Span]]] = []
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            free = (n for n, (_, held) in enumerate(bracket_rows) if held[-1].end <= span.start)
            if (number := next(free, len(bracket_rows))) == len(bracket_rows):
                bracket_rows.append(("", []))
            drawn, held = bracket_rows[number]
            for index, (start, end) in enumerate(span.ranges):
                drawn = drawn.ljust(self._column[start], "┈" if index else " ")
                cells = self._column[end] - self._column[start]
                drawn += f"└{'─' * (cells - 2)}┘" if cells > 1 else "┴" * cells
            bracket_rows[number] = drawn, [*held, span]
        return bracket_rows

    def _underlined(self, start: int, end: int, entities: Sequence[Span]) -> Text:
        shown = Text(_shown(self._text[start:end]))
        for low, high in (piece for span in entities for piece in span.ranges):
            if low < end and start < high:
                offsets = (len(_shown(self._text[start : max(n, start)])) for n in (low, high))
                shown.stylize("underline", *offsets)
        return shown

    def _wrapped(self, text: str, near: int) -> list[Text]:
        """Wrap text, and dim all but the paragraph numbered `near`, which the row continues."""
        paragraphs = text.replace("\r", "").split("\n")
        lines = []
        for index, paragraph in enumerate(paragraphs):
            style = "" if index == near % len(paragraphs) else "dim"
            rest = _shown(paragraph).strip()
            while rest:
                first = _head(rest, self._width)
                lines.append(Text(first, style))
                rest = rest[len(first) :].lstrip()
        return lines


def _shown(text: str) -> str:
    """Make text safe to show on one row."""
    return plain(text.translate(_ONE_LINE)).plain


def _head(text: str, cells: int) -> str:
    """Return as much of a text's beginning as fits, in whole words where there are any."""
    if cell_len(text) <= cells:
        return text
    fitting = chop_cells(text, max(cells, 2))[0]
    cut = text.rfind(" ", 0, len(fitting) + 1)
    return text[:cut] if cut > 0 else fitting


def _tail(text: str, cells: int) -> str:
    """Return as much of a text's end as fits."""
    return text[len(text) - len(_head(text[::-1], cells)) :]


def _shortened(parts: list[str], room: int) -> list[str]:
    """Fit some parts into `room` cells, by cutting the middles out of the longest."""
    sizes = [cell_len(part) for part in parts]
    most = min(max(sizes, default=0), room)
    while most > 1 and sum(min(size, most) for size in sizes) > room:
        most -= 1
    return [
        part if size <= most else _middle_cut(part, most)
        for part, size in zip(parts, sizes, strict=True)
    ]


def _middle_cut(part: str, cells: int) -> str:
    half = (cells - 1) // 2
    if half < 2:
        return "…"
    return (
        f"{chop_cells(part[:cells], half)[0]}…{chop_cells(part[: -cells - 1 : -1], half)[0][::-1]}"
    )
