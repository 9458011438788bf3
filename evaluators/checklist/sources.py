"""What SUITE may be: a bundled name, hjson, Python, a frozen folder, or a labelled data file."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from runtally.evaluators.checklist.datasets import read_dataset
from runtally.evaluators.checklist.freezing import CASES, TESTS, check_example_files
from runtally.evaluators.checklist.frozen import read_frozen
from runtally.evaluators.checklist.functions import load_object
from runtally.evaluators.checklist.labels import usual_name
from runtally.evaluators.checklist.shapes import DUPLICATES, PAIR, QA, Battery, Test
from runtally.evaluators.checklist.suite import Suite, read_suite_file
from runtally.inputs.tables import TABLE_SUFFIXES
from runtally.plugin import Context, Input, Options
from runtally.records.errors import InputError, suggest

_BUNDLED = Path(__file__).parent / "bundled"
_MOST_CLASSES = 1000


def load_suite(options: Options, context: Context) -> tuple[Battery, Path]:
    """With the folder in which its functions are looked for."""
    spec = options["suite"]
    path, labels = context.path(spec), options.get("labels") or []
    labels = labels[0].split(",") if len(labels) == 1 else labels
    overrides = {
        key: options[key] for key in ("seed", "mask_model") if options.get(key) is not None
    }
    if options.get("wordnet"):
        overrides["wordnet"] = str(context.path(options["wordnet"]))
    bundled = {file.stem: file for file in _BUNDLED.glob("*.hjson")}
    if spec in bundled and not (path.is_file() or (path / TESTS).exists()):
        path = bundled[spec]
    if python := re.fullmatch(r"(.+\.py)(?::([\w.]+))?", spec):
        _refuse(options, "labels", "columns", "label_column")
        inputs: list[Input] = []
        suite = load_object(f"{python[1]}:{python[2] or 'suite'}", context.folder, inputs)
        if not isinstance(suite, Suite):
            raise InputError(f"'{python[2] or 'suite'}' is not a Suite", where=python[1])
        folder = context.path(python[1]).parent
        battery = suite.build(folder, overrides)
        battery.inputs += inputs
        return battery, folder
    if not path.exists():
        hint = f"The bundled suites are {', '.join(sorted(bundled))}."
        raise InputError("there is no such suite", where=path, hint=hint)
    if path.is_dir() or path.name in (TESTS, CASES):
        _refuse(options, "columns", "label_column")
        folder = path if path.is_dir() else path.parent
        battery = read_frozen(folder, labels)
        if options.get("predictions"):
            check_example_files(battery, folder)
        return battery, folder
    if path.suffix.lower() in TABLE_SUFFIXES and path.suffix.lower() != ".json":
        return _from_dataset(path, labels, options), path.parent
    _refuse(options, "labels", "columns", "label_column")
    return read_suite_file(path, overrides), path.parent


def select_tests(tests: Sequence[Test], words: Sequence[str]) -> list[Test]:
    """Those that any of the words names: by id, capability or type."""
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


def _refuse_look_alikes(labels: Sequence[str], path: Path) -> None:
    """A slip of the hand would become a class of its own, which no model could get right."""
    seen: dict[str, str] = {}
    for label in labels:
        first = seen.setdefault(usual_name(unicodedata.normalize("NFKC", label)), label)
        if first != label:
            message = f"the labels '{first}' and '{label}' look like one"
            raise InputError(message, where=path, hint="Spell it one way, or rename one.")


def _from_dataset(path: Path, labels: Sequence[str], options: Options) -> Battery:
    dataset = read_dataset(path, None, options.get("columns") or (), options.get("label_column"))
    if dataset.label_column is None:
        raise InputError("has no column of labels", where=path, hint="Name it with --label-column.")
    if dataset.task != QA and not labels:
        cells = (cells.get(dataset.label_column, "").strip() for _, cells in dataset.rows)
        found = sorted({cell.casefold(): cell for cell in cells if cell}.values(), key=str.casefold)
        # As everywhere else, the label that a single probability speaks of comes last.
        found.sort(key=lambda label: usual_name(label) in ("positive", "duplicate"))
        if all(re.fullmatch(r"\d{1,3}(\.0)?", label) for label in found):
            size = max([1, *(int(float(label)) for label in found)]) + 1
            found = list(DUPLICATES if (dataset.task, size) == (PAIR, 2) else map(str, range(size)))
        if not 2 <= len(found) <= _MOST_CLASSES:
            message = f"the column '{dataset.label_column}' has {len(found)} different labels"
            raise InputError(message, where=path, hint="Use --labels, or --label-column.")
        _refuse_look_alikes(found, path)
        labels = found
    suite = Suite(path.stem, task=dataset.task, labels=list(labels))
    name = "data" if path.stem == "all" else path.stem
    suite.add(
        name, data=str(path), columns=list(dataset.columns), label_column=dataset.label_column
    )
    return suite.build(path.parent)
