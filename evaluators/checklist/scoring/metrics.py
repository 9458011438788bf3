"""A case's counts, and the metrics that add them up."""

from collections.abc import Sequence
from dataclasses import replace

from runtally.evaluators.checklist.judging.rules import squad_f1
from runtally.evaluators.checklist.labels.names import names_in
from runtally.evaluators.checklist.shapes import QA, Label, LoadedSuite, Test
from runtally.plugin import Counts, Metric

_VERDICTS = ("fails", "counted", "cases")
_OUTCOMES = ("tp", "fp", "fn")


class CaseCounter:
    """Defines a run's counts and metrics, and gives each case its counts.

    Every run has `fail_rate`. One with a labelled data set also has `accuracy` and `F1`, and a
    multi-label one `F1.micro`.

    Attributes:
        names: The counts' names, in the order in which the methods give them.
    """

    def __init__(self, suite: LoadedSuite, tests: Sequence[Test]) -> None:
        self.names = list(_VERDICTS)
        self.metrics = [
            Metric(
                "fail_rate", _same(_VERDICTS), {"fails": 1}, {"counted": 1}, higher_is_better=False
            )
        ]
        self._suite, self._answers = suite, suite.task == QA
        if groups := [test.id for test in tests if test.dataset]:
            right = ("correct", "labelled")
            self.metrics.append(
                Metric("accuracy", _same(right), {"correct": 1}, {"labelled": 1}, groups=groups)
            )
            if self._answers:
                own = ["overlap"]
                counts, about = _same([*own, "labelled"]), "F1 is SQuAD's, over an answer's words."
                f1 = Metric(
                    "F1", counts, {"overlap": 1}, {"labelled": 1}, about=about, groups=groups
                )
            else:
                own = [f"{outcome}.{label}" for label in suite.labels for outcome in _OUTCOMES]
                f1 = Metric(
                    "F1",
                    _same(own),
                    {"tp": 2},
                    {"tp": 2, "fp": 1, "fn": 1},
                    about="F1 is the mean over the classes (macro), on the labelled data alone.",
                    groups=groups,
                    classes=list(suite.labels),
                )
            self.metrics.append(f1)
            self.names += [*right, *own]
            if suite.multi_label:
                about = "F1.micro pools the labels' counts, and accuracy needs the whole set right."
                pooled = replace(
                    f1, name="F1.micro", counts=_same(_OUTCOMES), classes=(), about=about
                )
                self.metrics.append(pooled)
                self.names += _OUTCOMES
        self.metrics = [replace(metric, omits_errors=True) for metric in self.metrics]
        rest = (0,) * (len(self.names) - len(_VERDICTS))
        self._plain = {True: (0, 1, 1, *rest), False: (1, 1, 1, *rest), None: (0, 0, 1, *rest)}

    def of_verdict(self, passed: bool | None) -> Counts:
        """Count a case that passed, failed, or was not judged (None)."""
        return self._plain[passed]

    def of_labelled(self, passed: bool, label: Label | None, predicted: Label) -> Counts:
        """Count a case of a labelled data set, towards accuracy and F1 too."""
        counts: list[float] = list(self._plain[passed])
        counts[3:5] = int(passed), 1
        if self._answers:
            counts[5] = squad_f1(str(predicted), str(label))
        elif self._suite.multi_label:
            wanted, given = (
                names_in(self._suite.label_name(one)) for one in (label or 0, predicted)
            )
            for place, name in enumerate(self._suite.labels):
                if name in wanted or name in given:
                    outcome = "fn" if name not in given else "tp" if name in wanted else "fp"
                    counts[5 + 3 * place + _OUTCOMES.index(outcome)] = 1
                    counts[_OUTCOMES.index(outcome) - len(_OUTCOMES)] += 1
        elif label == predicted:
            counts[5 + 3 * int(predicted)] = 1
        else:
            counts[5 + 3 * int(label or 0) + 2] = 1
            if isinstance(predicted, int):  # A class that the suite lacks has no counts.
                counts[5 + 3 * predicted + 1] = 1
        return counts


def _same(names: Sequence[str]) -> dict[str, str]:
    return {name: name for name in names}
