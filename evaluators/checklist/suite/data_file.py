"""A labelled data file as a suite: one test of its accuracy, or one for each value of a column."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from natsort import natsorted

from runtally.evaluators.checklist.generation.datasets import Dataset, read_dataset
from runtally.evaluators.checklist.generation.label_column import (
    find_classes,
    has_sets,
    labelled_cases,
    numbers_in_data,
)
from runtally.evaluators.checklist.generation.parquet import PARQUET
from runtally.evaluators.checklist.judging.expectations import read_rule
from runtally.evaluators.checklist.keys import KeyReader, read_labels
from runtally.evaluators.checklist.labels.names import set_members
from runtally.evaluators.checklist.shapes import (
    QA,
    DataRows,
    LoadedSuite,
    Numbering,
    Test,
    TestCase,
)
from runtally.evaluators.checklist.suite.definitions import check_id
from runtally.plugin import ALL, InputError, Options, faults_at
from runtally.plugin.files.tables import TABLE_SUFFIXES

_MOST_SPLITS = 1000


def is_data_file(path: Path) -> bool:
    """Tell by its suffix whether a file is a table of examples. A .json file is a suite."""
    return path.suffix.lower() in {*TABLE_SUFFIXES, PARQUET} - {".json"}


def read_data_file(path: Path, options: Options) -> tuple[Dataset, LoadedSuite]:
    """Read a labelled file, and make the suite that expects each row's label.

    Args:
        options: Any of `columns`, `label_column`, `encoding`, `labels` and `split_by`.

    Raises:
        InputError: The file cannot be read, or its labels are missing or ambiguous.
    """
    columns, label_column = options.get("columns") or (), options.get("label_column")
    dataset = read_dataset(path, None, columns, label_column, options.get("encoding"))
    if dataset.label_column is None:
        raise InputError("has no column of labels", where=path, hint="Name it with --label-column.")
    labels, numbering, warnings = (
        given_labels(options) or dataset.class_names,
        Numbering(),
        list[str](),
    )
    if dataset.task != QA and labels:
        numbering = Numbering(in_data=numbers_in_data(dataset, labels))
    elif dataset.task != QA:
        labels, numbering = find_classes(dataset, warnings)
    with faults_at(path):
        labels = read_labels(KeyReader({"labels": list(labels)}, "it", ["labels"]), dataset.task)
    suite = LoadedSuite(path.stem, dataset.task, labels, [], [dataset.input], warnings)
    suite.numbering = numbering
    # Where --labels lists the sets themselves, each is a class.
    suite.multi_label = has_sets(dataset) and not any(map(set_members, labels))
    cases = labelled_cases(dataset, suite)
    parts = {"data" if path.stem == ALL else path.stem: list(cases)}
    if options.get("split_by"):
        parts = _split(dataset, cases, dataset.column(options["split_by"]))
    rule = read_rule("squad_exact" if dataset.task == QA else "equals_label", suite)
    for name, rows in parts.items():
        own = partial(map, cases.__getitem__, rows)
        suite.tests.append(
            Test(check_id(name), name, "Accuracy", "MFT", rule, "all", own, dataset=True)
        )
    suite.rows = DataRows([row for rows in parts.values() for row in rows], len(dataset.rows))
    return dataset, suite


def given_labels(options: Options) -> Sequence[str]:
    """Return the names of `--labels`, which may be one word with commas."""
    labels: list[str] = options.get("labels") or []
    return labels[0].split(",") if len(labels) == 1 else labels


def _split(dataset: Dataset, cases: Mapping[int, TestCase], column: str) -> dict[str, list[int]]:
    """Group the cases' rows by their value in a column, under names that can be tests' ids."""
    parts: dict[str, list[int]] = {}
    for row in cases:
        value = " ".join(dataset.rows[row][1].get(column, "").split())
        is_id = value not in ("", ALL) and value.isprintable()
        parts.setdefault(value if is_id else f"{column}={value!r}", []).append(row)
    if len(parts) > _MOST_SPLITS:
        hint = f"The limit is {_MOST_SPLITS:,}. 'runtally breakdown --by' takes any column."
        message = f"'{column}' has {len(parts):,} values to split by"
        raise InputError(message, where=dataset.path, hint=hint)
    return {name: parts[name] for name in natsorted(parts)}
