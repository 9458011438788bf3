"""What analysis adds to a single run: its rates with their intervals, and its broken limits."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from runtally.analysis.gates import group_breaches
from runtally.analysis.statistics.rates import wilson_rate
from runtally.records.metrics import Rate, Score
from runtally.records.runs import Rates, Run


def with_analysis(store_path: Path, run: Run) -> Run:
    """Let a run from the store answer for its `rates` and `gate_failures`, when it is asked."""
    return replace(run, analysis=_Analysis(store_path))


@dataclass(frozen=True)
class _Analysis:
    store_path: Path

    def breaches(self, run: Run) -> dict[tuple[str, str], str]:
        return group_breaches(run)

    def rates(self, run: Run) -> Rates:
        metric, places = run.layout.main_metric, run.layout.groups
        scores = [s for s in run.metrics if s.name == metric.name and s.group in places]
        cells = defaultdict(list)
        for score in scores:
            cells[score.system, places[score.group].row, places[score.group].column].append(score)

        def pooled(members: list[Score]) -> Rate:
            terms = (*metric.numerator, *metric.denominator)
            return wilson_rate(*(sum(s.counts[name] or 0 for s in members) for name in terms))

        return Rates(
            by_group={(score.system, score.group): pooled([score]) for score in scores},
            by_cell={cell: pooled(members) for cell, members in cells.items()},
        )
