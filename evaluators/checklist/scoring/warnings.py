"""The warnings that only a whole run can show.

Each batch stores what it saw as a record, so that a resumed run concludes as an unbroken one does.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from runtally.evaluators.checklist.labels.names import names_in
from runtally.evaluators.checklist.shapes import LoadedSuite, Prediction
from runtally.plugin import ALL, Context, Run, rule_record
from runtally.plugin.display import counted

# So many answers without one of the suite's labels suggest that its numbering is another.
_ENOUGH_TO_MISS_A_LABEL = 100
_RECORD = "observed:"


@dataclass
class Observations:
    """What was seen of one system, in one batch or in all of them."""

    # "all" of its answers, and those that were "cached".
    answers: Counter[str] = field(default_factory=Counter)
    # By the suite's labels, and by the names that a chat server gave for its model.
    predicted: Counter[str] = field(default_factory=Counter)
    served_by: Counter[str] = field(default_factory=Counter)
    # Its answers that are none of the suite's labels.
    unlisted: Counter[str] = field(default_factory=Counter)
    # By test: the cases that passed an invariance only through its tolerance, and the cases to
    # which that tolerance could not be applied for want of probabilities.
    tolerated: Counter[str] = field(default_factory=Counter)
    judged_strictly: Counter[str] = field(default_factory=Counter)

    def count_predictions(self, predictions: Iterable[Prediction], suite: LoadedSuite) -> None:
        """Count how often each label was given, and each answer that is none of them."""
        given = Counter(one.label for one in predictions) if suite.labels else Counter()
        for label, times in given.items():
            shown = suite.label_name(label)
            for name in names_in(shown) if suite.multi_label else [shown]:
                (self.predicted if name in suite.labels else self.unlisted)[name] += times

    def as_record(self, system: str, batch: int | str) -> dict[str, Any]:
        """Return these counts as `Batch.records` takes them, under the batch's name."""
        records = {f"{_RECORD}{batch}:{system}": {name: dict(n) for name, n in vars(self).items()}}
        # Where no change of label was tolerated, the two rules give the same verdicts.
        for test in self.tolerated:
            records |= rule_record(system, test, "with a tolerance")
        for test in self.judged_strictly:
            records |= rule_record(system, test, "strictly, for want of probabilities")
        return records


def conclude(labels: Sequence[str], context: Context, run: Run) -> list[str]:
    """Give the warnings about a run whose results are all stored."""
    observed = _add_up(context.read_records(run) if context.read_records else {})
    warnings = _few_case_warnings(run)
    for system in run.systems:
        warnings += _system_warnings(system, observed[system], labels)
    return [*warnings, *_shared_model_warnings(run, observed)]


def served_names(records: Mapping[str, Any], system: str) -> set[str]:
    """Return the names under which a chat server has answered for a system, by a run's records."""
    return set(_add_up(records)[system].served_by)


def _add_up(records: Mapping[str, Any]) -> dict[str, Observations]:
    observed: dict[str, Observations] = defaultdict(Observations)
    for key, record in records.items():
        for name, counts in record.items() if key.startswith(_RECORD) else ():
            getattr(observed[key.split(":", 2)[2]], name).update(counts)
    return observed


def _system_warnings(system: str, seen: Observations, labels: Sequence[str]) -> Iterator[str]:
    unused = [name for name in labels if name not in seen.predicted]
    if unused and seen.predicted.total() >= _ENOUGH_TO_MISS_A_LABEL:
        yield f"{system} never predicted {', '.join(unused[:5])}; check its labels"
    if seen.unlisted:
        (commonest, _), *_ = seen.unlisted.most_common()
        yield (
            f"{system} answered {_some(seen.unlisted)}, which is not among the labels and so"
            f" matches none; --label-map {commonest}={labels[0]} would read it as one"
        )
    if cached := seen.answers["cached"]:
        yield f"{cached} of {system}'s {counted(seen.answers['all'], 'answer')} came from the cache"
    if len(seen.served_by) > 1:
        shares = ", ".join(f"{name} ({n})" for name, n in seen.served_by.most_common(5))
        yield f"{system} was answered by more than one model: {shares}"
    if seen.tolerated:
        yield (
            f"{system} changed its label in {counted(seen.tolerated.total(), 'case')} that passed"
            f" within the tolerance of {_some(seen.tolerated)}"
        )
    if seen.judged_strictly:
        yield (
            f"{system} gives no probabilities, so the tolerance of {_some(seen.judged_strictly)}"
            " was not applied; its rates there are not comparable with a model's that gives them"
        )


def _some(names: Counter[str]) -> str:
    first = sorted(names)[:3]
    return ", ".join(first) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _shared_model_warnings(run: Run, observed: Mapping[str, Observations]) -> Iterator[str]:
    """Warn where one model answered for several, as a server may for any name it is asked for."""
    asked: dict[str, dict[str, str]] = defaultdict(dict)
    for system in run.layout.systems:
        for served in observed[system.name].served_by:
            asked[served][system.name] = system.info["model"]
    for served, systems in asked.items():
        if len(set(systems.values())) > 1:
            yield f"{' and '.join(systems)} were answered by one model, which is named {served}"


def _few_case_warnings(run: Run) -> list[str]:
    """Warn of rates that leave out cases with errors, or rest on under half of their cases."""
    told: list[str] = []
    for tally in run.tallies:
        system, group = tally.system, tally.group
        if group == ALL:
            if tally.errors:
                told.insert(
                    0,
                    f"{system} gave no usable answer for {tally.errors} of {tally.cases} cases,"
                    f" which its rates omit; see 'runtally cases {run.id} --status error',"
                    f" or ask again with 'runtally retry {run.id}'",
                )
        elif 2 * tally.skipped > tally.cases and not any(
            text.startswith(f"{group} was skipped") and f"which {system} does" in text
            for text in run.warnings
        ):
            told.append(
                f"{group} is mostly filtered for {system}:"
                f" {tally.passed + tally.failed} of {tally.cases} cases count"
            )
    return told
