"""How often the statistics are wrong, in seeded simulations.

Usage: python benchmarks/calibration.py [--trials N]

Each design draws test sets and systems by chance. With equal systems, a verdict is a false alarm.
With a real gap, a verdict is power, and the interval should cover the gap. The tests run the same
designs with fewer trials.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy.special import ndtr

from runtally.analysis.statistics.corrections import against_the_best, holm
from runtally.analysis.statistics.rates import score_interval
from runtally.analysis.statistics.samples import Sample, Tag, merge_alike
from runtally.analysis.statistics.significance import compare
from runtally.records.diffs import ALPHA
from runtally.records.metrics import Metric

NAMES = ["right", "gold", "system"]
COUNTS = {name: name for name in NAMES}
METRICS = {
    "pass/fail": Metric("pass_rate", COUNTS, {"right": 1}, {"gold": 1}),
    "F1": Metric("F1", COUNTS, {"right": 2}, {"gold": 1, "system": 1}),
}
# An item is right when its ease, a sum of normal effects, is positive. This is its mean.
EASE = 0.8
# With F1, a case has 1 + Poisson(4) items, and a system adds Poisson(0.5) spurious ones.
ITEMS, SPURIOUS = 5, 0.5
# The deviation of a case's difficulty, which all systems share.
DIFFICULTY = 0.7


def crossed(**sizes):
    """A template with every filling of its tags."""
    return dict(zip(sizes, np.indices(sizes.values()).reshape(len(sizes), -1), strict=True))


def several_templates(chance):
    """Six templates of unequal size. All have an adjective, and every second one a noun."""
    parts = []
    for number, size in enumerate([12, 10, 8, 12, 10, 8]):
        tags = crossed(adjective=size, noun=8)
        tags["noun"] = tags["noun"] if number % 2 else np.full(8 * size, -1)
        parts.append(tags | {"template": np.full(8 * size, number)})
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def clusters(count, mean, deviation):
    """Documents whose lengths are log-normal."""

    def draw(chance):
        sizes = np.ceil(chance.lognormal(np.log(mean) - deviation**2 / 2, deviation, count))
        return {"document": np.repeat(np.arange(count), sizes.astype(int))}

    return draw


def tag_of(name, codes):
    values = [f"{name.rstrip('12')} {code}" for code in range(codes.max() + 1)]
    return Tag(np.flatnonzero(codes >= 0), codes[codes >= 0], values)


@dataclass(frozen=True)
class Design:
    """A kind of test set.

    Attributes:
        tags: Draws each case's value of each tag; -1 is none.
        gap: How much easier the better configuration finds everything, when there is a real gap.
        effects: For each tag, the deviation of a configuration's own luck with each value.
        seeds: How many outputs each configuration has.
        seed_effect: The deviation of a seed's luck with all cases.
        ease: The base's mean ease.
    """

    tags: Callable
    gap: float
    effects: dict = field(default_factory=dict)
    seeds: int = 1
    seed_effect: float = 0.0
    ease: float = EASE

    def draw(self, chance, kind, gaps):
        """Draw a sample with a configuration for each gap, and give each one's true score."""
        tags = self.tags(chance)
        cases = len(next(iter(tags.values())))
        gold = np.ones(cases, int) if kind == "pass/fail" else 1 + chance.poisson(ITEMS - 1, cases)
        difficulty, outputs = chance.normal(0, DIFFICULTY, cases), []
        for gap in gaps:
            ease = self.ease + gap + difficulty
            lucks = {}
            for tag, deviation in self.effects.items():
                codes = tags[tag]
                # A word has the same luck in `adj1` as in `adj2`.
                drawn = chance.normal(0, deviation, codes.max() + 1)
                luck = lucks.setdefault(tag.rstrip("12"), drawn)[codes]
                ease = ease + np.where(codes < 0, chance.normal(0, deviation, cases), luck)
            for _ in range(self.seeds):
                right = chance.binomial(gold, ndtr(ease + chance.normal(0, self.seed_effect)))
                outputs.append(
                    np.column_stack([right, gold, gold + chance.poisson(SPURIOUS, cases)])
                )
        read = merge_alike({name: tag_of(name, c) for name, c in tags.items() if c.max() >= 0})
        counts = np.array(outputs, dtype=float)
        sample = Sample(NAMES, np.ones(cases, int), counts, unit_tags=read)
        deviation = np.linalg.norm([1, DIFFICULTY, self.seed_effect, *self.effects.values()])
        scale = 1 if kind == "pass/fail" else 2 * ITEMS / (2 * ITEMS + SPURIOUS)
        return sample, scale * ndtr((self.ease + np.array(gaps)) / deviation)


def untagged(cases):
    return lambda chance: {"none": np.full(cases, -1)}


def template(chance):
    return crossed(adjective=20, noun=10)


def two_slots(chance):
    """A template with two different words of one lexicon."""
    first, second = crossed(adj1=15, adj2=15).values()
    return {"adj1": first[first != second], "adj2": second[first != second]}


def few_adjectives(chance):
    return crossed(adjective=10, noun=18)


