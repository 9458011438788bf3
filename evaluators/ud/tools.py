"""The commands that replace GramEval's `evaluate.py` and `udeval`, and print as they do."""

from collections import Counter
from typing import Any

import numpy as np

from runtally.evaluators.ud.api import Scores, score_sources
from runtally.evaluators.ud.reading.columns import Array
from runtally.evaluators.ud.reading.sources import STDIN, open_source
from runtally.evaluators.ud.scores.comparison import Stretch
from runtally.evaluators.ud.scores.metrics import UD_UNITS, aligned_count
from runtally.plugin import Context, InputError, Options, ToolOutput

# The tools' output is a format that scripts parse, so it is kept to the letter.
_GRAMEVAL_REPORT = """\
evaluate.py <test_file> <gold_file>
loading files...
{count_notice}
Overall quality: {overall}

Details:
{space}
POS quality: {pos}{space}
Morphological features: {features}{space}
Lemmatization: {lemma}{space}
UAS: {las}

 Alignment score (should be 1.0, otherwise the tokenization is corrupted) {alignment}{space}

{errors}

MLAS: {mlas}
AgreementScore: {agreement}
True UAS (head only): {uas}
True LAS (head and label; the figure labelled UAS above): {las}
"""
_COUNT_NOTICE = (
    "The amount of sentences you are passing does not correspond"
    " with number of sentences in gold set\n"
)
_SUMMARY_LABELS = {
    "LAS": "F1 Score",
    "MLAS": "Score",
    "BLEX": "Score",
    "ELAS": "F1 Score",
    "EULAS": "F1 Score",
}
_COMMONEST = 10


def grameval(options: Options, context: Context) -> ToolOutput:
    """Run `runtally ud grameval`: `evaluate.py`'s report, then MLAS and AgreementScore.

    Raises:
        InputError: A file cannot be read, or the two spell different texts.
    """
    recalls: list[Array] = []
    errors: dict[str, Counter[str | None]] = {
        name: Counter() for name in ("Syntax", "POS", "Morphology", "Lemmas")
    }

    def collect(stretch: Stretch) -> None:
        recalls.append(stretch.by_line.features)
        for counter, values in zip(errors.values(), _wrong_values(stretch), strict=True):
            counter.update(values)

    scores = _score(
        options["gold"], options["test"], options, context, on_stretch=collect, as_grameval=True
    )
    value = {name: scored.value for name, scored in scores.metrics.items()}
    sentences = scores.metrics["Sentences"].counts
    # NumPy's mean of these very values, so that even the last digit is the script's.
    features = float(np.concatenate(recalls).mean())
    pos, lemma, las = (value[f"GramEval.{name}"] or 0.0 for name in ("POS", "Lemma", "LAS"))
    report = _GRAMEVAL_REPORT.format(
        space=" ",
        count_notice=_COUNT_NOTICE * (sentences["gold"] != sentences["system"]),
        overall=float(np.mean([features, pos, lemma, las])),
        pos=pos,
        features=features,
        lemma=lemma,
        las=las,
        alignment=value["GramEval.Alignment"],
        errors={name: counter.most_common(_COMMONEST) for name, counter in errors.items()},
        mlas="undefined" if value["MLAS"] is None else value["MLAS"],
        agreement="undefined" if value["Agreement"] is None else value["Agreement"],
        uas=value["GramEval.UAS"],
    )
    return ToolOutput(report, scores.to_json(), scores.warnings)


def udeval(options: Options, context: Context) -> ToolOutput:
    """Run `runtally ud eval`: udeval's summary, or its table of percentages or counts.

    Raises:
        InputError: A file cannot be read, or the two spell different texts.
    """
    scores = _score(options["gold"], options["system"], options, context)
    if options["counts"]:
        header = "Metric     | Correct   |      Gold | Predicted | Aligned"
        lines = _table(header, {name: _count_cells(scores, name) for name in UD_UNITS})
    elif options["verbose"]:
        header = "Metric     | Precision |    Recall |  F1 Score | AligndAcc"
        lines = _table(header, {name: _score_cells(scores, name) for name in UD_UNITS})
    else:
        lines = [
            f"{name} {words}: {_percent(scores, name)}" for name, words in _SUMMARY_LABELS.items()
        ]
    return ToolOutput("".join(f"{line}\n" for line in lines), scores.to_json(), scores.warnings)


def _score(gold: str, system: str, options: Options, context: Context, **settings: Any) -> Scores:
    if gold == system == STDIN:
        raise InputError("only one input can be '-'")
    rules = context.path(options["agreement"]) if options.get("agreement") else None
    sources = open_source(gold, context), open_source(system, context)
    return score_sources(*sources, rules, strict=options["strict"], **settings)


def _wrong_values(stretch: Stretch) -> list[list[str | None]]:
    """List the system's values that `evaluate.py` counts as errors.

    The lists are: labels under a wrong head, wrong tags, forms with wrong features, wrong lemmas.
    """
    at, vocabularies = stretch.by_line, stretch.judged.lookups.vocabularies
    numbers = stretch.judged.system.treebank.numbers

    def coded(column: str, right: Array) -> list[str | None]:
        names = [None if name == "_" else name for name in getattr(vocabularies, column).values]
        return [
            names[code] for code in numbers[column][at.system_rows[~right[at.present]]].tolist()
        ]

    return [
        coded("deprel", at.uas),
        coded("upos", at.pos),
        at.system_forms.filter(at.features[at.present] != 1).to_pylist(),
        at.system_lemmas.filter(~at.lemma[at.present]).to_pylist(),
    ]


def _table(header: str, rows: dict[str, list[str]]) -> list[str]:
    lines = [f"{name:11}|{' |'.join(cells)}" for name, cells in rows.items()]
    return [header, "+".join(["-" * 11] * 5), *lines]


def _count_cells(scores: Scores, name: str) -> list[str]:
    """Format a metric's row of `udeval -c`: correct, gold, predicted and aligned."""
    counts = list(scores.metrics[name].counts.values())
    aligned = counts[0] if name == "Words" else None
    if aligned_count(name):
        aligned = scores.metrics[f"{name}.aligned_accuracy"].counts["aligned"] or None
    cells = ["n/a" if count is None else count for count in counts]
    return [f"{cell:>10}" for cell in (*cells, "" if aligned is None else aligned)]


def _score_cells(scores: Scores, name: str) -> list[str]:
    """Format a metric's row of `udeval -v`: precision, recall, F1 and aligned accuracy."""
    names = [f"{name}.precision", f"{name}.recall", name, f"{name}.aligned_accuracy"]
    return [f"{_percent(scores, n):>10}" if n in scores.metrics else "" for n in names]


def _percent(scores: Scores, name: str) -> str:
    """Format a score. With nothing to count it is 0, as in udeval; with no heads, `n/a`."""
    scored = scores.metrics[name]
    return "n/a" if scored.counts["correct"] is None else f"{100 * (scored.value or 0):.2f}"
