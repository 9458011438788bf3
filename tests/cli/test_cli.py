import json
import re
import subprocess
import sys

import click
import pytest
from support import GOLD, ROOT, cli, spelling_files

from runtally.cli.main import runtally


def test_run_show_and_cases_print_the_promised_json():
    spelling_files(one={"a": "appel"})
    made = json.loads(cli("run", "spelling", "one.tsv", "--gold", "gold.tsv", "--json").stdout)
    assert made == json.loads(cli("show", "last", "--json").stdout)
    assert [made[key] for key in ("run", "evaluator", "status", "warnings")] == [
        *(1, "spelling", "finished", [])
    ]
    score = {"name": "accuracy", "value": 0.8, "counts": {"right": 4, "words": 5}}
    assert {"system": "one", "group": "all", **score} in made["metrics"]
    first = json.loads(cli("cases", 1, "--json").stdout.splitlines()[0])
    promised = {"system": "one", "group": "fruit", "case": "a", "status": "fail"}
    assert (promised | {"steps": None, "seconds": None}).items() <= first.items()
    assert [run["run"] for run in json.loads(cli("runs", "--json").stdout)] == [1]
    assert json.loads(cli("rm", 1, "--json").stdout) == {"removed": [1]}


def test_diff_prints_the_promised_json_and_gates(bench):
    bench.run("spelling", **spelling_files(one={}))
    bench.run("spelling", **spelling_files(one={"a": "!error"}))
    worse = cli("diff", 1, 2, "--json", "--fail-on-regression")
    printed = json.loads(worse.stdout)
    assert worse.returncode == 1
    assert {"fixed": 0, "regressed": 1, "added": 0, "removed": 0}.items() <= printed[
        "summary"
    ].items()
    assert {"name", "group", "delta", "low", "high", "p"} <= printed["metrics"][0].keys()
    assert printed["metrics"][0]["delta"] == -0.5
    better = cli("diff", 2, 1, "--fail-on-regression")
    assert better.returncode == 0
    assert "1 fixed, 0 regressed" in better.stdout


def test_users_text_stays_text_in_every_table(bench):
    nasty = "[bold]:smile:\x1b[2J[/x]"
    gold = GOLD | {nasty: f"{nasty} {nasty}"}
    bench.run("spelling", label=nasty, note=nasty, **spelling_files(gold, one={}, two={nasty: "x"}))
    for command in (
        ["runs"],
        ["show", 1],
        ["cases", 1, "--logs"],
        ["diff", 1],
        ["show", nasty + "x"],
    ):
        done = cli(*command)
        assert "[bold]:smile:␛[2J[/x]" in done.stdout + done.stderr
        assert "\x1b" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run spelin one.tsv --gold gold.tsv", "Did you mean 'spelling'"),
        ("run nal --jobs many", "must be a whole number"),
        ("run nal --reasoner onna", "Did you mean 'ona'"),
        ("run nal --config nowhere.hjson", "cannot be read"),
        ("diff 1 --level 4", "--level"),
        ("", "needs a terminal"),
    ],
)
def test_bad_usage_exits_with_2_and_no_traceback(bench, arguments, message):
    done = cli(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not bench.path.exists()


def test_the_store_may_be_named_before_or_after_the_command(bench):
    bench.run("spelling", **spelling_files(one={}))
    for arguments in (["--db", "other.db", "runs"], ["runs", "--db", "other.db"]):
        assert cli(*arguments, "--json").stdout == "[]\n"


def test_help_loads_no_heavy_library_and_no_evaluator():
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "from runtally.cli.main import main; main(['--help'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    loaded = set(done.stderr.split())
    assert "click" in loaded
    assert not loaded & {"textual", "duckdb", "sqlite_utils", "rich", "runtally.evaluators.nal"}
    assert not loaded & {"numpy", "pyarrow", "plotext", "httpx", "distributed", "torch"}


def commands(command, path):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            if name not in ("spelling", "thermometers"):
                yield from commands(command.get_command(context, name), f"{path} {name}")


def test_every_command_and_option_is_in_the_docs():
    docs = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    found = dict(commands(runtally, "runtally"))
    flags = {o for c in found.values() for p in c.params for o in p.opts if o.startswith("--")}
    assert {"runtally run nal", "runtally nal reasoners"} <= found.keys()
    # As whole words, or `--min` would be found in `--min-size`.
    assert [w for w in (*found, *flags) if not re.search(rf"{w}(?![\w-])", docs)] == []


@pytest.mark.parametrize(
    "words",
    [
        "run spelling one.tsv --gold gold.tsv --gold one.tsv",
        "run spelling one.tsv --gold gold.tsv --label a --label=b",
        "diff 1 --group fruit --group tool",
        "edit 1 --baseline --no-baseline",
        "--db a.db --db b.db runs",
        "--db a.db runs --db b.db",
    ],
)
def test_an_option_that_takes_one_value_is_refused_when_given_twice(bench, words):
    bench.run("spelling", **spelling_files(one={}, two={}))
    done = cli(*words.split())
    assert (done.returncode, "is given more than once" in done.stderr) == (2, True)
    assert len(bench.runs()) == 1


def test_what_is_printed_holds_no_control_codes(bench):
    gold = {"a": "red\x1b[31m\x9b2J word"}
    bench.run("spelling", **spelling_files(gold, one={}))
    assert "red␛[31m" in cli("table", 1, "--format", "csv").stdout
    printed = cli("cases", 1, "--json").stdout
    assert "\x9b" not in printed
    assert json.loads(printed)["group"] == "red\x1b[31m\x9b2J"
