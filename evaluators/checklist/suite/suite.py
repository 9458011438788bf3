"""A suite as its author writes it, in Python or in hjson."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from runtally.evaluators.checklist.generation.languages import base_language
from runtally.evaluators.checklist.generation.lexicons import suite_lexicons
from runtally.evaluators.checklist.generation.masks import default_model
from runtally.evaluators.checklist.generation.resources import Resources
from runtally.evaluators.checklist.keys import KeyReader, faults_in_test, read_labels
from runtally.evaluators.checklist.shapes import QA, TASKS, LoadedSuite, Test, TestCase
from runtally.evaluators.checklist.suite.definitions import id_of, read_test
from runtally.evaluators.checklist.suite.frozen import case_json, freeze
from runtally.plugin import InputError, faults_at, raise_together, suggest
from runtally.plugin.files.hjson_file import HjsonFile, load_hjson
from runtally.plugin.options import Option, read_options

MOST_TESTS = 10_000

_MOST_FAULTS = 100
_HEADER_KEYS = (
    *("name", "task", "labels", "multi_label", "lexicons", "seed", "language"),
    *("mask_model", "wordnet"),
)


class Suite:
    """A suite built in Python. It takes the keys that an hjson suite has, and functions too.

    Its files are relative to the suite's own .py file, or else to the working directory.
    """

    def __init__(self, name: str, **header: Any) -> None:
        self.header = {"name": name, **header}
        self.definitions: list[dict[str, Any]] = []

    def add(self, id: str, **definition: Any) -> Self:
        """Add a test with the keys that it would have in hjson, and return the suite."""
        self.definitions.append({"id": id, **definition})
        return self

    def cases(self, id: str) -> Iterator[dict[str, Any]]:
        """Make one test's cases, each as a line of `cases.jsonl` has it.

        Raises:
            InputError: The suite is faulty, or has no test with this id.
        """
        tests = {test.id: test for test in self.build(Path.cwd()).tests}
        if id not in tests:
            raise InputError(f"the suite has no test '{id}'", hint=suggest(id, tests))
        return (case_json(id, case) for case in tests[id].cases())

    def freeze(self, out: str | os.PathLike[str], *, force: bool = False) -> dict[str, Any]:
        """Write the suite to the folder `out`, as `runtally checklist freeze` does.

        Returns:
            The folder (`out`), its `files`, and the numbers of `tests`, `cases` and `examples`.

        Raises:
            InputError: The suite is faulty, or a file is in the way and `force` is not set.
        """
        return freeze(self.build(Path.cwd()), Path(out).absolute(), force=force)

    def build(self, folder: Path, overrides: Mapping[str, Any] | None = None) -> LoadedSuite:
        """Check the suite for a run, with `overrides` for its header. This is not public API."""
        return _build(self.header | dict(overrides or {}), self.definitions, folder, lambda _: None)


def read_suite_file(path: Path, overrides: Mapping[str, Any]) -> LoadedSuite:
    """Read an hjson suite. `overrides` replace keys of its header, such as `seed`.

    Raises:
        InputError: With the faults of all its tests together.
    """
    file = load_hjson(path)
    raise_together(file.unknown_keys((*_HEADER_KEYS, "tests")))
    header = {"name": path.stem, **file.data, **overrides}
    tests = header.pop("tests", None)
    if isinstance(tests, Mapping):
        tests = [{"id": name, **file.table("tests", name)} for name in tests]
    if not isinstance(tests, list):
        hint = "Write tests: [ { id: ..., ... } ]."
        raise InputError("a suite needs its 'tests'", where=file.where("tests"), hint=hint)
    suite = _build(header, tests, path.parent, lambda name: _TestLocation(file, name))
    suite.inputs.insert(0, file.input)
    return suite


def _build(
    header: Mapping[str, Any],
    definitions: Sequence[Any],
    folder: Path,
    where: Callable[[str | None], object],
) -> LoadedSuite:
    """Check a header and its tests. `where` locates a test by its id, or the suite for None."""
    with faults_at(where(None)):
        keys = KeyReader(header, "the suite", _HEADER_KEYS)
        task, language = (
            keys.text("task", "text", TASKS),
            base_language(keys.text("language", "en")),
        )
        suite = LoadedSuite(keys.text("name"), task, read_labels(keys, task))
        suite.multi_label = task != QA and keys.flag("multi_label")
        seed = Option("seed", "", "integer", default=0)
        suite.seed = read_options([seed], {"seed": keys.raw("seed")})["seed"]
        resources = Resources(
            suite,
            folder,
            suite.seed,
            suite_lexicons(keys.raw("lexicons"), language, folder, suite.inputs),
            keys.text("mask_model", default_model(language)),
            keys.text("wordnet", "") or None,
            language,
        )
        if len(definitions) > MOST_TESTS:
            hint = f"The limit is {MOST_TESTS:,}. One test may have many cases, in 'data'."
            raise InputError(f"the suite has {len(definitions):,} tests", hint=hint)
        names = [id_of(definition) for definition in definitions]
    faults = []
    for number, (name, definition) in enumerate(zip(names, definitions, strict=True)):
        try:
            with faults_in_test(name, place := where(name)):
                if name in names[:number]:
                    raise InputError("the id is taken", hint="Give each test its own.")
                if test := read_test(definition, resources):
                    suite.tests.append(_with_fault_location(test, place))
        except InputError as fault:
            faults.append(fault)
            if len(faults) == _MOST_FAULTS:
                break
    raise_together(faults)
    return suite


def _with_fault_location(test: Test, where: object) -> Test:
    """Make the faults that arise while a test's cases are made say where the test is written."""

    def cases() -> Iterator[TestCase]:
        with faults_in_test(test.id, where):
            yield from test.cases()

    return replace(test, cases=cases)


@dataclass(frozen=True)
class _TestLocation:
    """A test's line. Finding it means searching the file, so that waits until there is a fault."""

    file: HjsonFile
    name: str | None

    def __str__(self) -> str:
        file, name = self.file, self.name
        if name is None:
            return str(file.path)
        found = re.search(rf"""\bid["']?\s*:\s*["']?{re.escape(name)}(?![\w-])""", file.text)
        if not found:
            return file.where("tests", name)
        return f"{file.path}:{file.text.count(chr(10), 0, found.start()) + 1}"
