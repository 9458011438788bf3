"""The `nal` evaluator: tests of Non-Axiomatic Logic, run on NARS reasoners.

A system is a reasoner, and a case is a `.nal` test. `planning` takes a run through the folders:

- `suite/` finds the tests and parses their scripts, whose sentences `narsese/` parses;
- `reasoners/` finds each reasoner, starts it, and speaks to it in its dialect;
- `running/` plays each script on a reasoner, and judges what it prints.

`view`, `items` and `comparison` read stored results back, and `exchange/` imports and exports
BabelNAR's result files. `tools` is `runtally nal reasoners`.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from runtally.plugin import (
    CaseView,
    Context,
    DemoStory,
    Evaluator,
    Export,
    ItemChunk,
    ItemTable,
    Option,
    Options,
    Plan,
    Run,
    RunView,
    Suggestion,
    Tool,
    lazy_function,
)
from runtally.plugin.files.hjson_file import MOST_BYTES
from runtally.plugin.files.text import read_bytes

if TYPE_CHECKING:
    from rich.console import RenderableType

_DEMO = Path(__file__).parent / "demo"


def _is_suite(word: str) -> bool:
    """Tell whether a word on the command line names tests, and not another reasoner."""
    if word == "bundled":
        return True
    path = Path(word)
    if path.suffix in (".hjson", ".json") and path.is_file():
        return b"cmdArgs" not in read_bytes(path, MOST_BYTES)
    if word.partition("=")[2].startswith("cmd:") or (path / "pynars" / "Console.py").is_file():
        return False
    return path.suffix == ".nal" or ("/" in word and path.is_dir()) or any(path.glob("**/*.nal"))


class Nal(Evaluator):
    """The evaluator. Each method imports what it needs, so that `runtally --help` stays quick."""

    summary = "Run NAL tests on NARS reasoners."
    options = (
        Option(
            "suite",
            ".nal files, their folders, BabelNAR test .hjson files, or bundled (the default).",
            many=True,
            positional=True,
            claims=_is_suite,
        ),
        Option(
            "reasoner",
            "A name from runtally.hjson or NAME@REV, ona, a jar, a BabelNAR launch .hjson, PyNARS's"
            " folder, or cmd:COMMAND. NAME=VALUE renames it. Default: all configured, else ona.",
            many=True,
            pickable=True,
            metavar="NAME|FILE|cmd:COMMAND",
            section="reasoners",
        ),
        Option(
            "only",
            "Only these tests: an id (2.1), a level (NAL-2), a pattern (2.1*) or part of a name.",
            many=True,
            pickable=True,
            metavar="QUERY",
        ),
        Option("skip", "Leave out these tests.", many=True, pickable=True, metavar="QUERY"),
        Option(
            "vary",
            "Also run each test that has a ' truth: line with N draws of its premises' values.",
            "integer",
            positive=True,
            metavar="N",
        ),
        Option("exact_steps", "Find exact first cycles however long the test is.", "flag"),
        Option(
            "repeat",
            "Play each test N times, for median times and to find unstable tests.",
            "integer",
            default=1,
            positive=True,
            metavar="N",
        ),
        Option("fresh", "Start a new process for every test, never resetting one.", "flag"),
        Option(
            "timeout",
            "Seconds that a reasoner may take for one test.",
            "number",
            default=120.0,
            positive=True,
            metavar="SECONDS",
        ),
        Option("keep_going", "Record a missing suite path as an error, and run the rest.", "flag"),
    )
    tools = (
        Tool(
            "reasoners",
            "List the reasoners that were found, and check that each answers.",
            lazy_function(f"{__name__}.tools:list_reasoners"),
            [Option("reasoner", "Check these instead.", many=True, positional=True)],
        ),
    )
    items = ItemTable(
        "conclusions",
        {
            "number": "integer",
            "kind": "text",
            "term": "text",
            "punctuation": "text",
            "tense": "text",
            "nth": "integer",
            "frequency": "number",
            "confidence": "number",
            "dt": "number",
            "cycle": "integer",
            "cycle_is_exact": "boolean",
            "times": "integer",
            "met": "boolean",
            "met_lines": "integers",
            "log_is_cut": "boolean",
        },
        compare=lazy_function(f"{__name__}.comparison:compare_conclusions"),
    )
    uses_cluster = True
    demos = ({"label": "demo-nal", "suite": ["bundled", _DEMO], "only": ["NAL-1", "NAL-8"]},)
    demo_story = DemoStory(
        "The reasoner ONA takes tests of inference and of acting, under two settings: ona is the"
        " default, and cautious acts only when it is surer (*decisionthreshold=0.7).",
        "cases",
        _DEMO / "runtally.hjson",
    )
    exports = (
        Export("babelnar", lazy_function(f"{__name__}.exchange.old_results:export_results")),
    )

    def plan(self, options: Options, context: Context) -> Plan:
        """Load the tests, check the reasoners, and plan a task for each batch of tests."""
        from runtally.evaluators.nal.planning import plan_run

        return plan_run(options, context)

    def plan_import(self, data: bytes, path: Path) -> Plan | None:
        """Plan a run that records a BabelNAR result file, or return None for any other file."""
        from runtally.evaluators.nal.exchange.old_results import plan_import

        return plan_import(data, path)

    def render(self, view: CaseView) -> "RenderableType":
        """Show what each reasoner made of a test's expectations, and the test's script."""
        from runtally.evaluators.nal.view import render_test

        return render_test(view)

    def holds_together(self, run: Run, tag: str, group: str) -> bool:
        """A test and its variants belong together."""
        return tag == "test"

    def read_items(self, view: RunView) -> Iterable[ItemChunk]:
        """Rebuild each reasoner's conclusions from its stored output."""
        from runtally.evaluators.nal.items import read_conclusions

        return read_conclusions(view)

    def suggest(self, option: str, options: Options, context: Context) -> Sequence[Suggestion]:
        """List the reasoners, or the suite's levels and tests, for the form's picker."""
        from runtally.evaluators.nal.reasoners.discovery import configured_reasoners
        from runtally.evaluators.nal.reasoners.launching import ONA
        from runtally.evaluators.nal.suite.loading import gather_tests

        if option == "reasoner":
            entries = configured_reasoners(context)
            return [
                Suggestion(name, entry.values.get("description", ""))
                for name, entry in entries.items()
                if entry.enabled
            ] + [Suggestion(ONA, "OpenNARS for Applications")] * (ONA not in entries)
        tests = gather_tests(options["suite"], context, keep_going=False)
        levels = dict.fromkeys(test.group for test in tests)
        return [Suggestion(level, "the whole level") for level in levels] + [
            Suggestion(test.id, test.title) for test in tests
        ]


EVALUATOR = Nal()
