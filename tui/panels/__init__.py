"""Evaluators' own screens. Only these may import an evaluator, and they do so when opened."""

from textual.screen import Screen

from runtally.browser import Browser
from runtally.plugin import Review
from runtally.records.errors import InputError
from runtally.records.runs import Run


def has_panel(evaluator: str) -> bool:
    """Tell whether the evaluator of this name has a screen for resolving ties."""
    return evaluator == "rover"


def words_panel(bench: Browser) -> Screen[None]:
    """Make the screen that suggests words for a checklist lexicon, and saves those picked."""
    from runtally.tui.panels.words import WordsScreen

    return WordsScreen(bench)


def open_panel(
    bench: Browser, run: Run, review: Review, *, blind: bool = False, queue: str | None = None
) -> Screen[None]:
    """Make the screen for resolving a run's ties.

    Args:
        bench: The store.
        run: The run whose ties are shown.
        review: What `Browser.review` opened for that run.
        blind: Hide which system gave which reading.
        queue: The queue to begin with, if not the most urgent.

    Raises:
        InputError: If the run's evaluator has no such screen.
    """
    from runtally.evaluators.rover.review.commands import TieReview
    from runtally.tui.panels.ties.screen import TiesScreen

    if not isinstance(review, TieReview):
        raise InputError(f"{run.evaluator} has no panel", hint="Use --list, --json and --apply.")
    return TiesScreen(bench, run, review, blind=blind, queue=queue)
