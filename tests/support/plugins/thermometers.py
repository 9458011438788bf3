"""An outside evaluator whose metric is no share: the mean error of two thermometers."""

from runtally.plugin import (
    Batch,
    Case,
    Evaluator,
    Layout,
    Metric,
    Option,
    Plan,
    Result,
    System,
    Task,
)
from runtally.plugin.display import plain

MEAN_ERROR = Metric("MAE", {"sum": "sum", "n": "n"}, {"sum": 1}, {"n": 1}, higher_is_better=False)


class Thermometers(Evaluator):
    summary = "Mean absolute error."
    options = (Option("error", "The new thermometer's error on every case.", "number"),)

    def plan(self, options, context):
        cases = [Case(str(n), "", n, "same", tags={"side": "NS"[n % 2]}) for n in range(20)]
        errors = {"old": 0.25, "new": float(options["error"])}

        def run(stop):
            yield Batch([Result(s, case, "fail", [errors[s], 1]) for s in errors for case in cases])

        layout = Layout([System(name) for name in errors], ["sum", "n"], [MEAN_ERROR], {})
        return Plan(layout, [], [Task("all", run)])

    def render(self, view):
        return plain(view.case.key)


EVALUATOR = Thermometers()
