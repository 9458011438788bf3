"""What `prune` is about to delete, and what it has."""

from collections import Counter

from rich.console import Group, RenderableType
from rich.filesize import decimal

from runtally.plugin.display import counted, plain
from runtally.records.pruning import Pruning, Reason
from runtally.views.runs import runs_table

_REASONS: dict[Reason, str] = {
    "running": "still running",
    "baseline": "marked as a baseline",
    "decisions": "with people's decisions",
    "labelled": "with a label",
}


def pruning_plan(planned: Pruning, *, summary_first: bool = False) -> RenderableType:
    """List every run that would go, and say how many are spared and why.

    A terminal shows the end of a long list, but a dialog its start, and so wants `summary_first`.
    """
    lines = []
    if planned.spared:
        reasons = (f"{len(ids)} {_REASONS[reason]}" for reason, ids in planned.spared.items())
        lines.append(f"Old enough, but spared: {', '.join(reasons)}.")
    if len(planned.spared.get("labelled", ())) > 1 and planned.rule.label is None:
        lines.append("To thin out the runs that share a label, as a job's do, add --label NAME.")
    if planned.loses_data:
        lines.append(f"This deletes {_losses(planned)} for good.")
    elif planned.rule.chooses_runs:
        lines.append("No run goes.")
    else:
        lines.append("No run goes, unless you give --older-than or --keep.")
    listing = [runs_table(list(planned.runs))] if planned.runs else []
    summary = list(map(plain, lines))
    return Group(*summary, *listing) if summary_first else Group(*listing, *summary)


def pruning_outcome(done: Pruning) -> str:
    """Say in a sentence what went, and how much space that freed."""
    freed = decimal(done.freed or 0)
    return f"Deleted {_losses(done)}, and freed {freed}." if done.loses_data else f"Freed {freed}."


def _losses(pruning: Pruning) -> str:
    by_evaluator = Counter(run.evaluator for run in pruning.runs)
    losses = [counted(number, f"{name} run") for name, number in sorted(by_evaluator.items())]
    if pruning.answers:
        losses.append(counted(pruning.answers, "cached answer"))
    return ", ".join(losses)
