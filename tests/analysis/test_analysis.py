"""Gates, trends, tables, SQL and exports, as a user calls them."""

import csv
import json
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest
from support import GOLD, cli, spelling_files, write

from runtally import InputError
from runtally.views.queries import EXAMPLES

WORDS = {f"k{n}": f"g{n % 2} word" for n in range(40)}
NASTY = "=1+1<script>alert(1)</script>|\\input{x}_\x1b[2J"
CRASHY = """
def steady(texts):
    return ["positive"] * len(texts)

def crashing(texts):
    return [{"fine 0": "positive"}[text] for text in texts]
"""


def failing(bench, count, gold=WORDS, **options):
    wrong = {f"k{n}": "x" for n in range(count)}
    return bench.run("spelling", **spelling_files(gold, one=wrong), **options)


def test_a_significant_drop_fails_the_gate_and_a_small_one_does_not(bench):
    for count in (0, 2, 12):
        failing(bench, count)
    assert "Mark one with" in cli("diff", "baseline", 2).stderr
    cli("edit", 3, "--baseline")
    cli("edit", 1, "--baseline", "--label", "good", "--note", "kept")
    assert [(r.id, r.label, r.note) for r in bench.runs() if r.baseline] == [(1, "good", "kept")]
    small = cli("diff", "baseline", 2, "--fail-on-significant-drop")
    assert (small.returncode, "this could be chance (p = 0.500)" in small.stdout) == (0, True)
    large = cli("diff", "baseline", 3, "--fail-on-significant-drop")
    assert (large.returncode, "worse, beyond chance" in large.stdout) == (1, True)
    assert cli("diff", 3, 1, "--fail-on-significant-drop").returncode == 0


@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ("--min=accuracy=0.7", 0),
        ("--min=accuracy=70.1%", 1),
        ("--max=accuracy@g0=0.69", 1),
        ("--min=accuracy=70", 2),
        ("--min=acuracy=0.5", 2),
        ("--min=accuracy@g9=0.5", 2),
    ],
)
def test_limits_set_the_exit_status(bench, limit, status):
    failing(bench, 0)
    failing(bench, 12)
    assert cli("show", 2, limit).returncode == status
    assert cli("diff", 1, 2, limit).returncode == status
    assert cli("run", "spelling", "one.tsv", "--gold", "gold.tsv", limit).returncode == status


def test_a_dead_system_meets_no_limit(bench):
    bench.run("spelling", **spelling_files(one=dict.fromkeys(GOLD, "!error")))
    assert cli("show", 1, "--max", "accuracy=0.5").returncode == 1


def test_a_trend_marks_significant_drops_and_new_signatures(bench):
    for count in (0, 2, 14, 0):
        failing(bench, count)
    failing(bench, 1, case="fold")
    points = json.loads(cli("trend", "accuracy", "--json").stdout)["points"]
    assert [point["value"] for point in points] == [1, 0.95, 0.65, 1, 0.975]
    assert [point["run"] for point in points if point["significant_drop"]] == [3]
    assert [point["run"] for point in points if point["new_signature"]] == [5]
    assert [p.value for p in bench.trend("accuracy", group="g1", last=3).points] == [0.65, 1, 1]
    assert cli("trend", "accuracy").stdout.count("▼") == 3
    assert "Did you mean 'accuracy'" in cli("trend", "acuracy").stderr
    (history,) = bench.history("k0")
    assert (history.flips, history.failing_since) == (3, 5)
    bench.run("spelling", **spelling_files(one={history.case: "x"}))
    assert bench.history(history.case, last=1)[0].failing_since == 5
    assert "failing since run 5, flipped 3 times" in cli("trend", "--case", "k0").stdout


def test_a_trend_corrects_for_the_number_of_its_points(bench):
    for count in (0, 7, 0, 0, 0, 0):
        failing(bench, count)
    fall = bench.trend("accuracy").points[1]
    assert (fall.p, fall.p_adjusted) == pytest.approx((2 / 2**7, 5 * 2 / 2**7))
    assert (fall.significant_drop, bench.diff(1, 2).pairs[0].overall.verdict) == (False, "worse")


def test_a_trend_with_no_defined_value_is_drawn(bench):
    bench.run("spelling", **spelling_files(one={"a": "!absent"}))
    done = cli("trend", "accuracy")
    assert (done.returncode, "n/a" in done.stdout) == (0, True)


def test_a_table_of_fifty_systems_cuts_no_figure(bench):
    gold = {f"k{n}": f"a-long-group-name-{n % 25} word" for n in range(50)}
    systems = {f"s{s}": {f"k{n}": "x" for n in range(s)} for s in range(50)}
    bench.run("spelling", **spelling_files(gold, **systems))
    printed = cli("table", 1).stdout
    assert ("…" in printed, printed.count("100.00*")) == (False, 1 + sum(range(1, 26)))


