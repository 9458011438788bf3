"""The records that every stage shares: suites, tests, cases and predictions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from runtally.plugin import Input

TEXT, PAIR, QA = TASKS = ("text", "pair", "qa")
# What an example's texts are called, in prompts and in tables.
EXAMPLE_FIELDS = {TEXT: ("text",), PAIR: ("text1", "text2"), QA: ("passage", "question")}
TYPES = ("MFT", "INV", "DIR")
SENTIMENT = ("negative", "neutral", "positive")
DUPLICATES = ("not_duplicate", "duplicate")
# Between several answers, any of which is right.
OR_ANSWER = " ||| "

# A text; two texts; or a passage and a question.
Example = str | tuple[str, str]
# The number of a class, an answer, or a set of labels as `set_label` names it.
Label = int | str


class TestCase(NamedTuple):
    """One case of a test: examples that pass or fail together.

    Attributes:
        inputs: The examples. Where a rule compares them, the first is the original.
        label: The expected label of all the examples, or a list with one for each.
        meta: For each example, None or the entities that were replaced in it: old, new, old, ...
        tags: The words that filled its template, or the other columns of its row of data.
        template: The text of the template that made it. It becomes a tag of the results, but is
            kept apart from `tags`, which users' rules and CheckList's `meta` take for fillings.
    """

    inputs: Sequence[Example]
    label: Label | list[Label] | None = None
    meta: Sequence[Any] | None = None
    tags: Mapping[str, str] | None = None
    template: str | None = None

    def label_at(self, index: int) -> Label | None:
        """Return the expected label of one example, or None if the case has no label."""
        return self.label[index] if isinstance(self.label, list) else self.label


class Prediction(NamedTuple):
    """A model's answer for one example, in the suite's labels.

    Attributes:
        label: The number of a class, the name of one that the suite lacks, or a qa suite's answer.
        confidence: The probability of `label`, if the model gives it.
        probabilities: One for each of the suite's labels, if the model gives them.
    """

    label: Label
    confidence: float | None = None
    probabilities: Sequence[float] | None = None


@dataclass(frozen=True)
class Test:
    """One behaviour that a suite tests: its cases, and the rule that judges them.

    Attributes:
        type: MFT (minimum functionality), INV (invariance) or DIR (directional expectation).
        rule: As `read_rule` returns it.
        aggregate: How its examples' scores decide a case: one of `AGGREGATES`, or a user's
            function.
        cases: Makes the cases, the same ones at each call.
        max_fail_rate: The failure rate above which a run fails its gate.
        dataset: Whether its cases are a labelled data set, which has an accuracy and an F1.
        from_data: Whether they are made from the rows of a file, and not from templates.
    """

    id: str
    name: str
    capability: str
    type: str
    rule: Mapping[str, Any]
    aggregate: Any
    cases: Callable[[], Iterable[TestCase]]
    max_fail_rate: float | None = None
    dataset: bool = False
    from_data: bool = False


@dataclass(frozen=True)
class Numbering:
    """What is known of the numbers by which a model may name the labels of a data file.

    Attributes:
        in_data: The number that the file gives each label, where that is not the label's place.
        assumed: The file only names its labels, so their order is ours and not the user's.
        rival: Another order that a model may as well have, if the usual ones disagree.
    """

    in_data: Sequence[int] = ()
    assumed: bool = False
    rival: Sequence[str] = ()


class DataRows(NamedTuple):
    """Where a suite's examples are in the data file that it was made from.

    Attributes:
        numbers: For each example in the suite's order, its row, counted from 0.
        total: How many rows the file has, with those that were left out for want of a label.
    """

    numbers: Sequence[int]
    total: int


@dataclass
class LoadedSuite:
    """A suite that has been read and checked. Its cases are made only when they are asked for.

    Attributes:
        task: What an example is: a `text`, a `pair` of texts, or a passage and a question (`qa`).
        labels: The classes' names, in the order of their numbers. A qa suite has none.
        inputs: The files that the run depends on. Whatever reads another one adds it here.
        warnings: What the run should warn of. Whatever reads the suite or a model may add to them.
        multi_label: Whether an example has a set of the labels, and not just one.
        rows: If the suite is a data file, where each of its examples is in that file.
    """

    name: str
    task: str
    labels: Sequence[str]
    tests: list[Test] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    seed: int = 0
    numbering: Numbering = Numbering()
    multi_label: bool = False
    rows: DataRows | None = None

    def label_name(self, label: Label) -> str:
        """Return a class's name, given its number. An answer is returned as it is."""
        return label if isinstance(label, str) else self.labels[label]


def texts_of(example: Example) -> tuple[str, ...]:
    """Return an example's one or two texts as a tuple."""
    return (example,) if isinstance(example, str) else example


def example_of(texts: Sequence[str]) -> Example:
    """Make an example of one text or two."""
    return texts[0] if len(texts) == 1 else (texts[0], texts[1])


def are_numbered_otherwise(labels: Sequence[str]) -> bool:
    """Tell whether any label is named by a number that is not its place, as 1 to 5 stars are."""
    return any(name.lstrip("+-").isdecimal() and name != str(n) for n, name in enumerate(labels))
