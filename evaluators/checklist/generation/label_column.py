"""A data file's column of labels: which classes it has, in what order, and which rows have none."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from natsort import natsorted
from rapidfuzz.distance import OSA

from runtally.evaluators.checklist.generation.datasets import Dataset
from runtally.evaluators.checklist.keys import read_label
from runtally.evaluators.checklist.labels.names import (
    AFFIRMATIVE,
    EMPTY_SET,
    canonical_name,
    is_indicator_row,
    set_members,
    set_name,
    spelling,
    whole_number,
)
from runtally.evaluators.checklist.shapes import (
    DUPLICATES,
    PAIR,
    QA,
    Label,
    LoadedSuite,
    Numbering,
    TestCase,
    are_numbered_otherwise,
)
from runtally.plugin import InputError, faults_at
from runtally.plugin.display import counted

_MOST_CLASSES = 1000
# A label is rare beside one that has this many times its rows.
_RARE = 20


def find_classes(dataset: Dataset, warnings: list[str]) -> tuple[list[str], Numbering]:
    """Find the labels of a file whose user did not list them, and add any doubt to `warnings`.

    Returns:
        The labels in the order of their numbers, and how far that order can be relied on.

    Raises:
        InputError: There are too few or too many, one looks misspelt, or -1 is ambiguous.
    """
    cells = [cell for cell in _label_cells(dataset, ()) if cell is not None]
    if is_multi_label := has_sets(dataset):
        sets = [[cell] if (members := set_members(cell)) is None else members for cell in cells]
        if all(map(is_indicator_row, sets)) and len({*map(len, sets)}) == 1:
            return [f"label_{place}" for place in range(len(sets[0]))], Numbering()
        cells = [member for members in sets for member in members]
    written = {cell.casefold(): cell for cell in cells}
    rows = Counter(written[cell.casefold()] for cell in cells)
    numbers = _numbers(rows)
    _check_minus_one(dataset, rows, warnings)
    numbering = Numbering()
    if numbers and numbers <= {0, 1}:
        labels = list(DUPLICATES) if dataset.task == PAIR and not is_multi_label else ["0", "1"]
    elif numbers and sorted(numbers)[:2] == [0, 1] and max(numbers) < _MOST_CLASSES:
        # These count from 0 in steps of one, so a gap is a class that has no row here.
        labels = [str(number) for number in range(max(numbers) + 1)]
    elif numbers:
        labels = [str(number) for number in sorted(numbers)]
    else:
        labels = sorted(
            rows, key=lambda name: (canonical_name(name) in AFFIRMATIVE, name.casefold())
        )
    if not 2 <= len(labels) <= _MOST_CLASSES:
        message = f"the column '{dataset.label_column}' has {len(labels)} different labels"
        raise InputError(message, where=dataset.path, hint="Use --labels, or --label-column.")
    if not numbers:
        _refuse_look_alikes(labels, dataset)
        _refuse_typos(rows, dataset)
        numbering = Numbering(assumed=True, rival=_rival_order(labels, rows))
    return labels, numbering


def has_sets(dataset: Dataset) -> bool:
    """Tell whether any row has a list of several labels."""
    cells = {dataset.label(row).strip() for row in dataset.rows} if dataset.task != QA else ()
    return any(len(set_members(cell) or ()) > 1 for cell in cells)


def numbers_in_data(dataset: Dataset, labels: Sequence[str]) -> list[int]:
    """Return the file's number for each of the named labels, or [] if it counts them from 0.

    Another numbering is taken only where no doubt is left: from 1, if the last number occurs and
    0 does not; or one number for each label in even steps, such as -1, 0, 1 or 0, 4.
    """
    return _own_numbers(_label_cells(dataset, labels), labels)


def labelled_cases(dataset: Dataset, suite: LoadedSuite) -> dict[int, TestCase]:
    """Make a case of each row that has a label, and warn in `suite` of those that have none.

    Returns:
        The cases by their rows' numbers, from 0.
    """
    dataset = dataset.with_named_classes(suite.labels)
    cells = _label_cells(dataset, suite.labels)
    if suite.multi_label:  # There, [] is a label even if no row has several.
        pairs = zip(dataset.rows, cells, strict=True)
        cells = [EMPTY_SET if dataset.label(row) == EMPTY_SET else cell for row, cell in pairs]
    numbers = _own_numbers(cells, suite.labels)
    known: dict[str, Label] = {}
    cases = {}
    for number, (row, cell) in enumerate(zip(dataset.rows, cells, strict=True)):
        if cell is None:
            continue
        if cell not in known and numbers:
            known[cell] = numbers.index(whole_number(cell) or 0)
        elif cell not in known:
            with faults_at(f"{dataset.path}:{row[0]}"):
                known[cell] = read_label(cell, suite)
        cases[number] = TestCase([dataset.example(row)], known[cell], None, dataset.tags(row))
    if None in cells:
        first = dataset.rows[cells.index(None)]
        suite.warnings.append(
            f"{dataset.path.name}: left out {counted(len(cells) - len(cases), 'row')} without a"
            f" label; the first is line {first[0]}, with {dataset.label(first)!r}"
            + ("; if that is a class, list it in --labels" if dataset.label(first).strip() else "")
        )
    if EMPTY_SET in cells and suite.multi_label:
        suite.warnings.append(
            f"{dataset.path.name}: in {counted(cells.count(EMPTY_SET), 'row')}, [] was taken to"
            " mean that no label applies; remove any that are only unlabelled"
        )
    return cases


def _label_cells(dataset: Dataset, labels: Sequence[str]) -> list[str | None]:
    """Return each row's label, with a list as a set, and None for a row that has no label."""
    if dataset.task == QA:
        return [dataset.label(row) for row in dataset.rows]
    cells = [dataset.label(row).strip() for row in dataset.rows]
    names = {cell: cell if cell in labels else _plain_label(cell) for cell in set(cells)}
    blank = _marks_for_no_label(set(names.values()), labels)
    if blank.issuperset(names.values()):
        message = f"no row has a label: '{dataset.label_column}' holds only {cells[0]!r}"
        hint = "A published test split often hides its labels; use one that has them."
        raise InputError(message, where=dataset.path, hint=hint)
    return [None if names[cell] in blank else names[cell] for cell in cells]


