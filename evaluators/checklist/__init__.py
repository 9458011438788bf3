"""The `checklist` evaluator: behavioural tests of NLP models, by the method of CheckList.

A suite has tests, a test has cases, and a case has one or more examples, each of which gets a
prediction from each system. `planning` takes a run through the folders in this order:

- `suite/` reads and checks the suite, and `generation/` makes its cases;
- `predicting/` gets predictions from `models/` or files, and `labels/` reads their answers;
- `judging/` gives each case a verdict, and `scoring/` makes results of the verdicts.

`view`, `items` and `breakdowns` read stored results back. `shapes` has the records that pass
between the stages. For users' programs, `Suite` builds a suite in Python, and its rules are given
`Seen`s.
"""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from runtally.evaluators.checklist.breakdowns import BREAKDOWNS
from runtally.evaluators.checklist.options import (
    BUNDLED_SUITES,
    FREEZE_OPTIONS,
    NEW_OPTIONS,
    RUN_OPTIONS,
    SUGGEST_OPTIONS,
)
from runtally.plugin import (
    CasePairing,
    CaseView,
    Context,
    DemoStory,
    Evaluator,
    ItemChunk,
    ItemTable,
    Options,
    Plan,
    Run,
    RunView,
    Suggestion,
    Tool,
    lazy_function,
)

if TYPE_CHECKING:
    from rich.console import RenderableType

    from runtally.evaluators.checklist.judging.verdicts import Seen
    from runtally.evaluators.checklist.suite.suite import Suite

__all__ = ["EVALUATOR", "Seen", "Suite"]


class Checklist(Evaluator):
    """The evaluator. Each method imports what it needs, so that `runtally --help` stays quick."""

    summary = "Test NLP models' behaviour: MFT, INV and DIR."
    options = RUN_OPTIONS
    tools = (
        Tool(
            "new",
            "Write a starter suite for a labelled file: accuracy, and invariances.",
            lazy_function(f"{__name__}.suite.starter:write_starter"),
            NEW_OPTIONS,
        ),
        Tool(
            "freeze",
            "Write a suite's cases out, and its examples for scoring elsewhere.",
            lazy_function(f"{__name__}.tools:freeze"),
            FREEZE_OPTIONS,
        ),
        Tool(
            "suggest",
            "List words that fit a gap, from a masked language model and WordNet.",
            lazy_function(f"{__name__}.tools:suggest"),
            SUGGEST_OPTIONS,
        ),
    )
    items = ItemTable(
        "examples",
        {
            "number": "integer",
            "text": "text",
            "second_text": "text",
            "label": "text",
            "prediction": "text",
            "confidence": "number",
            "score": "number",
            "is_original": "boolean",
            "failed": "boolean",
            "edits": "texts",
            "label_set": "texts",
            "predicted_set": "texts",
            "is_multi_label": "boolean",
            "reply": "text",
            "prompt_tokens": "integer",
            "reply_tokens": "integer",
        },
        identity=["number"],
        outcome=["prediction", "failed"],
        shown=["text"],
        breakdowns=BREAKDOWNS,
        also_by_tags=True,
    )
    # A key is the test, and then a hash of the inputs.
    pairing = CasePairing("key[length(grp) + 2:]")
    uses_cluster = True
    demos = (
        {"label": "demo-checklist", "suite": "sentiment", "model": ["vader", "textblob"]},
        # One system that changes between runs, so that diff and trend have something to show.
        *(
            {"label": f"demo-week-{week}", "suite": "sentiment", "model": f"ours={model}"}
            for week, model in enumerate(("vader", "textblob", "vader"), 1)
        ),
    )
    demo_story = DemoStory(
        "Two real sentiment models, VADER and TextBlob, take a suite of behavioural tests.", "group"
    )

    def plan(self, options: Options, context: Context) -> Plan:
        """Read the suite, make its cases, and plan a task for each system."""
        from runtally.evaluators.checklist.planning import plan_run

        return plan_run(options, context)

    def holds_together(self, run: Run, tag: str, group: str) -> bool:
        """The cases of one template belong together, and so do those with one filling of a tag.

        A test's capability and type are its design. The rows of a data file were drawn one by
        one, whatever other columns they have.
        """
        labelled = [name for metric in run.layout.metrics for name in metric.groups or ()]
        from_data = group in labelled or (
            group in run.layout.groups and run.layout.groups[group].from_data
        )
        return tag not in ("capability", "type") and not from_data

    def render(self, view: CaseView) -> "RenderableType":
        """Show a case's examples with each system's predictions."""
        from runtally.evaluators.checklist.view import render_case

        return render_case(view)

    def read_items(self, view: RunView) -> Iterable[ItemChunk]:
        """Rebuild each system's examples from the stored results."""
        from runtally.evaluators.checklist.items import read_examples

        return read_examples(view)

    def suggest(self, option: str, options: Options, context: Context) -> Sequence[Suggestion]:
        """List the suites, the models or the suite's tests for the form's picker."""
        if option == "suite":
            return [Suggestion(name, "bundled") for name in BUNDLED_SUITES]
        if option == "model":
            return [
                *(Suggestion(name, "sentiment, built in") for name in ("vader", "textblob")),
                *(
                    Suggestion(
                        name, str(entry.values.get("description", entry.values.get("model")))
                    )
                    for name, entry in context.config.section("models").items()
                    if entry.enabled
                ),
            ]
        from runtally.evaluators.checklist.suite.loading import load_suite

        tests = load_suite(options, context)[0].tests if options.get("suite") else []
        return [Suggestion(t.id, f"{t.capability} {t.type}: {t.name}") for t in tests]


EVALUATOR = Checklist()


def __getattr__(name: str) -> Any:
    """Import `Suite` and `Seen` when they are first used, so that help and forms stay quick."""
    # Imported late, so that help and forms stay quick.
    modules = {"Suite": "suite.suite", "Seen": "judging.verdicts"}
    if name not in modules:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{modules[name]}"), name)
