"""The `rover` evaluator: a vote over systems' BRAT annotations, and each system's scores.

`planning` leads a run through the folders in this order:

1. `corpus` finds the files, and reads them into documents with the parsers in `formats`.
2. `voting` builds the reference from the voters' annotations and people's decisions.
3. `scoring` counts each system's entities against that reference and the gold, line by line.

From a stored run, `review` lets people resolve ties, `reference_files` writes the reference,
`view` shows one line and `items` lists the entities for SQL. `tools` and `convert` record nothing.
This module only declares the evaluator, since `runtally --help` imports it.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from runtally.plugin import (
    BreakdownQuery,
    CaseView,
    Context,
    Evaluator,
    Export,
    ItemChunk,
    ItemTable,
    Option,
    Options,
    Plan,
    Review,
    RunView,
    Tool,
    lazy_function,
)

if TYPE_CHECKING:
    from rich.console import RenderableType

_BUNDLED = Path(__file__).parent / "bundled"
_METHODS = Path(__file__).parent / "voting" / "methods"
_TEXTS = Option(
    "texts", "The folder of .txt files.", positional=True, required=True, metavar="TEXT_DIR"
)
_SYSTEMS = Option(
    "systems",
    "Folders of .ann files (or .a1 and .a2), named as the texts are. NAME=PATH names one.",
    many=True,
    positional=True,
    required=True,
    metavar="SYSTEM_DIR",
)
_GOLD = Option("gold", "A folder of gold .ann files.", metavar="DIR")
_VOTE = Option(
    "vote",
    "Plurality by region or by character, or the Perl scripts' output.",
    choices=tuple(dict.fromkeys(["region", *sorted(p.stem for p in _METHODS.glob("[a-z]*.py"))])),
    default="region",
)
_DIVISOR = Option(
    "divisor",
    "For a legacy vote: a label needs voters / X votes. Default: 2.",
    "number",
    positive=True,
    metavar="X",
)
_TIES = Option(
    "ties",
    "What an open tie gives: its first reading, or nothing.",
    choices=("first", "omit"),
    default="first",
)
_MISSING = Option(
    "missing",
    "What a missing .ann means: no answer, or that nothing was found.",
    choices=("abstain", "empty"),
    default="abstain",
)
_THRESHOLD = Option(
    "threshold",
    "How alike the texts of an approximate match must be.",
    "number",
    default=0.8,
    positive=True,
    metavar="T",
)
_FORCE = Option("force", "Replace files that are there, except inputs.", "flag", writes=True)
_OTHER_TEXTS = Option("texts", "The folder of .txt files, if they lie apart.", metavar="DIR")


_TOOLS = (
    Tool(
        "score",
        "Print BRATEval's table, with no vote.",
        lazy_function(f"{__name__}.tools:score"),
        [
            replace(_GOLD, required=True),
            _SYSTEMS,
            Option(
                "match",
                "How spans must match.",
                choices=("exact", "overlap", "approx"),
                default="exact",
            ),
            Option("ignore_labels", "Match spans whatever their labels.", "flag"),
            _THRESHOLD,
            _OTHER_TEXTS,
            _MISSING,
        ],
    ),
    Tool(
        "agree",
        "Print the agreement between each pair of systems.",
        lazy_function(f"{__name__}.tools:agree"),
        [_TEXTS, _SYSTEMS, _MISSING],
    ),
    Tool(
        "align",
        "Print one text's BIO tags by character, a column for each system.",
        lazy_function(f"{__name__}.tools:align"),
        [
            Option("text", "A .txt file.", positional=True, required=True),
            replace(_SYSTEMS, name="annotations", help="Its .ann files.", metavar="ANN"),
            replace(_VOTE, help="Add a column with this vote.", default=None),
            _DIVISOR,
            _TIES,
        ],
    ),
    Tool(
        "check",
        "List everything that is odd in BRAT files; exit 1 if anything is.",
        lazy_function(f"{__name__}.tools:check"),
        [_TEXTS, _SYSTEMS],
    ),
    Tool(
        "convert",
        "Turn CoNLL columns into BRAT, or BRAT into CoNLL columns.",
        lazy_function(f"{__name__}.convert:convert"),
        [
            Option(
                "source",
                "A CoNLL file or a folder of them; or a BRAT folder.",
                positional=True,
                required=True,
            ),
            Option("out", "A folder, or one .conll file.", required=True, metavar="PATH"),
            Option("to", "Default: what the source is not.", choices=("brat", "conll")),
            replace(_OTHER_TEXTS, help="The texts that the tokens or offsets refer to."),
            Option(
                "scheme",
                "Default: recognised when reading, BIO when writing.",
                choices=("BIO", "IOB1", "BIOES", "IO"),
            ),
            Option(
                "column",
                "The column of tags to read. Default: the last, with any that it is nested in.",
                "integer",
                positive=True,
                metavar="N",
            ),
            Option(
                "nested", "Read every column of entity tags, as layers of one annotation.", "flag"
            ),
            Option(
                "token_column",
                "The column of tokens. Default: the first that is not their numbers.",
                "integer",
                positive=True,
                metavar="N",
            ),
            Option("words", "Write punctuation as tokens of its own.", "flag"),
            _FORCE,
        ],
    ),
)


# Exact F1 with each other system, on the lines that both have a file for, whatever the group.
_AGREEMENT = """
    WITH answered AS (
        SELECT system, position FROM all_results WHERE status <> 'error'
    ), others AS (
        SELECT system AS other, number FROM run_systems
        WHERE system <> getvariable('system') AND 'rover' NOT IN (system, getvariable('system'))
    ), compared AS (
        SELECT other, position FROM others JOIN answered ON system = other
        WHERE position IN (SELECT position FROM answered WHERE system = getvariable('system'))
    ), entities AS (
        SELECT other, position, count(*) AS given_by
        FROM compared JOIN all_items USING (position)
        WHERE system IN (other, getvariable('system'))
            AND in_system AND occurrence = 1 AND NOT is_stray
        GROUP BY other, position, label, line_offsets
    )
    SELECT other AS key, count(*) FILTER (given_by = 2) AS shared,
        2 * shared / sum(given_by) AS F1, list(position) FILTER (given_by = 1) AS positions
    FROM others LEFT JOIN entities USING (other)
    GROUP BY other, number ORDER BY ifnull(F1, 0) DESC, number"""

_ENTITIES = ItemTable(
    "entities",
    {
        "document": "text",
        "label": "text",
        "start_offset": "integer",
        "end_offset": "integer",
        "line_offsets": "text",
        "text": "text",
        "occurrence": "integer",
        "is_stray": "boolean",
        "in_system": "boolean",
        "in_gold": "boolean",
        "in_vote": "boolean",
        "outcome": "text",
        "gold_matches": "texts",
        "vote_matches": "texts",
    },
    identity=("label", "line_offsets", "occurrence"),
    outcome=("in_system", "outcome"),
    breakdowns=[
        BreakdownQuery(
            "agreement",
            "agreement with each other system, and the lines where they differ",
            "System",
            _AGREEMENT,
        )
    ],
)


class Rover(Evaluator):
    """Declares the options, tools and items, and imports the code behind each hook when needed."""

    summary = "Vote over BRAT annotations, and score each system."
    options = (
        _TEXTS,
        _SYSTEMS,
        _GOLD,
        _VOTE,
        _DIVISOR,
        _TIES,
        Option(
            "voters",
            "The systems that vote. Default: all. Everyone is scored.",
            many=True,
            metavar="NAME",
        ),
        _MISSING,
        _THRESHOLD,
        Option("out", "Write the reference here, as BRAT.", metavar="DIR", writes=True),
        _FORCE,
        Option("keep_going", "Treat a system's bad file as missing, and go on.", "flag"),
    )
    tools = _TOOLS
    exports = (Export("brat", lazy_function(f"{__name__}.reference_files:export_brat")),)
    demos = (
        {
            "label": "demo-rover",
            "texts": _BUNDLED / "textes",
            "systems": [_BUNDLED / name for name in ("lexique", "regles", "neuronal")],
            "gold": _BUNDLED / "reference",
        },
    )
    items = _ENTITIES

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

    def render(self, view: CaseView) -> "RenderableType":
        """Show one line with everyone's entities."""
        from runtally.evaluators.rover.view import render_line

        return render_line(view)

    def read_items(self, view: RunView) -> Iterable[ItemChunk]:
        """Rebuild each system's entities from the stored results."""
        from runtally.evaluators.rover.items import read_entities

        return read_entities(view)


EVALUATOR = Rover()