def _plain_label(cell: str) -> str:
    """Write a set of labels, or a number such as `+1` or `2.0`, in one way."""
    if (members := set_members(cell)) is not None:
        return set_name(members)
    return cell if (number := whole_number(cell)) is None else str(number)


def _marks_for_no_label(found: set[str], labels: Sequence[str]) -> set[str]:
    """Return the cells that stand for "no label" in this file; in another they may be classes."""
    marks = {"", "NaN"}
    if not any(map(set_members, found)):
        marks.add(EMPTY_SET)
    if all(re.search(r"\w", name) for name in found - {"-", "", EMPTY_SET}):
        marks.add("-")  # SNLI's, where the annotators did not agree.
    # Hugging Face's data sets write -1, but it is a class on a scale such as -1, 0, 1.
    others = _numbers(found - marks - {"-1"})
    if not others:
        is_class = False
    elif min(others) < -1 or _are_even_steps({-1, *others}, len(labels)):
        is_class = True
    else:
        is_class = max(others) <= 1 and len(labels) != len(others)
    return (marks if is_class else marks | {"-1"}) - set(labels)


def _check_minus_one(dataset: Dataset, rows: Counter[str], warnings: list[str]) -> None:
    """Refuse a common -1 that was taken for "no label"; warn of a rare one taken for a class.

    `rows` counts the labels that were kept.
    """
    numbers = _numbers(rows)
    if numbers == {-1, 0, 1} and rows["-1"] * _RARE <= max(rows.values()):
        warnings.append(
            f"{dataset.path.name}: -1, in only {counted(rows['-1'], 'row')}, was taken for a class;"
            " if it means that there is no label, give --labels 0 1"
        )
    if min(numbers, default=None) != 0:
        return
    left_out = sum(whole_number(dataset.label(row)) == -1 for row in dataset.rows)
    # SNLI marks under 2% of its rows so.
    if left_out > 1 and left_out * _RARE > rows.total():
        listed = " ".join(map(str, sorted(numbers)))
        raise InputError(
            f"-1, in {left_out} rows, may be a class or may mean that a row has no label",
            where=dataset.path,
            hint=f"Give --labels -1 {listed} to score them, or --labels {listed} to omit them.",
        )


