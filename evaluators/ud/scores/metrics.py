"""Defines every metric in terms of the counts that are stored for each sentence."""

from runtally.evaluators.ud.scores.agreement_rules import AgreementRules
from runtally.plugin import Metric

# Each of udeval's metrics, in its order, and the units that it counts.
UD_UNITS = {
    "Tokens": "tokens",
    "Sentences": "sentences",
    **dict.fromkeys(
        ["Words", "UPOS", "XPOS", "UFeats", "AllTags", "Lemmas", "UAS", "LAS"], "words"
    ),
    **dict.fromkeys(["CLAS", "MLAS", "BLEX"], "content"),
    **dict.fromkeys(["ELAS", "EULAS"], "edges"),
}
HEADLINE = "LAS"

# What papers report besides, with the units that each counts.
_VARIANTS = {"UAS.nopunct": "nopunct", "LAS.nopunct": "nopunct", "LAS.subtypes": "words"}
_GRAMEVAL = {"POS": "pos", "Features": "features", "Lemma": "lemma", "UAS": "uas", "LAS": "las"}
_BY_LINE = "GramEval goes line by line: other tokens give n/a, and multiword tokens cost points."
_IN_OVERALL = ("features", "pos", "lemma", "las")


def aligned_count(name: str) -> str | None:
    """Name the count that a UD metric's aligned accuracy divides by. None if it has none."""
    counts = {"words": "Words", "content": "content.aligned"}
    return None if name == "Words" else counts.get(UD_UNITS[name])


def define_metrics(rules: AgreementRules) -> list[Metric]:
    """List a run's metrics: UD's, AgreementScore's for these rules, GramEval's and variants."""
    metrics = []
    for name, unit in UD_UNITS.items():
        metrics.append(_f1(name, unit))
        counts = metrics[-1].counts
        metrics.append(_proportion(f"{name}.precision", name, "system", counts["system"]))
        metrics.append(_proportion(f"{name}.recall", name, "gold", counts["gold"]))
        if aligned := aligned_count(name):
            metrics.append(_proportion(f"{name}.aligned_accuracy", name, "aligned", aligned))
    for name in ("Agreement", *(f"Agreement.{part}" for part in rules.parts)):
        metrics.append(
            _proportion(name, name, "graded", f"{name}:graded", minor=name != "Agreement")
        )
    for name, count in _GRAMEVAL.items():
        metrics.append(_grameval(name, {"correct": count}, "total"))
    metrics.append(_grameval("Alignment", {"correct": "forms"}, "compared"))
    metrics.append(_grameval("Overall", {count: count for count in _IN_OVERALL}, "total"))
    return metrics + [_f1(name, unit, minor=True) for name, unit in _VARIANTS.items()]


def count_names(metrics: list[Metric]) -> list[str]:
    """List the counts that the metrics use, in the order in which results store them."""
    return list(dict.fromkeys(count for metric in metrics for count in metric.counts.values()))


def _f1(name: str, unit: str, *, minor: bool = False) -> Metric:
    """Define the F1 of the count `name` among the gold's and the system's units."""
    counts = {"correct": name, "gold": f"{unit}.gold", "system": f"{unit}.system"}
    return Metric(name, counts, {"correct": 2}, {"gold": 1, "system": 1}, minor=minor)


def _proportion(name: str, correct: str, shown: str, total: str, *, minor: bool = True) -> Metric:
    """Define the metric `correct / total`, whose total is shown under the name `shown`."""
    return Metric(name, {"correct": correct, shown: total}, {"correct": 1}, {shown: 1}, minor=minor)


def _grameval(name: str, right: dict[str, str], total: str) -> Metric:
    """Define a GramEval metric. Its `all` is the mean over genres, whatever their sizes."""
    counts = {shown: f"GramEval.{count}" for shown, count in (right | {"total": total}).items()}
    return Metric(
        f"GramEval.{name}",
        counts,
        dict.fromkeys(right, 1),
        {"total": len(right)},
        overall="mean",
        about=_BY_LINE,
        optional=True,
    )