DESIGNS = {
    "200 independent cases": Design(untagged(200), 0.5),
    "30 independent cases": Design(untagged(30), 1.3),
    "20 x 10, no tag matters": Design(template, 0.6),
    "one tag": Design(template, 1.2, {"adjective": 1}),
    "one tag, all or nothing": Design(few_adjectives, 30, {"adjective": 10}),
    "one tag, nearly all change": Design(few_adjectives, 40, {"adjective": 10}, ease=-14),
    "two tags": Design(template, 1.7, {"adjective": 1, "noun": 0.8}),
    "two slots, one lexicon": Design(two_slots, 2.4, {"adj1": 0.8, "adj2": 0.8}),
    "several templates": Design(
        several_templates, 1.7, {"template": 0.5, "adjective": 0.7, "noun": 0.5}
    ),
    "12 unequal clusters": Design(clusters(12, 20, 1), 1.7, {"document": 0.7}),
    "40 documents": Design(clusters(40, 15, 0.6), 0.5, {"document": 0.4}),
    "3 seeds": Design(untagged(600), 0.6, seeds=3, seed_effect=0.15),
    "5 seeds": Design(untagged(600), 0.4, seeds=5, seed_effect=0.15),
    "5 seeds, 40 documents": Design(clusters(40, 15, 0.6), 0.5, {"document": 0.4}, 5, 0.15),
}
# For tables and trends.
FAMILY_DESIGNS = {
    "independent cases": Design(untagged(400), 0.65),
    "40 documents": Design(clusters(40, 15, 0.6), 0.8, {"document": 0.4}),
}


def outputs_of(sample, *numbers):
    return Sample(NAMES, sample.times, sample.counts[list(numbers)], unit_tags=sample.unit_tags)


def pair_rates(design, kind, trials):
    """False alarms and power, and how often the intervals of a change and a score cover."""
    chance, metrics = np.random.default_rng(1), [METRICS[kind]] * 2 * design.seeds
    found = []
    for _ in range(trials):
        equal = compare(metrics, design.draw(chance, kind, [0, 0])[0], design.seeds)
        sample, truth = design.draw(chance, kind, [0, design.gap])
        unequal = compare(metrics, sample, design.seeds)
        row = {
            "false alarms": equal.p < ALPHA,
            "power": unequal.p < ALPHA and unequal.delta > 0,
            "covers 0": equal.low <= 0 <= equal.high,
            "covers the gap": unequal.low <= truth[1] - truth[0] <= unequal.high,
        }
        if design.seeds == 1:
            low, high, _ = score_interval(metrics[0], outputs_of(sample, 1), "all", is_share=True)
            row["covers a score"] = low <= truth[1] <= high
        found.append(row)
    return {name: np.mean([row[name] for row in found]) for name in found[0]}


def table_rates(design, kind, trials, systems=20):
    """How often any of 20 equal systems is called worse than the best, and one that is worse."""
    chance, metric = np.random.default_rng(2), METRICS[kind]

    def worse(gaps):
        sample, _ = design.draw(chance, kind, gaps)
        scores = [
            metric.value(dict(zip(NAMES, sums, strict=True))) for sums in sample.counts.sum(1)
        ]
        best = int(np.argmax(scores))
        others = [number for number in range(systems) if number != best]
        p_values = [compare([metric] * 2, outputs_of(sample, best, n), 1).p for n in others]
        return {n for n, p in zip(others, against_the_best(p_values), strict=True) if p < ALPHA}

    return {
        "false alarms": np.mean([bool(worse([0] * systems)) for _ in range(trials)]),
        "power": np.mean(
            [0 in worse([-design.gap] + [0] * (systems - 1)) for _ in range(trials // 4)]
        ),
    }


def trend_rates(design, kind, trials, points=30):
    """How often a flat trend of 30 runs has any mark, and a real drop halfway has its own."""
    chance, metrics = np.random.default_rng(3), [METRICS[kind]] * 2

    def marks(gaps):
        sample, _ = design.draw(chance, kind, gaps)
        steps = [compare(metrics, outputs_of(sample, *pair), 1) for pair in pairwise(range(points))]
        adjusted = holm([step.p if step.delta < 0 else 1 for step in steps])
        return {number for number, p in enumerate(adjusted, 1) if p < ALPHA}

    dropping = [0] * (points // 2) + [-design.gap] * (points // 2)
    return {
        "false alarms": np.mean([bool(marks([0] * points)) for _ in range(trials)]),
        "power": np.mean([points // 2 in marks(dropping) for _ in range(trials // 4)]),
    }


def detection_rate(kind, cases, trials):
    """How often the change that equal systems' diff calls detectable is detected, if it is real."""
    chance, metrics = np.random.default_rng(4), [METRICS[kind]] * 2
    design = Design(untagged(cases), 0)
    equal = (compare(metrics, design.draw(chance, kind, [0, 0])[0], 1) for _ in range(50))
    gaps = np.linspace(0, -3, 3000)
    truth = Design(untagged(1), 0).draw(chance, kind, gaps)[1]
    gap = np.interp(np.median([delta.detectable for delta in equal]), truth[0] - truth, gaps)
    unequal = (compare(metrics, design.draw(chance, kind, [0, gap])[0], 1) for _ in range(trials))
    return {"power": np.mean([delta.p < ALPHA for delta in unequal])}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials

    def report(name, kind, rates):
        print(
            f"{name:36}{kind:11}" + ", ".join(f"{what} {rate:.1%}" for what, rate in rates.items())
        )

    for kind in METRICS:
        for name, design in DESIGNS.items():
            report(name, kind, pair_rates(design, kind, trials))
        for cases in (50, 500):
            report(f"detectable in {cases} cases", kind, detection_rate(kind, cases, trials))
        for name, design in FAMILY_DESIGNS.items():
            report(f"tables of 20, {name}", kind, table_rates(design, kind, trials // 4))
            report(f"trends of 30, {name}", kind, trend_rates(design, kind, trials // 4))


if __name__ == "__main__":
    main()
