"""Evaluators' own screens. Only these may import an evaluator, and they do so when opened."""

from textual.screen import Screen

from runtally.browser import Browser
from runtally.plugin import Review
from runtally.records.errors import InputError
from runtally.records.runs import Run


def has_panel(evaluator: str) -> bool:
    return evaluator == "rover"


def words_panel(bench: Browser) -> Screen[None]:
    from runtally.tui.panels.words import WordsScreen

    return WordsScreen(bench)


def open_panel(bench: Browser, run: Run, review: Review, *, blind: bool = False) -> Screen[None]:
    from runtally.evaluators.rover.review.commands import TieReview
    from runtally.tui.panels.ties.screen import TiesScreen

    if not isinstance(review, TieReview):
        raise InputError(f"{run.evaluator} has no panel", hint="Use --list, --json and --apply.")
    return TiesScreen(bench, run, review, blind=blind)
