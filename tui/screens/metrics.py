"""Every metric of one group of a run."""

from collections.abc import Callable

from runtally.browser import Browser
from runtally.plugin.display import one_line
from runtally.records.metrics import Metric
from runtally.records.runs import Run
from runtally.tui.screens.base import TableScreen, holds_words
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.runs import metric_rows, run_title


class MetricsScreen(TableScreen):
    """Lists a group's metrics for each system, and passes the one that is opened to `choose`."""

    HELP = "Every metric of one group, the major ones first. Open one to see it by group."

    def __init__(
        self, bench: Browser, run: Run, group: str, choose: Callable[[Metric], None]
    ) -> None:
        super().__init__(bench)
        self._run, self._group, self._choose = run, group, choose

    def reload(self) -> None:
        """List the metrics that pass the filter, the major ones first."""
        run = self._run
        self.set_text(".title", run_title(run) + one_line(f"  Metrics: {self._group}"))
        metrics = [metric for metric in run.layout.metrics if holds_words(metric.name, self.search)]
        metrics.sort(key=lambda metric: metric.minor)
        listed = list(zip(metrics, metric_rows(run, self._group, metrics), strict=True))
        rows = Rows.of(
            ["Metric", *run.systems],
            listed,
            lambda row: row[1],
            empty="No metric matches. Esc clears the filter.",
            right=range(1, len(run.systems) + 1),
        )
        self.table.show(rows)

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Hand over the chosen metric, and go back."""
        self._choose(event.item[0])
        self.leave()
