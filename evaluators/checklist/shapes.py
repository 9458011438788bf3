"""Suites, tests and cases, however they were written."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from runtally.plugin import Input

TEXT, PAIR, QA = TASKS = ("text", "pair", "qa")
TYPES = ("MFT", "INV", "DIR")
SENTIMENT = ("negative", "neutral", "positive")
DUPLICATES = ("not_duplicate", "duplicate")
# Between several answers, any of which is right.
OR_ANSWER = " ||| "

# A text; two texts; or a passage and a question.
Example = str | tuple[str, str]
# The number of a class, or an answer.
Label = int | str


class Sample(NamedTuple):
    """A case. `label` is one for all examples or a list of one each; `meta` has one each."""

    inputs: Sequence[Example]
    label: Label | list[Label] | None = None
    meta: Sequence[Any] | None = None
    tags: Mapping[str, str] | None = None

    def label_at(self, index: int) -> Label | None:
        return self.label[index] if isinstance(self.label, list) else self.label


class Prediction(NamedTuple):
    """`confidence` is that of `label`. A model may give it alone, or neither."""

    label: Label
    confidence: float | None = None
    probabilities: Sequence[float] | None = None


@dataclass(frozen=True)
class Test:
    """`rule` is in its frozen form, except that it may hold functions."""

    id: str
    name: str
    capability: str
    type: str
    rule: Mapping[str, Any]
    aggregate: Any
    cases: Callable[[], Iterable[Sample]]
    max_fail_rate: float | None = None
    # Its cases are a labelled data set, which has an accuracy and an F1.
    dataset: bool = False


@dataclass(frozen=True)
class Numbering:
    """What is known of the numbers by which a model may name the labels of a data file."""

    # The number that the file gives each label, where that is not the label's place.
    in_data: Sequence[int] = ()
    # The file only names its labels, so their order is ours and not the user's.
    assumed: bool = False
    # Another order that a model may as well have, if the usual ones disagree.
    rival: Sequence[str] = ()


@dataclass
class Battery:
    """A suite that has been read and checked. Its cases are made only when they are asked for."""

    name: str
    task: str
    labels: Sequence[str]
    tests: list[Test] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    seed: int = 0
    numbering: Numbering = Numbering()

    def shown(self, label: Label) -> str:
        return label if isinstance(label, str) else self.labels[label]


def texts_of(example: Example) -> tuple[str, ...]:
    return (example,) if isinstance(example, str) else example


def are_numbered_otherwise(labels: Sequence[str]) -> bool:
    """Whether some are named by numbers that are not their places, as stars from 1 to 5 are."""
    return any(name.lstrip("+-").isdecimal() and name != str(n) for n, name in enumerate(labels))
