"""Several plays of one test, as one result."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from runtally.plugin import Result
from runtally.plugin.display import duration, steps_text


def combine(plays: Sequence[Result]) -> tuple[Result, list[str]]:
    """A test that does not always pass has not passed, so the first play that did not is kept."""
    kept = next((play for play in plays if play.status != "pass"), plays[0])
    if len(plays) == 1 or kept.status == "skip":
        return kept, []
    times = [play.seconds for play in plays if play.seconds is not None]
    outcomes = list(dict.fromkeys(f"{p.status} {steps_text(p.steps)}".strip() for p in plays))
    varies = "verdict" if len({play.status for play in plays}) > 1 else "steps"
    facts = [f"its {varies} varied: {', '.join(outcomes)}"] if len(outcomes) > 1 else []
    warnings = [f"{kept.case.key} is unstable on {kept.system}: {fact}" for fact in facts]
    if times:
        facts.append(f"{duration(min(times))} to {duration(max(times))} over {len(times)} plays")
    repeats = [{"status": p.status, "steps": p.steps, "seconds": p.seconds} for p in plays]
    return replace(
        kept,
        seconds=statistics.median(times) if kept.seconds is not None else None,
        message="; ".join(filter(None, [kept.message, *facts])),
        detail=(kept.detail or {"checks": []})
        | {"repeats": repeats, "varies": varies if warnings else None},
    ), warnings
