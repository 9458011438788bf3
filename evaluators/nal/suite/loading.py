"""Finding tests in files and folders, and loading each as a `NalTest`."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from runtally.evaluators.nal.suite.babelnar_config import SUFFIXES, load_babelnar, with_known_suffix
from runtally.evaluators.nal.suite.native_script import parse_test
from runtally.evaluators.nal.suite.script import Script, script_title
from runtally.plugin import Context, Input, InputError, digest, raise_together, short_digest
from runtally.plugin.files.names import default_names
from runtally.plugin.files.text import decode, read_bytes

BUNDLED = Path(__file__).parents[1] / "bundled"
NO_LEVEL = "other"
MOST_BYTES = 16 << 20

_LEVEL = re.compile(r"(?:nal-?)?([0-9]+(?:-[0-9]+)?)(?:$|[._ -])", re.IGNORECASE)


@dataclass(frozen=True)
class NalTest:
    """One test, as it was read from its file.

    Attributes:
        path: The file that holds its script.
        id: Its case's key, which is unique in the suite.
        text: The script as written.
        script: The parsed script, or None if it could not be read.
        fault: Why it could not be read.
        tolerance: By how much truth values may differ, from its `.hjson`.
        inputs: The files that were read for it.
        warnings: What is doubtful in them.
        original: In a run with variants, the id of the test that it is, or is a variant of.
    """

    path: Path
    id: str = ""
    text: str = ""
    script: Script | None = None
    fault: str = ""
    tolerance: Decimal = Decimal(0)
    inputs: Sequence[Input] = ()
    warnings: Sequence[str] = ()
    original: str = ""

    @property
    def title(self) -> str:
        """The name that the script's opening comments give it, or empty."""
        return script_title(self.text)

    @property
    def group(self) -> str:
        """Its level, such as `NAL-2`, from the number that begins its file's name."""
        level = _LEVEL.match(self.path.stem)
        return f"NAL-{level[1]}" if level else NO_LEVEL

    @property
    def fingerprint(self) -> str:
        """A hash of what the test does. Comments, sleeps and layout do not change it."""
        content = [repr(action) for _, action in self.script.actions] if self.script else self.text
        sentences = self.script.sentences if self.script else []
        sentences += [
            check.expectation.sentence
            for _, check in (self.script.checks if self.script else [])
            if check.expectation.sentence
        ]
        offsets = [[n, sentence.offset] for n, sentence in enumerate(sentences) if sentence.offset]
        return short_digest([content, float(self.tolerance), *offsets])


def gather_tests(suite: Sequence[str], context: Context, *, keep_going: bool) -> list[NalTest]:
    """Load the tests, in natural order. One that is named twice, even by an `.hjson`, comes once.

    Args:
        suite: Files, folders and the word `bundled`. With none, the bundled suite.
        context: Resolves relative paths.
        keep_going: Make a missing or empty path a test with a `fault`, as a malformed file is.

    Raises:
        InputError: A path is missing or holds no test, unless `keep_going` is set.
    """
    from natsort import natsorted

    by_script: dict[str, NalTest] = {}
    faults = []
    for root in [_root(value, context) for value in suite] or [BUNDLED]:
        try:
            found = [_load(path) for path in _test_files(root)]
        except InputError as fault:
            faults.append(fault)
            found = [NalTest(root, fault=str(fault))]
        for test in found:
            identity = os.path.realpath(test.path)
            # An `.hjson` may add a tolerance to the script that it names.
            if identity not in by_script or test.tolerance > by_script[identity].tolerance:
                by_script[identity] = test
    if not keep_going:
        raise_together(faults)
    tests = [
        replace(test, id=name)
        for test, name in zip(by_script.values(), _ids(list(by_script.values())), strict=True)
    ]
    # natsort takes 01 and 1 for equal, so the plain order settles such ties.
    tests.sort(key=lambda test: (test.group, test.id))
    return natsorted(tests, key=lambda test: (test.group, test.id))


def _root(value: str, context: Context) -> Path:
    """Resolve a word of the suite. A path of the user's own comes before the bundled suite."""
    path = with_known_suffix(context.path(value))
    return BUNDLED if value == BUNDLED.name and not path.exists() else path


def _ids(tests: list[NalTest]) -> list[str]:
    """Name each test by its file's stem, after the differing folders if others have that stem."""
    ids = [test.path.stem for test in tests]
    for index, name in enumerate(default_names([test.path for test in tests])):
        if name != ids[index]:
            whole = name.endswith(tests[index].path.name)
            ids[index] = name.removesuffix(".nal") if whole else f"{name}/{ids[index]}"
    return ids


def _test_files(root: Path) -> list[Path]:
    if root.is_dir():
        files = sorted(_walk(root, set()))
        if not files:
            hint = "A folder gives its .nal files; name .hjson tests one by one, as in DIR/*.hjson."
            raise InputError("holds no .nal file", where=root, hint=hint)
        return files
    if not root.exists():
        raise InputError("does not exist", where=root, hint="Name .nal files or their folders.")
    return [root]


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Yield the `.nal` files under a folder. `seen` keeps links from leading in a circle."""
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot be listed: {error.strerror}", where=folder) from error
    # Hidden files are editors' locks and macOS's `._` companions, not tests.
    for child in (child for child in children if not child.name.startswith(".")):
        if child.is_dir():
            yield from _walk(child, seen)
        elif child.suffix.lower() == ".nal":
            yield child


def _load(path: Path) -> NalTest:
    """Load a script, or the one that an `.hjson` names. An error becomes the test's `fault`."""
    test = NalTest(path)
    try:
        text, where = None, str(path)
        if path.suffix in SUFFIXES:
            config = load_babelnar(path)
            tolerance = config.tolerance or Decimal(0)
            test = NalTest(
                path, tolerance=tolerance, inputs=[config.file.input], warnings=config.warnings
            )
            text, where = config.text("preludeNAL", "text"), f"{path}: preludeNAL.text"
            if script := config.path("preludeNAL", "file"):
                if not script.is_file():
                    where = config.file.where("preludeNAL", "file")
                    raise InputError(f"names {script}, which does not exist", where=where)
                test, text, where = replace(test, path=script), None, str(script)
            elif text is None:
                hint = "A test has preludeNAL: { file: ... }; a launch file goes after --reasoner."
                raise InputError("names no test", where=path, hint=hint)
        if text is None:
            raw = read_bytes(test.path, MOST_BYTES)
            test = replace(test, inputs=[*test.inputs, Input(str(test.path), digest(raw))])
            text = decode(raw, test.path)
        test = replace(test, text=text)
        parsed = parse_test(text, where)
        return replace(test, script=parsed, warnings=[*test.warnings, *parsed.warnings])
    except InputError as fault:
        return replace(test, fault=str(fault))
