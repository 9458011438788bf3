"""Evaluators, found through their entry points and imported only when used."""

import re
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from runtally.plugin import CasePairing, Evaluator
from runtally.records.errors import InputError, suggest
from runtally.records.runs import Run

GROUP = "runtally.evaluators"


@cache
def _installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=GROUP)}


def evaluator_names() -> list[str]:
    """List the installed evaluators in alphabetical order, without importing them."""
    return sorted(_installed())


@cache
def load_evaluator(name: str) -> Evaluator:
    """Import the evaluator with this name.

    Raises:
        InputError: There is none, or its entry point is not an `Evaluator`.
    """
    if name not in _installed():
        raise InputError(f"there is no evaluator '{name}'", hint=suggest(name, _installed()))
    evaluator = _installed()[name].load()
    if not isinstance(evaluator, Evaluator):
        where = _installed()[name].value
        raise InputError("is not an instance of runtally.plugin.Evaluator", where=where)
    return evaluator


def holds_together(run: Run, tag: str, group: str) -> bool:
    """Ask a run's evaluator whether a tag holds cases together. See `Evaluator.holds_together`.

    If it is not installed here, any tag may. That can only widen an interval.
    """
    if run.evaluator not in _installed():
        return True
    return load_evaluator(run.evaluator).holds_together(run, tag, group)


def case_pairing(name: str) -> CasePairing | None:
    """Return an evaluator's `pairing`, or None if it is not installed here."""
    return load_evaluator(name).pairing if name in _installed() else None


def evaluator_version(name: str) -> dict[str, str]:
    """Return `{package: version}` for the package that provides an evaluator."""
    package = _installed()[name].dist
    return {package.name: package.version} if package else {}


def item_views(word: str | None = None) -> dict[str, str]:
    """Map each evaluator that has items to the name of their SQL view, such as `ud_words`.

    With `word`, only the evaluators whose view could have that name are imported.
    """
    views = {}
    for name in evaluator_names():
        prefix = re.sub(r"\W", "_", name.lower()) + "_"
        if (word or prefix).startswith(prefix) and (items := load_evaluator(name).items):
            views[name] = prefix + items.name.lower()
    return views
