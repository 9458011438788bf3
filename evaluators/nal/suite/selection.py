"""Choosing tests with `--only` and `--skip`."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from runtally.evaluators.nal.suite.loading import NalTest
from runtally.plugin import InputError, raise_together

_LEVEL = re.compile(r"(?:nal-?)?([0-9]+(?:-[0-9]+)?)")
_NUMBERED = re.compile(r"(?:nal-?)?([0-9]+\.[0-9]+)")
_HINT = "Give an id (2.1), a level (NAL-2), a pattern (2.1*) or part of a name."


def select_tests(
    tests: Sequence[NalTest], only: Sequence[str], skip: Sequence[str]
) -> tuple[list[NalTest], list[str]]:
    """Keep the tests that match a query of `only`, if it has any, and no query of `skip`.

    Returns:
        Those tests in their order, and a warning for each query of `skip` that matches nothing.

    Raises:
        InputError: A query of `only` matches nothing, or no test is left.
    """
    found = {query: _matching(tests, query) for query in (*only, *skip)}
    hint = f"{_HINT} These tests' levels are {', '.join(sorted({test.group for test in tests}))}."
    raise_together([InputError(f"no test matches '{q}'", hint=hint) for q in only if not found[q]])
    wanted = {id for query in only for id in found[query]} if only else {t.id for t in tests}
    wanted -= {id for query in skip for id in found[query]}
    if not wanted:
        raise InputError("every test is skipped", hint="Skip fewer.")
    warnings = [
        f"no test matches '{query}', so it skips none" for query in skip if not found[query]
    ]
    return [test for test in tests if test.id in wanted], warnings


def _matching(tests: Sequence[NalTest], query: str) -> list[str]:
    """Return the ids that a query means. It is tried as an id, a level, then a pattern or words."""
    words = query.strip().casefold()
    if exact := [test.id for test in tests if test.id == query.strip()]:
        return exact
    if alike := [test.id for test in tests if words in (test.id.casefold(), test.group.casefold())]:
        return alike
    if numbered := _NUMBERED.fullmatch(words):
        return [test.id for test in tests if test.path.stem == numbered[1]]
    if level := _LEVEL.fullmatch(words):
        return [test.id for test in tests if test.group == f"NAL-{level[1]}"]
    return [
        test.id
        for test in tests
        if fnmatchcase(test.id.casefold(), words)
        or (words and words in f"{test.id} {test.title}".casefold())
    ]
