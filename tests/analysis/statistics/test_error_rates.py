"""The simulations of benchmarks/calibration.py, with fewer trials.

They are seeded. Over so few trials a true rate of 5% often comes out at 8%, so each design is
held to the bound plus two standard errors, and all of them together to the bound itself.
"""

import math
import runpy
from statistics import fmean
from types import SimpleNamespace

import pytest
from support import ROOT

calibration = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "calibration.py")))
TRIALS = 100
MOST_FALSE_ALARMS, LEAST_COVERAGE, LEAST_POWER = 0.07, 0.92, 0.4


def noise(rate, trials):
    return 2 * math.sqrt(rate * (1 - rate) / trials)


@pytest.mark.parametrize("kind", calibration.METRICS)
@pytest.mark.slow
def test_false_alarms_coverage_and_power_of_a_diff(kind):
    designs = calibration.DESIGNS.items()
    rates = {name: calibration.pair_rates(design, kind, TRIALS) for name, design in designs}
    covers = {
        name: [r for what, r in own.items() if "covers" in what] for name, own in rates.items()
    }
    for name, own in rates.items():
        assert own["false alarms"] <= MOST_FALSE_ALARMS + noise(MOST_FALSE_ALARMS, TRIALS), name
        assert min(covers[name]) >= LEAST_COVERAGE - noise(LEAST_COVERAGE, TRIALS), name
        assert own["power"] >= LEAST_POWER, name
    assert fmean(own["false alarms"] for own in rates.values()) <= MOST_FALSE_ALARMS
    assert fmean(rate for own in covers.values() for rate in own) >= LEAST_COVERAGE


@pytest.mark.parametrize("kind", calibration.METRICS)
@pytest.mark.parametrize("simulate", [calibration.table_rates, calibration.trend_rates])
@pytest.mark.slow
def test_false_alarms_and_power_of_tables_and_trends(simulate, kind):
    rates = simulate(calibration.FAMILY_DESIGNS["independent cases"], kind, 48)
    assert rates["false alarms"] <= MOST_FALSE_ALARMS
    assert rates["power"] >= LEAST_POWER


@pytest.mark.parametrize("kind", calibration.METRICS)
def test_the_detectable_change_is_detected_about_four_times_in_five(kind):
    assert 0.7 <= calibration.detection_rate(kind, 200, 200)["power"] <= 0.92


def test_the_simulation_would_catch_a_test_that_ignores_the_tags():
    design = calibration.DESIGNS["one tag"]

    class Untagged:
        seeds, gap = design.seeds, design.gap

        def draw(self, *arguments):
            sample, truth = design.draw(*arguments)
            return calibration.Sample(sample.names, sample.times, sample.counts), truth

    assert calibration.pair_rates(Untagged(), "pass/fail", TRIALS)["false alarms"] > 0.2
