"""A suite's cases, made once and kept in a temporary file from which each model reads them."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import orjson
from xxhash import xxh3_64, xxh3_64_intdigest

from runtally.evaluators.checklist.generation.sampling import SeededRandom
from runtally.evaluators.checklist.judging.expectations import (
    check_case,
    compares_with_original,
    function_name,
    rule_parts,
)
from runtally.evaluators.checklist.keys import faults_in_test
from runtally.evaluators.checklist.shapes import Test, TestCase
from runtally.plugin import InputError
from runtally.plugin.display import counted

_EXAMPLES_PER_PAGE = 32


class KeyedCase(NamedTuple):
    """A case with what identifies it in a run.

    Attributes:
        key: Its test, a hash of its inputs, and which occurrence of those it is.
        fingerprint: A hash of its content and its rule, by which a diff sees that it changed.
        first: The number of its first example in the whole suite, as prediction files count.
    """

    key: str
    fingerprint: str
    first: int
    case: TestCase


@dataclass(frozen=True, slots=True)
class Page:
    """Where some cases of one test are in the spool's file, and how many examples they have."""

    test: Test
    offset: int
    size: int
    examples: int


class Spool:
    """Keeps a run's cases in a temporary file, in pages that several threads may read at once.

    Attributes:
        cases: How many cases it holds.
        examples: How many examples the whole suite has, with those that are not run.
        warnings: About tests that have no cases, or cannot fail.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed with this object.
        weakref.finalize(self, self._file.close)
        self.pages: list[Page] = []
        self.cases = self.examples = 0
        self.warnings: list[str] = []
        self._content = xxh3_64()

    @property
    def hash(self) -> str:
        """A short hash of all its cases, by which runs are known to have had the same ones."""
        return self._content.hexdigest()[:8]

    def skip(self, test: Test) -> None:
        """Count a test that is not run, since a file of predictions has lines for it."""
        self.examples += sum(len(case.inputs) for case in test.cases())

    def add(self, test: Test, most: int | None, seed: int, *, whole: bool) -> None:
        """Make a test's cases, and write them to the file.

        Args:
            most: If given, keep only a sample of this many cases, drawn with `seed`.
            whole: Put them all on one page, for a rule that judges the whole test at once.

        Raises:
            InputError: A case does not suit the test's rule, or the file cannot be written.
        """
        cases: Iterable[KeyedCase] = self._with_keys(test)
        if most:
            every = list(cases)
            cases = sorted(
                SeededRandom(seed, test.id).sample(every, most), key=lambda one: one.first
            )
        page: list[KeyedCase] = []
        examples = total = single = unvaried = 0
        for keyed in cases:
            inputs = keyed.case.inputs
            total += 1
            single += len(inputs) == 1
            unvaried += len(inputs) > 1 and len(set(inputs)) == 1
            examples += len(inputs)
            page.append(keyed)
            self._content.update(f"{keyed.key} {keyed.fingerprint}".encode())
            if examples >= _EXAMPLES_PER_PAGE and not whole:
                self._write(test, page, examples)
                page, examples = [], 0
        self._write(test, page, examples)
        self.cases += total
        self.warnings += _vacuity_warnings(test, total, single, unvaried)

    def read(self, page: Page) -> list[KeyedCase]:
        """Read a page's cases back."""
        rows = pickle.loads(os.pread(self._file.fileno(), page.size, page.offset))
        return [
            KeyedCase(key, fingerprint, first, TestCase(*case))
            for key, fingerprint, first, *case in rows
        ]

    def select(self, positions: Collection[int]) -> "tuple[Spool, TestCase | None]":
        """Copy the cases whose `first` is among `positions` to a spool of their own.

        Returns:
            That spool, and one of the cases that were left out, if there is any.
        """
        chosen, other = Spool(), None
        for page in self.pages if positions else ():
            cases = self.read(page)
            some = [keyed for keyed in cases if keyed.first in positions]
            chosen._write(page.test, some, sum(len(keyed.case.inputs) for keyed in some))
            other = other or next((one.case for one in cases if one.first not in positions), None)
        return chosen, other

    def chunks(self, examples: int) -> Iterator[list[Page]]:
        """Group the pages, in order, into chunks of about that many examples."""
        chunk: list[Page] = []
        size = 0
        for page in self.pages:
            chunk.append(page)
            if (size := size + page.examples) >= examples:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def _with_keys(self, test: Test) -> Iterator[KeyedCase]:
        kinds = {part["kind"] for part in rule_parts(test.rule)}
        expected = orjson.dumps([test.rule, test.aggregate], function_name, orjson.OPT_SORT_KEYS)
        seed = xxh3_64_intdigest(expected)
        seen: dict[int, int] = {}
        with faults_in_test(test.id):
            for case in test.cases():
                check_case(kinds, case)
                try:
                    inputs = xxh3_64_intdigest(orjson.dumps(case.inputs)) >> 16
                    content = xxh3_64_intdigest(orjson.dumps(case[:3]), seed)
                except TypeError as error:
                    raise InputError(f"{case.inputs!r} is not valid Unicode") from error
                occurrence = seen[inputs] = seen.get(inputs, 0) + 1
                key = f"{test.id}:{inputs:012x}:{occurrence}"
                yield KeyedCase(key, f"{content:016x}", self.examples, case)
                self.examples += len(case.inputs)

    def _write(self, test: Test, page: Sequence[KeyedCase], examples: int) -> None:
        if page:
            data = pickle.dumps([(*keyed[:3], *keyed.case) for keyed in page])
            self.pages.append(Page(test, self._file.tell(), len(data), examples))
            try:
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                message = f"the cases cannot be written to a temporary file: {error.strerror}"
                raise InputError(message, hint="Free some space, or set TMPDIR.") from error


def _vacuity_warnings(test: Test, total: int, single: int, unvaried: int) -> list[str]:
    """Warn of a test that has no cases, or cases that no model could fail.

    Of its `total` cases, `single` have one example, and `unvaried` have several that are all equal.
    """
    comparing = compares_with_original(test.rule)
    if not total:
        return [f"{test.id} has no cases: nothing in its data could be varied or filled in"]
    if single == total and (comparing or test.aggregate in ("all_except_first", "variants")):
        return [f"{test.id} cannot fail: its cases have no variant to compare with the original"]
    if comparing and single + unvaried == total:
        return [f"{test.id} cannot fail: its variants all equal their originals"]
    if test.rule.get("tolerance", 0) >= 1 and not test.rule["kind"].startswith("sentiment"):
        return [f"{test.id} cannot fail: no confidence can move by more than its tolerance of 1"]
    if comparing and single + unvaried:
        return [
            f"{test.id} has {counted(single + unvaried, 'case')} of {total} that cannot fail,"
            " with no variant that differs from the original"
        ]
    return []
