"""Evaluators, found through their entry points and imported only when used."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from runtally.plugin import Evaluator
from runtally.records.errors import InputError, suggest

GROUP = "runtally.evaluators"


@cache
def _installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=GROUP)}


def evaluator_names() -> list[str]:
    return sorted(_installed())


@cache
def load_evaluator(name: str) -> Evaluator:
    if name not in _installed():
        raise InputError(f"there is no evaluator '{name}'", hint=suggest(name, _installed()))
    evaluator = _installed()[name].load()
    if not isinstance(evaluator, Evaluator):
        where = _installed()[name].value
        raise InputError("is not an instance of runtally.plugin.Evaluator", where=where)
    return evaluator


def evaluator_version(name: str) -> dict[str, str]:
    package = _installed()[name].dist
    return {package.name: package.version} if package else {}
