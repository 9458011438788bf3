"""A suite's cases, made once and kept in a temporary file from which each model reads them."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import orjson
from xxhash import xxh3_64, xxh3_64_intdigest

from runtally.evaluators.checklist.generation.sampling import Draws
from runtally.evaluators.checklist.judging.expectations import (
    check_case,
    compares_with_original,
    function_name,
    parts,
)
from runtally.evaluators.checklist.keys import in_test
from runtally.evaluators.checklist.shapes import Sample, Test
from runtally.plugin import InputError
from runtally.plugin.display import counted

_EXAMPLES_A_PAGE = 32


class Placed(NamedTuple):
    """`first` is the number of its first example in the whole suite, as prediction files count."""

    key: str
    fingerprint: str
    first: int
    case: Sample


@dataclass(frozen=True, slots=True)
class Page:
    test: Test
    offset: int
    size: int
    examples: int


class Spool:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed with this object.
        weakref.finalize(self, self._file.close)
        self.pages: list[Page] = []
        self.cases = self.examples = 0
        self.warnings: list[str] = []
        self._content = xxh3_64()

    @property
    def hash(self) -> str:
        return self._content.hexdigest()[:8]

    def skip(self, test: Test) -> None:
        """Count a test that is not run, since a file of predictions has lines for it."""
        self.examples += sum(len(case.inputs) for case in test.cases())

    def add(self, test: Test, most: int | None, seed: int, *, whole: bool) -> None:
        """With `most`, a seeded sample of its cases. With `whole`, they all share one page."""
        cases: Iterable[Placed] = self._placed(test)
        if most:
            every = list(cases)
            cases = sorted(Draws(seed, test.id).sample(every, most), key=lambda one: one.first)
        page: list[Placed] = []
        examples = total = alone = idle = 0
        for placed in cases:
            inputs = placed.case.inputs
            total += 1
            alone += len(inputs) == 1
            idle += len(inputs) > 1 and len(set(inputs)) == 1
            examples += len(inputs)
            page.append(placed)
            self._content.update(f"{placed.key} {placed.fingerprint}".encode())
            if examples >= _EXAMPLES_A_PAGE and not whole:
                self._write(test, page, examples)
                page, examples = [], 0
        self._write(test, page, examples)
        self.cases += total
        self.warnings += _doubts(test, total, alone, idle)

    def read(self, page: Page) -> list[Placed]:
        rows = pickle.loads(os.pread(self._file.fileno(), page.size, page.offset))
        return [Placed(key, mark, first, Sample(*case)) for key, mark, first, *case in rows]

    def chunks(self, examples: int) -> Iterator[list[Page]]:
        """Pages that together have about that many examples."""
        chunk: list[Page] = []
        size = 0
        for page in self.pages:
            chunk.append(page)
            if (size := size + page.examples) >= examples:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def _placed(self, test: Test) -> Iterator[Placed]:
        kinds = {part["kind"] for part in parts(test.rule)}
        expected = orjson.dumps([test.rule, test.aggregate], function_name, orjson.OPT_SORT_KEYS)
        seed = xxh3_64_intdigest(expected)
        seen: dict[int, int] = {}
        with in_test(test.id):
            for case in test.cases():
                check_case(kinds, case)
                try:
                    inputs = xxh3_64_intdigest(orjson.dumps(case.inputs)) >> 16
                    content = xxh3_64_intdigest(orjson.dumps(case[:3]), seed)
                except TypeError as error:
                    raise InputError(f"{case.inputs!r} is not valid Unicode") from error
                occurrence = seen[inputs] = seen.get(inputs, 0) + 1
                key = f"{test.id}:{inputs:012x}:{occurrence}"
                yield Placed(key, f"{content:016x}", self.examples, case)
                self.examples += len(case.inputs)

    def _write(self, test: Test, page: Sequence[Placed], examples: int) -> None:
        if page:
            data = pickle.dumps([(*placed[:3], *placed.case) for placed in page])
            self.pages.append(Page(test, self._file.tell(), len(data), examples))
            try:
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                message = f"the cases cannot be written to a temporary file: {error.strerror}"
                raise InputError(message, hint="Free some space, or set TMPDIR.") from error


def _doubts(test: Test, total: int, alone: int, idle: int) -> list[str]:
    comparing = compares_with_original(test.rule)
    if not total:
        return [f"{test.id} has no cases: nothing in its data could be varied or filled in"]
    if alone == total and (comparing or test.aggregate in ("all_except_first", "variants")):
        return [f"{test.id} cannot fail: its cases have no variant to compare with the original"]
    if comparing and alone + idle == total:
        return [f"{test.id} cannot fail: its variants all equal their originals"]
    if test.rule.get("tolerance", 0) >= 1 and not test.rule["kind"].startswith("sentiment"):
        return [f"{test.id} cannot fail: no confidence can move by more than its tolerance of 1"]
    if comparing and alone + idle:
        return [
            f"{test.id} has {counted(alone + idle, 'case')} of {total} that cannot fail, with no"
            " variant that differs from the original"
        ]
    return []
