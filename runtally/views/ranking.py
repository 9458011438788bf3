"""A ranking, as a table for the terminal and as cells for other formats."""

from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from runtally.analysis.ranking import Ranking, Standing
from runtally.plugin.display import one_line, table

BEST, TIED = "*", "="
_WIDEST_HEADER = 24


@dataclass(frozen=True)
class Figure:
    """A value in percent, with its mark."""

    text: str
    mark: str = ""


def headers(ranking: Ranking) -> list[str]:
    return ["Rank", "System", f"{ranking.metric} ({ranking.average})", *ranking.groups]


def figures(ranking: Ranking, row: Standing) -> list[Figure]:
    """Over all, and then in each group."""
    marks = {"best": BEST, "tied": TIED}
    cells = [_figure(row.value, marks.get(row.verdict or "", ""))]
    for group in ranking.groups:
        value = row.values.get(group)
        cells.append(_figure(value, BEST if row.rank and value == ranking.best_in(group) else ""))
    return cells


def legend(ranking: Ranking, best: str = BEST, tied: str = TIED) -> str:
    direction = "Higher" if ranking.higher_is_better else "Lower"
    untested = sum(row.rank is not None and row.verdict is None for row in ranking.standings)
    return (
        f"In percent. {direction} is better. {best} marks the best, and {tied} those that are not"
        " significantly worse over all (paired tests at 0.05, with Holm's correction)."
    ) + (f" {untested} could not be tested against the best." if untested else "")


@dataclass(frozen=True)
class RankingTables:
    """Groups that do not fit go on in further tables, so that no figure is cut."""

    ranking: Ranking

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        ranking, names = self.ranking, headers(self.ranking)
        rows = [(row, figures(ranking, row)) for row in ranking.standings]
        longest = max((cell_len(row.label) for row in ranking.standings), default=0)
        room = options.max_width - min(max(longest, 6), options.max_width // 2) - 7
        pages: list[list[int]] = [[]]
        used = 0
        for number, name in enumerate(names[2:]):
            width = max(7, min(cell_len(name), _WIDEST_HEADER)) + 2
            if pages[-1] and used + width > room:
                pages, used = [*pages, []], 0
            pages[-1].append(number)
            used += width
        for page in pages:
            shown = table(*names[:2], *(names[n + 2] for n in page), right=[0, *range(2, 99)])
            for column in shown.columns[2:]:
                column.min_width, column.max_width = 7, _WIDEST_HEADER
            for row, cells in rows:
                values = (_text(cells[number]) for number in page)
                shown.add_row(str(row.rank or ""), one_line(row.label), *values)
            yield shown
            yield ""
        yield Text(legend(ranking), "dim")


def _figure(value: float | None, mark: str) -> Figure:
    return Figure("n/a") if value is None else Figure(f"{value * 100:.2f}", mark)


def _text(figure: Figure) -> Text:
    return Text(figure.text + (figure.mark or "\N{NO-BREAK SPACE}"), "bold" * (figure.mark == BEST))
