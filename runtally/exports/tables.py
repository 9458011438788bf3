"""Tables as Markdown, LaTeX and CSV, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from runtally.analysis.tables.ranking import Ranking
from runtally.plugin.display import one_line, plain
from runtally.plugin.files.outputs import escape_formula
from runtally.records.cases import ALL
from runtally.views.ranking import (
    BEST,
    TIED,
    basis_of,
    columns_of,
    coverage_of,
    legend,
    rows_of,
    warnings_of,
)

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


def markdown(rankings: Sequence[Ranking]) -> str:
    """Write rankings as one Markdown table, with its legend and warnings under it."""

    def text(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$!#])", r"\\\1", one_line(words).plain)

    header, *body = _cells(rankings, text, {BEST: "**%s**", TIED: "*%s*"}, " ± ")
    rows = [header, ["--:", ":--", *["--:"] * (len(header) - 2)], *body]
    notes = [legend(rankings, "Bold", "italics"), *(f"Warning: {w}" for w in warnings_of(rankings))]
    lines = [*(f"| {' | '.join(row)} |" for row in rows), *(f"\n{text(note)}" for note in notes)]
    return "\n".join(lines) + "\n"


def latex(rankings: Sequence[Ranking]) -> str:
    """Write rankings as one `tabular` that needs no package, with its legend in comments."""

    def text(words: str) -> str:
        return one_line(words).plain.translate(_LATEX)

    marks = {BEST: r"\textbf{%s}", TIED: r"\underline{%s}"}
    header, *body = _cells(rankings, text, marks, r" $\pm$ ")
    notes = [legend(rankings, "Bold", "underlining")]
    notes += [f"Warning: {warning}" for warning in warnings_of(rankings)]
    lines = [
        *(f"% {one_line(note).plain}" for note in notes),
        r"\begin{tabular}{rl" + "r" * (len(header) - 2) + "}",
        r"\hline",
        " & ".join(header) + r" \\",
        r"\hline",
        *(" & ".join(cells) + r" \\" for cells in body),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def ranking_csv(rankings: Sequence[Ranking]) -> str:
    """Write rankings as one CSV table of unrounded scores.

    After the scores come each metric's `p` and `verdict`, and with seeds their number and each
    score's deviation. Last come `coverage` and `basis`, if the evaluator gives them. It is printed,
    so control codes in names become pictures.
    """
    ranks, columns = rows_of(rankings), columns_of(rankings)
    cells: list[tuple[str, Sequence[object]]] = [
        ("Rank", list(ranks.values())),
        ("System", [plain(label).plain for label in ranks]),
        *((column.heading, [column.scores(label)[0] for label in ranks]) for column in columns),
    ]
    for column in columns[: len(rankings)]:
        prefix, rows = (
            f"{column.ranking.metric} " * (len(rankings) > 1),
            list(map(column.standing, ranks)),
        )
        cells += [(f"{prefix}p", [row and row.p for row in rows])]
        cells += [(f"{prefix}verdict", [row and row.verdict for row in rows])]
    seeds = {row.label: row.seeds for one in rankings for row in one.standings}
    if max(seeds.values()) > 1:
        cells += [("seeds", [seeds[label] for label in ranks])]
        for column in columns:
            is_main = len(rankings) == 1 and column.group == ALL
            deviations = [column.scores(label)[1] for label in ranks]
            cells += [("sd" if is_main else f"{column.heading} sd", deviations)]
    if coverage := coverage_of(rankings):
        cells += [("coverage", [plain(coverage[label]).plain for label in ranks])]
    if basis := basis_of(rankings):
        cells += [("basis", [plain(basis).plain] * len(ranks))]
    headings, values = zip(*cells, strict=True)
    return safe_csv([plain(name).plain for name in headings], zip(*values, strict=True))


def _cells(
    rankings: Sequence[Ranking],
    text: Callable[[str], str],
    marks: Mapping[str, str],
    plus_minus: str,
) -> list[list[str]]:
    """The header and the rows. `text` escapes a name, and `marks` has a format for each mark."""
    columns = columns_of(rankings)
    rows = [["Rank", "System", *(text(column.heading) for column in columns)]]
    for label, rank in rows_of(rankings).items():
        figures = (column.figure(label) for column in columns)
        cells = (one.written(marks.get(one.mark, "%s"), plus_minus) for one in figures)
        rows.append([str(rank or ""), text(label), *cells])
    if coverage := coverage_of(rankings):
        for row, cell in zip(
            rows, ["Coverage", *map(coverage.get, rows_of(rankings))], strict=True
        ):
            row.insert(2, text(cell or ""))
    return rows


def safe_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Write CSV in which no text is taken for a formula by a spreadsheet."""

    def cells(row: Sequence[object]) -> list[object]:
        return [escape_formula(c) if isinstance(c, str) else c for c in row]

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(cells(header))
    writer.writerows(map(cells, rows))
    return text.getvalue()