def test_sql_reads_the_views_and_can_touch_nothing(bench):
    assert cli("sql", "FROM results", "--json").stdout == ""
    bench.run("spelling", **spelling_files(one={}, two={"a": "x"}))
    query = "SELECT system, key, groups, tags[1] AS tag FROM results WHERE status = 'fail'"
    found = json.loads(cli("sql", query, "--json").stdout)
    assert found == {"system": "two", "key": "a", "groups": ["fruit"], "tag": "letters=a"}
    answers = [bench.sql(example) for example in EXAMPLES]
    assert list(answers[1].rows()) == [
        (1, "one", "pass", 5),
        (1, "two", "fail", 1),
        (1, "two", "pass", 4),
    ]
    odd = "SELECT 'nan'::double AS a, sum(2) AS b, DATE '2020-01-02' AS c, any_value(counts) AS d"
    assert json.loads(cli("sql", f"{odd} FROM metrics LIMIT 1", "--json").stdout) == {
        "a": None, "b": 24, "c": "2020-01-02", "d": {"right": 2, "words": 2},
    }  # fmt: skip
    assert "0:01:30" in cli("sql", "SELECT INTERVAL 90 SECONDS").stdout
    before = bench.path.read_bytes()
    for refused in (
        "DELETE FROM runs",
        "COPY runs TO 'runs.db'",
        "SELECT 1; COPY runs TO 'runs.db'",
        "FROM read_text('gold.tsv')",
        "",
    ):
        with pytest.raises(InputError):
            bench.sql(refused)
    assert bench.path.read_bytes() == before


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.names.add(tag)

    def handle_data(self, data):
        self.text += data


def test_every_export_keeps_users_text_as_text(bench):
    gold = GOLD | {NASTY: f"{NASTY} word"}
    bench.run("spelling", label=NASTY, **spelling_files(gold, one={}, two={NASTY: "x"}))

    def exported(form):
        bench.export(1, format=form, out=form)
        return Path(form).read_bytes()

    rows = list(csv.DictReader(exported("csv").decode("utf-8-sig").splitlines()))
    assert (len(rows), rows[-1]["case"], rows[-1]["count.right"]) == (12, f"'{NASTY}", "0")
    exported("parquet")
    assert pq.read_table("parquet").to_pylist()[-1]["case"] == NASTY
    assert json.loads(exported("json"))["runs"][0]["results"][-1]["counts"]["words"] == 1
    suites = ElementTree.fromstring(exported("junit"))
    assert [(s.get("tests"), s.get("failures")) for s in suites] == [("6", "0"), ("6", "1")]
    page = Tags(exported("html").decode())
    assert ("script" in page.names, "svg" in page.names) == (False, True)
    assert "<script>alert(1)</script>" in page.text
    assert rb"\<script\>alert(1)\</script\>\|\\input" in exported("markdown")
    assert rb"\textbackslash{}input\{x\}\_" in exported("latex")


def test_a_model_that_mostly_crashed_passes_no_gate_and_has_no_rank(bench):
    write(
        "data.csv",
        "text,label\n" + "".join(f"fine {n},positive\n" for n in range(30)) + "bad,negative\n",
    )
    write("crashy.py", CRASHY)
    for function in ("steady", "crashing"):
        model = f"m=py:crashy:{function}"
        cli("run", "checklist", "data.csv", "--model", model, "--batch-size", 1)
    assert cli("show", 1, "--max", "fail_rate=5%").returncode == 0
    assert "no answer to 30 of the cases" in cli("show", 2, "--max", "fail_rate=5%").stderr
    gated = cli("diff", 1, 2, "--fail-on-significant-drop")
    assert (gated.returncode, "which fail_rate leaves out" in gated.stderr) == (1, True)
    board = bench.table(1, 2)
    assert [(row.label, row.rank) for row in board.standings] == [("1:m", 1), ("2:m", None)]
    assert [point.unanswered for point in bench.trend("fail_rate").points] == [0, 30]


def test_limits_in_a_diff_hold_for_a_system_with_no_namesake(bench):
    bench.run("spelling", **spelling_files(one={}))
    bench.run("spelling", **spelling_files(one={}, new={"a": "x"}))
    assert "new has accuracy at 80.00%" in cli("diff", 1, 2, "--min", "accuracy=0.9").stderr
    assert "compared with itself" in bench.diff(1, "last~1").warnings[0]


def test_a_drop_is_seen_across_a_run_with_no_value(bench):
    failing(bench, 0)
    bench.run("spelling", **spelling_files(WORDS, one={"k0": "!absent"}))
    failing(bench, 14)
    last = bench.trend("accuracy").points[-1]
    assert (last.previous, last.significant_drop) == (1, True)
