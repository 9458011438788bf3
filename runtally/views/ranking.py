"""Rankings by some metrics as one table: for the terminal, and as cells for other formats."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.text import Text

from runtally.analysis.tables.ranking import Ranking, Standing
from runtally.plugin.display import metric_value, one_line, table
from runtally.records.cases import ALL
from runtally.records.units import scope_text, units_text

BEST, TIED = "*", "="


@dataclass(frozen=True)
class Figure:
    """A cell: a formatted score, its mark if it has one, and the deviation of its seeds if any."""

    text: str
    mark: str = ""
    deviation: str = ""

    def written(self, form: str = "%s", plus_minus: str = " ± ") -> str:
        """Put the score into `form`, and the deviation after it."""
        return form % self.text + (plus_minus + self.deviation if self.deviation else "")


@dataclass(frozen=True)
class Column:
    """One metric in one group, or in `all`."""

    heading: str
    ranking: Ranking
    group: str

    def standing(self, label: str) -> Standing | None:
        """Find a row in this column's ranking. A metric may not apply to every system."""
        return next((row for row in self.ranking.standings if row.label == label), None)

    def scores(self, label: str) -> tuple[float | None, float | None]:
        """A row's score here, and the deviation of its seeds."""
        if (row := self.standing(label)) is None:
            return None, None
        if self.group == ALL:
            return row.value, row.sd
        return row.values.get(self.group), row.sds.get(self.group)

    def figure(self, label: str) -> Figure:
        """Format a row's cell."""
        row, (value, deviation) = self.standing(label), self.scores(label)
        if row is None or value is None:
            return Figure("n/a")
        if self.group == ALL:
            mark = {"best": BEST, "tied": TIED}.get(row.verdict or "", "")
        else:
            mark = BEST if row.rank and value == self.ranking.best_in(self.group) else ""
        return Figure(
            self._number(value), mark, "" if deviation is None else self._number(deviation)
        )

    def _number(self, value: float) -> str:
        return metric_value(value, self.ranking.is_share).removesuffix("%")


def columns_of(rankings: Sequence[Ranking]) -> list[Column]:
    """List each metric over all groups, and then by group. Several metrics omit a lone group."""
    columns = [Column(f"{one.metric} ({one.average})", one, ALL) for one in rankings]
    if len(rankings) == 1:
        return columns + [Column(group, rankings[0], group) for group in rankings[0].groups]
    by_group = [one for one in rankings if len(one.groups) > 1]
    return columns + [Column(f"{g} {one.metric}", one, g) for one in by_group for g in one.groups]


def rows_of(rankings: Sequence[Ranking]) -> dict[str, int | None]:
    """List the rows' labels, each with its rank by the first metric."""
    ranks = {row.label: row.rank for row in rankings[0].standings}
    return {row.label: ranks.get(row.label) for one in rankings for row in one.standings}


def warnings_of(rankings: Sequence[Ranking]) -> list[str]:
    """List the rankings' warnings, each once."""
    return list(dict.fromkeys(warning for one in rankings for warning in one.warnings))


def coverage_of(rankings: Sequence[Ranking]) -> dict[str, str]:
    """Describe each row's coverage by its label. It is empty if no row has one."""
    rows = [row for one in rankings for row in one.standings]
    if not any(row.coverage for row in rows):
        return {}
    return {row.label: str(row.coverage or "") for row in rows}


def basis_of(rankings: Sequence[Ranking]) -> str:
    """Say what the rankings rest on. A statement names its runs, unless it is true of all."""
    runs: dict[str, dict[str, None]] = defaultdict(dict)
    for ranking in rankings:
        for run, basis in ranking.basis.items():
            runs[basis.statement][run] = None
    every = {run for names in runs.values() for run in names}
    return " ".join(
        statement if names.keys() == every else f"Run {', '.join(names)}: {statement}"
        for statement, names in runs.items()
    )


def legend(rankings: Sequence[Ranking], best: str = BEST, tied: str = TIED) -> str:
    """Explain a table's figures, and its marks, which are called `best` and `tied`."""
    rows = [row for one in rankings for row in one.standings]
    shares = [one.metric for one in rankings if one.is_share]
    lower = [one.metric for one in rankings if not one.higher_is_better]
    sentences = []
    if shares:
        sentences.append(
            "In percent" if len(shares) == len(rankings) else f"{', '.join(shares)} in percent"
        )
    if 0 < len(lower) < len(rankings):
        sentences.append(f"Lower is better for {', '.join(lower)}")
    else:
        sentences.append(f"{'Lower' if lower else 'Higher'} is better")
    if len(rankings) > 1:
        sentences.append(f"Ranked by {rankings[0].metric}")
    if seeds := sorted({row.seeds for row in rows if row.seeds > 1}):
        counts = " to ".join(dict.fromkeys(map(str, (seeds[0], seeds[-1]))))
        sentences.append(f"Mean ± standard deviation over {counts} seeds")
    if any(len(row.runs) > row.seeds for row in rows):
        sentences.append("A system's runs on different groups are one row")
    if rankings[0].missing:
        sentences.append("A missing result counts as 0")
    units = units_text({tag: count for row in rows for tag, count in row.units.items()}) or "cases"
    tests = f"over seeds and {units}" if seeds else f"of these outputs, over {units}"
    sentences.append(
        f"{best} marks the best, and {tied} those that are not significantly worse over all"
        f" (paired tests {tests}, at 0.05, corrected for all pairs)"
    )
    if fixed := {tag: n for row in rows if row.verdict == "worse" for tag, n in row.fixed.items()}:
        sentences.append(f"The tests hold{scope_text(fixed)}, which are too few to generalise from")
    if untested := len({row.label for row in rows if row.rank and row.verdict is None}):
        sentences.append(f"{untested} could not be tested against the best")
    return f"{'. '.join(sentences)}. {basis_of(rankings)}".rstrip()


def ranking_report(rankings: Sequence[Ranking]) -> RenderableType:
    """Show rankings as one table for the terminal, with its legend."""
    columns, coverage = columns_of(rankings), coverage_of(rankings)
    headings = [*["Coverage"] * bool(coverage), *(column.heading for column in columns)]
    shown = table("Rank", "System", *headings, right=[0, *range(2, 2 + len(headings))], keys=2)
    for label, rank in rows_of(rankings).items():
        cells = [one_line(coverage[label])] if coverage else []
        cells += [_text(column.figure(label)) for column in columns]
        shown.add_row(str(rank or ""), one_line(label), *cells)
    return Group(shown, "", one_line(legend(rankings), "dim"))


def _text(figure: Figure) -> Text:
    mark = figure.mark or "\N{NO-BREAK SPACE}"
    return Text(figure.written() + mark, "bold" * (figure.mark == BEST))
