"""The `ud` evaluator: scores parsers' CoNLL-U by UD's metrics, GramEval 2020 and AgreementScore.

A run passes through the modules in this order:

1. `pairing` matches each system's files with the gold's. Each gold file is a *genre*, and a group.
   `gold_files` finds them, and `file_names` knows how a UD release names them.
2. `planning` makes a task for each genre, which reads the files (`reading`) and compares them
   (`scores`).
3. `cases` turns each gold sentence into a case, with a result for each system.

The run stores the files' text. From that, `view` shows one sentence, and `items` rebuilds the SQL
view `ud_words`, which `breakdowns` queries. `api` and `tools` score a pair with no store.

This module only declares the evaluator, so that `--help` does not import NumPy or Arrow.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from runtally.evaluators.ud.breakdowns import BREAKDOWNS, MISTAKE
from runtally.plugin import (
    CasePairing,
    CaseView,
    Context,
    DemoStory,
    Evaluator,
    ItemChunk,
    ItemGrading,
    ItemTable,
    Option,
    Options,
    Plan,
    Run,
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
        **dict.fromkeys(["head", "arc_length", "depth"], "integer"),
        **dict.fromkeys(["is_projective", "seen", "is_content", "aligned"], "boolean"),
        **{f"system_{name}": "text" for name in _ANNOTATION},
        "system_head": "integer",
        **{f"{name}_correct": "boolean" for name in _JUDGED},
        **dict.fromkeys(["extra_forms", "spurious_relations"], "texts"),
    },
    identity=["id"],
    outcome=[f"system_{name}" for name in ("lemma", "upos", "feats", "head", "deprel")],
    shown=["form", "head", "deprel"],
    breakdowns=BREAKDOWNS,
    grading=ItemGrading("attachments", "las_correct", MISTAKE),
)


def score(
    gold: "Conllu",
    system: "Conllu",
    *,
    agreement: str | os.PathLike[str] | None = None,
    strict: bool = False,
) -> "Scores":
    """Score one system against the gold, without recording a run.

    Args:
        gold: A CoNLL-U file's path, a `conllu.TokenList`, or several `TokenList`s.
        system: The system's output, in any of the same forms.
        agreement: A file with your own patterns for AgreementScore.
        strict: Refuse a side whose sentences are not all trees.

    Returns:
        Every metric by name, and warnings about untidy input.

    Raises:
        InputError: A side is not readable CoNLL-U, or the two spell different texts.
    """
    from runtally.evaluators.ud.api import as_source, score_sources

    rules = Path(agreement) if agreement else None
    return score_sources(as_source("gold", gold), as_source("system", system), rules, strict=strict)


def _print_patterns(options: Options, context: Context) -> ToolOutput:
    text = (_BUNDLED / "agreement.hjson").read_text(encoding="utf-8")
    return ToolOutput(text, {"hjson": text})


class Ud(Evaluator):
    """Scores CoNLL-U files. A case is a gold sentence, and its items are its words."""

    summary = "Score CoNLL-U: UD, GramEval 2020, AgreementScore."
    options = (
        Option(
            "gold",
            "A gold CoNLL-U file, a folder with one for each genre, or a UD release. Repeatable.",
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
        Option(
            "split",
            "Which split of a UD release is the gold. Default: test.",
            choices=("test", "dev", "train"),
        ),
        Option(
            "train",
            "The training data, to tell seen words from unseen: as for --gold. Repeatable.",
            many=True,
            spreads=False,
            metavar="FILE|DIR",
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
    demo_story = DemoStory(
        "Two invented parsers are scored against a small Russian treebank.", "items"
    )
    items = _WORDS
    # Without spaces, so that other tokens do not matter. Early runs kept only the text's start.
    pairing = CasePairing("left(replace(name, ' ', ''), 100)", keys_shift=True)

    def plan(self, options: Options, context: Context) -> Plan:
        """Pair the files, and make a task for each gold file."""
        from runtally.evaluators.ud.planning import plan_run

        return plan_run(options, context)

    def holds_together(self, run: Run, tag: str, group: str) -> bool:
        """The sentences of one document belong together."""
        return tag == "document"

    def render(self, view: CaseView) -> "RenderableType":
        """Show a sentence's words, its gold tree, and the systems' mistakes."""
        from runtally.evaluators.ud.view import render_sentence

        return render_sentence(view)

    def read_items(self, view: RunView) -> Iterable[ItemChunk]:
        """Rebuild the rows of `ud_words` from the run's stored text."""
        from runtally.evaluators.ud.items import read_words

        return read_words(view, _WORDS)


EVALUATOR = Ud()
