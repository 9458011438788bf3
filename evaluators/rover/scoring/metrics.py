"""The counts of a line, and the metrics that add them up."""

from collections.abc import Sequence

from runtally.evaluators.rover.scoring.matching import MODES
from runtally.evaluators.rover.voting.vote import VOTE
from runtally.plugin import Metric

OUTCOMES = ("tp", "fp", "fn")
_FORMULAS = {
    "F1": ({"tp": 2}, {"tp": 2, "fp": 1, "fn": 1}),
    "precision": ({"tp": 1}, {"tp": 1, "fp": 1}),
    "recall": ({"tp": 1}, {"tp": 1, "fn": 1}),
}
_MAJOR = ("exact.F1", "exact.precision", "exact.recall", "overlap.F1")
_AGREEMENT = "vote.* is agreement with the vote, not accuracy: it is inflated."
_TIES = "ties are those still open; 'runtally ties' resolves them."


def count_names(has_gold: bool) -> list[str]:
    """Name a result's counts in order: against the gold, against the vote, then the ties."""
    prefixes = ["", "vote."] if has_gold else ["vote."]
    counts = [f"{p}{mode}.{outcome}" for p in prefixes for mode in MODES for outcome in OUTCOMES]
    return [*counts, "ties.open", "ties.total"]


def define_metrics(systems: Sequence[str], has_gold: bool) -> list[Metric]:
    """Define F1, precision and recall in each mode, and `ties`. The main metric is first."""
    metrics = [
        Metric(
            f"{prefix}{mode}.{measure}",
            {outcome: f"{prefix}{mode}.{outcome}" for outcome in OUTCOMES},
            *formula,
            systems=list(systems) if prefix else None,
            minor=f"{mode}.{measure}" not in _MAJOR
            or bool(prefix and has_gold and measure != "F1"),
            about=_AGREEMENT if prefix else "",
        )
        for prefix in (["", "vote."] if has_gold else ["vote."])
        for mode in MODES
        for measure, formula in _FORMULAS.items()
    ]
    ties = Metric(
        "ties",
        {"open": "ties.open", "total": "ties.total"},
        {"open": 1},
        {"total": 1},
        higher_is_better=False,
        systems=[VOTE],
        about=_TIES,
        descriptive=True,
    )
    return [*metrics, ties]
