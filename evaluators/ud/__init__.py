"""CoNLL-U scores. NumPy and Arrow are imported only when the work begins."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from runtally.evaluators.ud.breakdowns import BREAKDOWNS
from runtally.plugin import (
    CaseView,
    Context,
    Evaluator,
    ItemChunk,
    ItemTable,
    Option,
    Options,
    Plan,
    RunView,
    Tool,
    ToolOutput,
    lazy_function,
)

if TYPE_CHECKING:
    from rich.console import RenderableType

    from runtally.evaluators.ud.api import Conllu, Scores

__all__ = ["EVALUATOR", "score"]

_BUNDLED = Path(__file__).parent / "bundled"
_STRICT = Option("strict", "Refuse a file whose sentences are not all trees.", "flag")
_AGREEMENT = Option("agreement", "AgreementScore's patterns, in hjson.", metavar="FILE")
_GOLD = Option("gold", "The gold CoNLL-U file.", positional=True, required=True)
_OUTPUT = "The system's CoNLL-U file; - reads standard input."

_ANNOTATION = ("lemma", "upos", "xpos", "feats", "ufeats", "deprel", "relation")
_JUDGED = ("lemma", "upos", "xpos", "ufeats", "head", "relation", "las", "mlas")
# docs/ud.md explains the columns.
_WORDS = ItemTable(
    "words",
    {
        "id": "integer",
        **dict.fromkeys(["form", *_ANNOTATION], "text"),
        **dict.fromkeys(["head", "arc_length"], "integer"),
        **dict.fromkeys(["is_content", "aligned"], "boolean"),
        **{f"system_{name}": "text" for name in _ANNOTATION},
        "system_head": "integer",
        **{f"{name}_correct": "boolean" for name in _JUDGED},
        **dict.fromkeys(["extra_forms", "spurious_relations"], "texts"),
    },
    identity=["id"],
    outcome=[f"system_{name}" for name in ("lemma", "upos", "feats", "head", "deprel")],
    breakdowns=BREAKDOWNS,
)


def score(
    gold: "Conllu",
    system: "Conllu",
    *,
    agreement: str | os.PathLike[str] | None = None,
    strict: bool = False,
) -> "Scores":
    """Score a pair without recording it. Each side is a path, or `conllu.TokenList`s."""
    from runtally.evaluators.ud.api import as_source, score_sources

    rules = Path(agreement) if agreement else None
    return score_sources(as_source("gold", gold), as_source("system", system), rules, strict=strict)


def _print_patterns(options: Options, context: Context) -> ToolOutput:
    text = (_BUNDLED / "agreement.hjson").read_text(encoding="utf-8")
    return ToolOutput(text, {"hjson": text})


class Ud(Evaluator):
    summary = "Score CoNLL-U: UD, GramEval 2020, AgreementScore."
    options = (
        Option(
            "gold",
            "A gold CoNLL-U file, or a folder with one for each genre. Repeat it to add more.",
            many=True,
            spreads=False,
            required=True,
            metavar="FILE|DIR",
        ),
        Option(
            "systems",
            "Parser outputs: files, or folders of files named as the gold's. NAME=PATH names one.",
            many=True,
            positional=True,
            required=True,
            metavar="SYSTEM",
        ),
        _AGREEMENT,
        _STRICT,
        Option("keep_going", "Record a bad file as errors, and score the rest.", "flag"),
    )
    tools = (
        Tool(
            "grameval",
            "Print evaluate.py's lines, then MLAS and AgreementScore.",
            lazy_function(f"{__name__}.tools:grameval"),
            [Option("test", _OUTPUT, positional=True, required=True), _GOLD, _AGREEMENT, _STRICT],
        ),
        Tool(
            "eval",
            "Print udeval's tables.",
            lazy_function(f"{__name__}.tools:udeval"),
            [
                _GOLD,
                Option("system", _OUTPUT, positional=True, required=True),
                Option("verbose", "Print every metric.", "flag", short="v"),
                Option("counts", "Print counts instead of percentages.", "flag", short="c"),
                _STRICT,
            ],
        ),
        Tool(
            "patterns",
            "Print AgreementScore's default patterns, to copy and change.",
            _print_patterns,
        ),
    )
    demos = (
        {
            "label": "demo-ud",
            "gold": _BUNDLED / "gold",
            "systems": [_BUNDLED / "careful", _BUNDLED / "hasty"],
        },
    )
    items = _WORDS

    def plan(self, options: Options, context: Context) -> Plan:
        from runtally.evaluators.ud.planning import plan_run

        return plan_run(options, context)

    def render(self, view: CaseView) -> "RenderableType":
        from runtally.evaluators.ud.view import render_sentence

        return render_sentence(view)

    def read_items(self, view: RunView) -> Iterable[ItemChunk]:
        from runtally.evaluators.ud.items import read_words

        return read_words(view, _WORDS)


EVALUATOR = Ud()
