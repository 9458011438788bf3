"""The `rover` evaluator: a vote over systems' BRAT annotations, and each system's scores.

`planning` leads a run through the folders in this order:

1. `corpus` finds the files, and reads them into documents with the parsers in `formats`.
2. `voting` builds the reference from the voters' annotations and people's decisions.
3. `scoring` counts each system's entities against that reference and the gold, line by line.

From a stored run, `review` lets people resolve ties, `reference_files` writes the reference,
`view` shows one line, `items` lists the entities for SQL, and `basis` says what the scores rest on.
`tools` and `convert` record nothing.
This module, `options` and `item_table` only declare things, since `runtally --help` imports them.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from runtally.evaluators.rover.item_table import ENTITIES
from runtally.evaluators.rover.options import RUN_OPTIONS, TOOLS
from runtally.plugin import (
    Basis,
    CaseView,
    Context,
    DemoStory,
    Evaluator,
    Export,
    ItemChunk,
    Metric,
    Options,
    Plan,
    Review,
    Run,
    RunView,
    lazy_function,
)

if TYPE_CHECKING:
    from rich.console import RenderableType

_BUNDLED = Path(__file__).parent / "bundled"


class Rover(Evaluator):
    """Declares the options, tools and items, and imports the code behind each hook when needed."""

    summary = "Vote over BRAT or CoNLL annotations, and score each system."
    options = RUN_OPTIONS
    tools = TOOLS
    exports = (Export("brat", lazy_function(f"{__name__}.reference_files:export_brat")),)
    demos = (
        {
            "label": "demo-rover",
            "texts": _BUNDLED / "textes",
            "systems": [_BUNDLED / name for name in ("lexique", "regles", "neuronal")],
            "gold": _BUNDLED / "reference",
        },
    )
    demo_story = DemoStory(
        "Three invented systems mark entities in French texts. Their vote is the system rover,"
        " and each is scored against a gold standard.",
        "ties",
    )
    items = ENTITIES

    def plan(self, options: Options, context: Context) -> Plan:
        """Read the folders that the options name, and plan the vote and the scoring."""
        from runtally.evaluators.rover.planning import plan_run

        return plan_run(options, context)

    def replan(self, view: RunView, options: Options, context: Context) -> Plan:
        """Plan a run again from its stored files, with the decisions that stand today."""
        from runtally.evaluators.rover.planning import plan_again

        return plan_again(view, options, context)

    def review(self, view: RunView, options: Options, context: Context, by: str) -> Review:
        """Open a run's regions for the person `by` to decide."""
        from runtally.evaluators.rover.review.commands import TieReview

        return TieReview(view, options, context, by)

    def basis(self, run: Run, metric: Metric, context: Context) -> Basis:
        """Say whether scores are accuracy or agreement, with the open ties and the decisions."""
        from runtally.evaluators.rover.basis import describe_basis

        return describe_basis(run, metric, context)

    def conflicting_decisions(self, run: Run, context: Context) -> set[str]:
        """Find the decisions that contradict each other, without taking the vote."""
        from runtally.evaluators.rover.basis import conflicting_decisions

        return conflicting_decisions(run, context)

    def holds_together(self, run: Run, tag: str, group: str) -> bool:
        """The lines of one document belong together."""
        return tag == "document"

    def render(self, view: CaseView) -> "RenderableType":
        """Show one line with everyone's entities."""
        from runtally.evaluators.rover.view import render_line

        return render_line(view)

    def read_items(self, view: RunView) -> Iterable[ItemChunk]:
        """Rebuild each system's entities from the stored results."""
        from runtally.evaluators.rover.items import read_entities

        return read_entities(view)


EVALUATOR = Rover()
