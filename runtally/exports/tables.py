"""Tables as Markdown, LaTeX and CSV, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from runtally.analysis.ranking import Ranking
from runtally.plugin.display import one_line, plain
from runtally.plugin.files.outputs import escape_formula
from runtally.views.ranking import BEST, TIED, figures, headers, legend

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


def markdown(ranking: Ranking) -> str:
    def text(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$!#])", r"\\\1", one_line(words).plain)

    marks = {BEST: "**{}**", TIED: "*{}*", "": "{}"}
    rows = [
        list(map(text, headers(ranking))),
        ["--:", ":--", *["--:"] * (len(ranking.groups) + 1)],
        *(
            [str(row.rank or ""), text(row.label)]
            + [marks[cell.mark].format(cell.text) for cell in figures(ranking, row)]
            for row in ranking.standings
        ),
    ]
    notes = [legend(ranking, "Bold", "italics"), *(f"Warning: {text(w)}" for w in ranking.warnings)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + "".join(f"\n{n}\n" for n in notes)


def latex(ranking: Ranking) -> str:
    """A `tabular` that needs no package."""

    def text(words: str) -> str:
        return one_line(words).plain.translate(_LATEX)

    marks = {BEST: r"\textbf{%s}", TIED: r"\underline{%s}", "": "%s"}
    body = [
        [str(row.rank or ""), text(row.label)]
        + [marks[cell.mark] % cell.text for cell in figures(ranking, row)]
        for row in ranking.standings
    ]
    notes = [legend(ranking, "Bold", "underlining"), *(f"Warning: {w}" for w in ranking.warnings)]
    lines = [
        *(f"% {one_line(note).plain}" for note in notes),
        r"\begin{tabular}{rl" + "r" * (len(ranking.groups) + 1) + "}",
        r"\hline",
        " & ".join(map(text, headers(ranking))) + r" \\",
        r"\hline",
        *(" & ".join(cells) + r" \\" for cells in body),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def ranking_csv(ranking: Ranking) -> str:
    """Fractions, unrounded. It is printed, so control codes in names become pictures."""
    rows = (
        [
            *(row.rank, plain(row.label).plain, row.value),
            *(*map(row.values.get, ranking.groups), row.p, row.verdict),
        ]
        for row in ranking.standings
    )
    return safe_csv([*(plain(name).plain for name in headers(ranking)), "p", "verdict"], rows)


def safe_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cells(row: Sequence[object]) -> list[object]:
        return [escape_formula(c) if isinstance(c, str) else c for c in row]

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(cells(header))
    writer.writerows(map(cells, rows))
    return text.getvalue()