def _numbers(cells: Collection[str]) -> set[int]:
    """Return the labels as whole numbers, or nothing unless they all are."""
    numbers = set(map(whole_number, cells))
    return set() if None in numbers else {number for number in numbers if number is not None}


def _are_even_steps(numbers: Collection[int], size: int) -> bool:
    return len(numbers) == size and len({b - a for a, b in pairwise(sorted(numbers))}) == 1


def _own_numbers(cells: Sequence[str | None], labels: Sequence[str]) -> list[int]:
    numbers, size = _numbers({cell for cell in cells if cell is not None}), len(labels)
    named_by_numbers = _numbers(labels) or are_numbered_otherwise(labels)
    if not size or named_by_numbers or numbers.issubset(range(size)):
        return []
    if numbers.issubset(range(1, size + 1)):
        return list(range(1, size + 1))
    return sorted(numbers) if _are_even_steps(numbers, size) else []


def _rival_order(labels: list[str], rows: Mapping[str, int]) -> list[str]:
    """Return a usual order of the labels that differs from ours, or [] if they all agree."""
    most = max(rows.values())
    orders = (
        sorted(labels),  # scikit-learn's, with capitals first.
        sorted(labels, key=str.casefold),
        natsorted(labels, key=str.casefold),
        # A label with a single row may be a stray that the model has never heard of.
        sorted(labels, key=lambda name: rows[name] == 1 and most >= _RARE),
    )
    return next((order for order in orders if order != labels), [])


def _refuse_look_alikes(labels: Sequence[str], dataset: Dataset) -> None:
    """Refuse two spellings of one label, since the second would become a class of its own."""
    seen: dict[str, str] = {}
    for label in labels:
        first = seen.setdefault(canonical_name(unicodedata.normalize("NFKC", label)), label)
        if first != label:
            message = f"the labels '{first}' and '{label}' look like one"
            raise InputError(message, where=dataset.path, hint="Spell it one way, or rename one.")


def _refuse_typos(rows: Mapping[str, int], dataset: Dataset) -> None:
    """Refuse a rare label that looks like a misspelling, since it would shift the numbering."""
    for label, times in rows.items():
        for other, other_times in rows.items():
            is_rare = (times == 1 and other_times > 1) or times * _RARE <= other_times
            if is_rare and _is_misspelling(label, other):
                cells = ((cell or "").casefold() for cell in _label_cells(dataset, ()))
                has_it = [label.casefold() in (set_members(cell) or [cell]) for cell in cells]
                line = dataset.rows[has_it.index(True)][0]
                raise InputError(
                    f"'{label}', in only {counted(times, 'row')}, looks like a slip for '{other}'",
                    where=f"{dataset.path}:{line}",
                    hint="Correct it; or, if it is a class, list all the labels with --labels.",
                )


def _is_misspelling(label: str, other: str) -> bool:
    """Whether they differ by a slip in one word. `class A` and `LABEL_1` differ on purpose."""
    words, right_words = spelling(label).split("_"), spelling(other).split("_")
    if len(words) != len(right_words):
        return "".join(words) == "".join(right_words)
    changed = [pair for pair in zip(words, right_words, strict=True) if pair[0] != pair[1]]
    if len(changed) != 1:
        return False
    word, right = changed[0]
    if not right.isalpha() or len(right) < 3:
        return False
    if len(right) == 3 and sorted(word) != sorted(right):
        return False
    # Two slips are allowed in a long word, but not a prefix, as in `irrelevant`.
    slips = 2 if len(right) >= 8 and word[:1] == right[:1] else 1
    return OSA.distance(word, right) <= slips
