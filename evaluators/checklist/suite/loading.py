"""What SUITE may be: a bundled name, hjson, Python, a frozen folder, or a labelled data file."""

import re
from collections.abc import Sequence
from pathlib import Path

from runtally.evaluators.checklist.options import BUNDLED, BUNDLED_SUITES
from runtally.evaluators.checklist.shapes import LoadedSuite, Test
from runtally.evaluators.checklist.suite.data_file import given_labels, is_data_file, read_data_file
from runtally.evaluators.checklist.suite.frozen import (
    CASES,
    TESTS,
    check_example_files,
    read_frozen,
)
from runtally.evaluators.checklist.suite.suite import Suite, read_suite_file
from runtally.evaluators.checklist.user_code import load_object
from runtally.plugin import Context, Input, InputError, Options, suggest

_DATA_OPTIONS = ("columns", "label_column", "encoding", "split_by")


def load_suite(options: Options, context: Context) -> tuple[LoadedSuite, Path]:
    """Read the suite that the options name, in whichever form it is.

    Returns:
        The suite, and the folder in which its functions are looked for.

    Raises:
        InputError: It is missing or faulty, or an option does not apply to its form.
    """
    spec = options["suite"]
    path = context.path(spec)
    overrides = {
        key: options[key] for key in ("seed", "mask_model") if options.get(key) is not None
    }
    if options.get("wordnet"):
        overrides["wordnet"] = str(context.path(options["wordnet"]))
    if spec in BUNDLED_SUITES and not (path.is_file() or (path / TESTS).exists()):
        path = BUNDLED / f"{spec}.hjson"
    if python := re.fullmatch(r"(.+\.py)(?::([\w.]+))?", spec):
        _refuse(options, "labels", *_DATA_OPTIONS)
        inputs: list[Input] = []
        written = load_object(f"{python[1]}:{python[2] or 'suite'}", context.folder, inputs)
        if not isinstance(written, Suite):
            raise InputError(f"'{python[2] or 'suite'}' is not a Suite", where=python[1])
        folder = context.path(python[1]).parent
        suite = written.build(folder, overrides)
        suite.inputs += inputs
        return suite, folder
    if not path.exists():
        hint = f"The bundled suites are {', '.join(BUNDLED_SUITES)}."
        raise InputError("there is no such suite", where=path, hint=hint)
    if path.is_dir() or path.name in (TESTS, CASES):
        _refuse(options, *_DATA_OPTIONS)
        folder = path if path.is_dir() else path.parent
        suite = read_frozen(folder, given_labels(options))
        if options.get("predictions"):
            check_example_files(suite, folder)
        return suite, folder
    if is_data_file(path):
        return read_data_file(path, options)[1], path.parent
    _refuse(options, "labels", *_DATA_OPTIONS)
    return read_suite_file(path, overrides), path.parent


def select_tests(tests: Sequence[Test], words: Sequence[str]) -> list[Test]:
    """Return the tests that any of the words names by id, capability or type; or all, if none.

    Raises:
        InputError: A word names no test, or there are no tests.
    """
    names = {
        test.id: {n.casefold() for n in (test.id, test.capability, test.type)} for test in tests
    }
    for word in words:
        if not any(word.casefold() in known for known in names.values()):
            hint = suggest(word, {name for test in tests for name in (test.id, test.capability)})
            raise InputError(f"no test has the id, capability or type '{word}'", hint=hint)
    wanted = {word.casefold() for word in words}
    if not tests:
        raise InputError("the suite has no test that is switched on")
    return [test for test in tests if not words or wanted & names[test.id]]


def _refuse(options: Options, *names: str) -> None:
    for name in names:
        if options.get(name):
            flag = name.replace("_", "-")
            raise InputError(f"--{flag} does not apply to this suite, which names its own")
