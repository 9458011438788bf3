"""How good each vote's reference is, and what a reviewer who answers from the gold adds to it.

Usage: python benchmarks/rover_votes.py GOLD SYSTEM...

GOLD has the texts too: a BRAT folder, or CoNLL files. The reviewer takes each queue's first region,
and copies the decision without looking: nowhere, to the identical places, or to the same string.
"""

import argparse
import tempfile
from pathlib import Path

from runtally.browser import Browser
from runtally.evaluators.rover.formats.spans import touching
from runtally.evaluators.rover.review.session import PRIORITY, WORK_QUEUES, ReviewSession

STOPS = (25, 100, 200)
COPIES = {"none": (), "identical": (True,), "same string": (True, False)}


def review(session: ReviewSession, queues: tuple[str, ...], copied: tuple[bool, ...]) -> str:
    """Decide regions from the gold, report the F1 on the way, and take it all back."""
    session.prioritise()
    figures, made, wrong = [], 0, 0
    for number in range(1, STOPS[-1] + 1):
        if queue := next((name for name in queues if session.queues[name]), None):
            entry = session.entry_at(session.queues[queue][0], queue)
            gold = entry.state.document.gold
            spans = touching(gold.spans if gold else (), entry.region.ranges)
            # An entity may reach into the next region, which is then decided too.
            spans = touching(gold.spans if gold else (), entry.state.cover(entry.region, spans))
            copies = [c for c in session.repeats.copies(entry, spans) if c.is_identical in copied]
            first = session.draft_decision(entry, spans, "", settle=False)
            session.record(session.draft_copies(first, copies, ""))
            made += len(copies)
            for copy in copies:
                there = copy.entry.state.document.gold
                wrong += copy.spans != touching(
                    there.spans if there else (), copy.entry.region.ranges
                )
        if number in STOPS:
            figures.append(f"{100 * (session.live_scores.against_gold or 0):6.1f}")
    while session.undo():
        pass
    return f"{' '.join(figures)} {made:7} {wrong:6}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    parser.add_argument("systems", type=Path, nargs="+")
    arguments = parser.parse_args()
    inputs = {"texts": arguments.gold, "gold": arguments.gold, "systems": arguments.systems}
    print(f"{'vote, order, copies':36}     0", *(f"{n:6}" for n in STOPS), " copies  wrong")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Browser(Path(scratch, "runs.db"))
        for vote in ("region", "pooled", "crowd"):
            run = bench.run("rover", **inputs, vote=vote, missing="partial", keep_going=True)
            session = bench.review(run, "gold").session  # type: ignore[attr-defined]
            before = f"{100 * session.live_scores.against_gold:5.1f}"
            orders = [("ties first", WORK_QUEUES, "none")]
            orders += [(PRIORITY, (PRIORITY,), copies) for copies in COPIES]
            for order, queues, copies in orders:
                title = f"{vote}, {order}, {copies}"
                print(f"{title:36} {before}", review(session, queues, COPIES[copies]), flush=True)


if __name__ == "__main__":
    main()
