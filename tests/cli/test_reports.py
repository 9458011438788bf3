"""Printed reports at a real size: systems are ranked rows, and nothing is cut at any width."""

import pytest
from rich.cells import cell_len
from rich.console import Console
from support import cli, scripted_reasoner, spelling_files, write

from runtally.views.cases import results_table
from runtally.views.diffs import diff_report
from runtally.views.ranking import ranking_report
from runtally.views.run_report import run_report

NAMES = [f"команда-{number}-с-длинным-именем" for number in range(24)] + ["北京大学的系统"]
GROUPS = [f"genre-number-{number}" for number in range(6)]


@pytest.fixture
def campaign(bench):
    gold = {f"k{n}": f"{GROUPS[n % 6]} word" for n in range(60)}
    systems = {name: {f"k{n}": "x" for n in range(50 - 2 * s)} for s, name in enumerate(NAMES)}
    return bench.run("spelling", **spelling_files(gold, **systems))


def printed(report, width):
    console = Console(width=width, color_system=None)
    with console.capture() as captured:
        console.print(report, crop=False)
    return captured.get()


def test_many_systems_are_ranked_rows_with_a_bar_and_an_interval(campaign):
    lines = [" ".join(line.split()) for line in cli("show", 1).stdout.splitlines()]
    first = lines.index("# System accuracy 95% interval") + 2
    assert lines[first] == "1 北京大学的系统 96.67% ███████████▋ 88.6 to 99.1"
    assert lines[first + 24] == "25 команда-0-с-длинным-именем 16.67% ██ 9.3 to 28.0"
    assert "96.67%, команда-23-с-длинным-именем 93.33%" in cli("runs").stdout
    assert "and 22 more" in cli("runs").stdout


def test_no_figure_or_name_is_cut_at_any_width(bench, campaign):
    scores = bench.scores(1)
    tables = [
        run_report(campaign, lambda *_: scores),
        ranking_report([bench.table(1)]),
        results_table(list(bench.cases(1, case="k3")), campaign),
        diff_report(bench.diff(f"1:{NAMES[0]}", f"1:{NAMES[-1]}"), 3, full=True),
    ]
    for table in tables:
        words = {word for word in printed(table, 1000).split() if "─" not in word}
        for width in (30, 60, 80):
            narrow = printed(table, width)
            assert words <= set(narrow.split())
            assert (
                width < 60 or max(cell_len(line.rstrip()) for line in narrow.split("\n")) <= width
            )


def test_a_diff_speaks_of_steps_only_if_the_systems_count_them(bench):
    bench.run("spelling", **spelling_files(one={"c": "sew"}, two={"c": "x"}))
    report = printed(diff_report(bench.diff(1), 10, full=False), 120)
    assert "Level 2: score or output" in report
    assert "steps" not in report
    bench.export(1, format="html", out="report.html")
    assert "differ in score or output" in (bench.folder / "report.html").read_text("utf-8")

    reasoners = [scripted_reasoner(f"{n}=OUT: <a --> b>. %1.0;0.9%", name=f"r{n}") for n in (1, 3)]
    write("t.nal", "<a --> c>.\n5\n''outputMustContain('<a --> b>.')\n")
    bench.run("nal", suite="t.nal", reasoner=reasoners)
    assert "Level 2: steps or score" in printed(diff_report(bench.diff(2), 10, full=False), 120)
