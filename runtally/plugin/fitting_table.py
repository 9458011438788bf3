"""A Rich table that never cuts a figure or a name in two, however narrow the terminal is."""

from collections.abc import Sequence

from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.segment import Segment, SegmentLines
from rich.table import Column, Table

_GAP = 2
_UNBOUNDED = 100_000
# Running text is not squeezed narrower than this, since a word on each line is hard to read.
_NARROWEST_TEXT = 16


class FittingTable(Table):
    """Wraps running text at its spaces, and lets the columns that still do not fit go on below.

    A column that is aligned on the right, or has `no_wrap`, keeps each cell on one line. Only a
    word of running text that is longer than half the width is ever folded.

    Args:
        keys: How many columns, from the first, say what a row is. They are repeated below.
    """

    def __init__(self, keys: int = 1) -> None:
        super().__init__(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
        )
        self._keys = keys

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room = options.max_width
        sizes = [self._measure(console, options, n) for n in range(len(self.columns))]
        if _width([size.maximum for size in sizes]) <= room:
            yield from super().__rich_console__(console, options)
            return
        for number, page in enumerate(self._pages([size.minimum for size in sizes], room)):
            widths = _share([sizes[place] for place in page], room)
            # Rich would squeeze a table that is still too wide, so it is told that there is room.
            # Its last column has one cell of padding, which is cut off again.
            roomy = options.update(width=_width(widths) + 1, height=None)
            lines = console.render_lines(self._part(page, widths), roomy, pad=False)
            cut = (Segment.adjust_line_length(line, _width(widths), pad=False) for line in lines)
            yield SegmentLines([*([[]] if number else []), *cut], new_lines=True)

    def _measure(self, console: Console, options: ConsoleOptions, place: int) -> Measurement:
        """The least width in which a column is readable, and that in which nothing wraps."""
        column, wide = self.columns[place], options.update_width(_UNBOUNDED)
        header = Measurement.get(console, wide, column.header)
        cells = [Measurement.get(console, wide, cell) for cell in column.cells]
        least = most = max((cell.maximum for cell in cells), default=0)
        if not (column.no_wrap or column.justify == "right"):
            word = max((cell.minimum for cell in cells), default=0)
            word = word if place < self._keys else min(word, options.max_width // 2)
            least = max(min(word, options.max_width), min(most, _NARROWEST_TEXT))
        return Measurement(max(least, header.minimum, 1), max(most, header.maximum, 1))

    def _pages(self, least: Sequence[int], room: int) -> list[list[int]]:
        """Divide the columns among tables. Each has the keys, and at least one more column."""
        keys = list(range(min(self._keys, len(least))))
        pages = [keys.copy()]
        for place in range(len(keys), len(least)):
            if pages[-1] != keys and _width([least[n] for n in (*pages[-1], place)]) > room:
                pages.append(keys.copy())
            pages[-1].append(place)
        return pages

    def _part(self, page: Sequence[int], widths: Sequence[int]) -> Table:
        """Make a plain table of some of the columns, at these widths."""
        own = [self.columns[place] for place in page]
        columns = (
            Column(one.header, justify=one.justify, overflow="fold", width=width)
            for one, width in zip(own, widths, strict=True)
        )
        part = Table(*columns, box=self.box, show_edge=False, padding=(0, 1, 0, 0))
        for row, *cells in zip(self.rows, *(one.cells for one in own), strict=True):
            part.add_row(*cells, style=row.style)
        return part


def _width(columns: Sequence[int]) -> int:
    return sum(columns) + _GAP * (len(columns) - 1)


def _share(sizes: Sequence[Measurement], room: int) -> list[int]:
    """Give each column its least width, and the spare room to those that can use it, evenly."""
    widths = [size.minimum for size in sizes]
    wanting = sorted(range(len(sizes)), key=lambda place: sizes[place].span)
    for done, place in enumerate(wanting):
        spare = max(room - _width(widths), 0)
        widths[place] += min(sizes[place].span, spare // (len(sizes) - done))
    return widths
