"""Line plots for the terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from threading import Lock

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from runtally.plugin.display import one_line

# A place on the horizontal axis, and the value there if it is defined.
XY = tuple[float, float | None]

DROP = "▼"
# A sign for each line, so that meaning never rests on colour alone.
_SIGNS = "●■▲◆ox+#"
_COLOURS = ("cyan", "green", "yellow", "blue")
# The cells that a label of the horizontal axis takes.
_TICK_WIDTH = 8
# The app draws on several threads, and plotext has one figure.
_FIGURE_LOCK = Lock()


@dataclass(frozen=True)
class Plot:
    """Lines with a legend. plotext has one figure for the whole process, so this draws on render.

    Attributes:
        lines: Each line's points, by its name.
        ticks: The labels of the horizontal axis, by place. Some are left out if they do not fit.
        is_share: Whether the values are fractions, to be shown in percent.
        drops: The points to mark as significantly worse, if the plot has such a mark.
        height: In rows, with the legend.
        widest: The most columns to take.
    """

    lines: Mapping[str, Sequence[XY]]
    ticks: Mapping[float, str]
    is_share: bool
    drops: Sequence[XY] | None = None
    height: int = 14
    widest: int = 100

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        with _FIGURE_LOCK:
            return self._draw(options)

    def _draw(self, options: ConsoleOptions) -> list[Text]:
        import plotext

        figure, scale = plotext.figure, 100 if self.is_share else 1
        width = min(max(options.max_width, 20), self.widest)

        def draw(points: Sequence[XY], sign: str, *, joined: bool = False) -> None:
            # plotext ends the process at a value that is not a number.
            if known := [(x, y * scale) for x, y in points if y is not None]:
                signal = figure.signal(*map(list, zip(*known, strict=True)), marker=sign)
                figure.draw(signal.lines() if joined else signal)

        plotext.terminal.limit(False, False)
        figure.clear()
        figure.plot_size(width, max(self.height - 1, 5))
        figure.theme("colorless")
        signs = dict(zip(self.lines, cycle(_SIGNS)))
        for points in self.lines.values():
            draw(points, "·", joined=True)
        for name, points in self.lines.items():
            draw(points, signs[name])
        draw(self.drops or (), DROP)
        places = list(self.ticks)[:: _TICK_WIDTH * len(self.ticks) // width + 1]
        figure.ruler("x").ticks(places, [self.ticks[place] for place in places])
        drawn = Text(Text.from_ansi(figure.build().string()).plain.rstrip(), no_wrap=True)
        legend = Text("  ").join(one_line(f"{sign} {name}") for name, sign in signs.items())
        legend.append("" if self.drops is None else f"  {DROP} significantly worse")
        for text in (drawn, legend):
            for sign, colour in [*zip(_SIGNS, _COLOURS, strict=False), (DROP, "bold red")]:
                text.highlight_words([sign], colour)
        return [drawn, legend]
