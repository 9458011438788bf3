"""How each metric moved between two configurations, on the cases that all their outputs share."""

from collections.abc import Sequence
from dataclasses import replace

from runtally.analysis.duckdb.samples import SampleReader
from runtally.analysis.statistics.contributions import contributions
from runtally.analysis.statistics.corrections import holm
from runtally.analysis.statistics.samples import Sample
from runtally.analysis.statistics.significance import compare, verdict_of
from runtally.records.cases import ALL
from runtally.records.diffs import Configuration, Delta, Findings, Source


class MetricComparison:
    """Scores two configurations, and tests their differences.

    Args:
        reader: Reads their counts.
        base: The configuration to compare with.
        other: The configuration that is compared.
        chosen: The names of the metrics to compare, the main one first. By default, all.
        are_seeds: Give no verdict, since the two are seeds of one configuration.

    Attributes:
        metrics: The metrics that every output has, with the main one first.
    """

    def __init__(
        self,
        reader: SampleReader,
        base: Configuration,
        other: Configuration,
        chosen: Sequence[str] = (),
        *,
        are_seeds: bool = False,
    ) -> None:
        self._reader, self._are_seeds = reader, are_seeds
        self._outputs, self._before = [*base.outputs, *other.outputs], len(base.outputs)
        own = [
            {metric.name: metric for metric in run.layout.metrics if metric.applies_to(system)}
            for run, system in self._outputs
        ]
        # A metric's counts may differ from run to run, as its classes do.
        self._definitions = {
            name: [known[name] for known in own]
            for name in chosen or own[-1]
            if all(name in known for known in own)
        }
        main = chosen[0] if chosen else self._outputs[-1][0].layout.main_metric.name
        self._major = [n for n, m in self._definitions.items() if chosen or not m[-1].minor]
        shared = [definitions[-1] for definitions in self._definitions.values()]
        self.metrics = sorted(shared, key=lambda metric: metric.name != main)

    def findings(self) -> Findings:
        """Compare the major metrics over all cases, and the main one by group and tag too."""
        if not self.metrics:
            return Findings([], [])
        main = self.metrics[0].name
        others = [name for name in self._major if name != main]
        sample = self._read([main, *others], all_tags=True)
        deltas = self._by_group(main, sample)
        losses = []
        if deltas[-1].delta is not None:
            losses = contributions(self._definitions[main], sample, self._before)
        return Findings([*deltas, *(self._overall(name, sample) for name in others)], losses)

    def all_deltas(self, known: Sequence[Delta]) -> list[Delta]:
        """Compare every metric in each group and in all, given the deltas of `findings`."""
        rest = [metric.name for metric in self.metrics[1:]]
        sample = self._read(rest, all_tags=False) if rest else None
        return [
            delta
            for name in self._definitions
            for delta in (
                self._by_group(name, sample)
                if sample and name in rest
                else [delta for delta in known if delta.name == name]
            )
        ]

    def in_group(self, group: str) -> Delta | None:
        """Compare the main metric in one group, uncorrected. None if it has no shared case."""
        name = self.metrics[0].name
        sample = self._read([name], all_tags=False)
        if group != ALL and group not in sample.groups:
            return None
        delta = compare(self._definitions[name], sample, self._before, group)
        return self._judged(delta, delta.p, self._is_share(name))

    def _read(self, names: Sequence[str], *, all_tags: bool) -> Sample:
        used = (n for name in names for m in self._definitions[name] for n in m.counts_used)
        outputs = [[Source(*output)] for output in self._outputs]
        return self._reader.read(outputs, list(dict.fromkeys(used)), all_tags=all_tags)

    def _by_group(self, name: str, sample: Sample) -> list[Delta]:
        """A metric's deltas in its groups, with Holm's correction across them, and then in all."""
        definitions = self._definitions[name]
        metric = definitions[-1]
        groups = [] if metric.descriptive else [g for g in sample.groups if metric.covers(g)]
        deltas = [compare(definitions, sample, self._before, group) for group in groups]
        adjusted = iter(holm([delta.p for delta in deltas if delta.p is not None]))
        is_share = self._is_share(name)
        judged = [
            self._judged(d, None if d.p is None else next(adjusted), is_share) for d in deltas
        ]
        return [*judged, self._overall(name, sample)]

    def _overall(self, name: str, sample: Sample) -> Delta:
        delta = compare(self._definitions[name], sample, self._before)
        return self._judged(delta, delta.p, self._is_share(name))

    def _judged(self, delta: Delta, p: float | None, is_share: bool) -> Delta:
        metric = self._definitions[delta.name][-1]
        verdict = None if self._are_seeds else verdict_of(metric, delta, p)
        if is_share and delta.low is not None and delta.high is not None:
            delta = replace(delta, low=max(delta.low, -1), high=min(delta.high, 1))
        return replace(delta, p_adjusted=p, verdict=verdict, is_share=is_share)

    def _is_share(self, name: str) -> bool:
        runs = {run.name: run for run, _ in self._outputs}
        return all(run.is_share(run.metric(name)) for run in runs.values())
