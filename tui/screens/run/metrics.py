"""Every metric of one group of a run."""

from collections.abc import Callable, Sequence

from rich.console import Group, RenderableType
from rich.text import Text
from textual.geometry import Size

from runtally.browser import Browser
from runtally.plugin.display import one_line, plain
from runtally.records.cases import ALL
from runtally.records.metrics import Metric
from runtally.records.runs import Run
from runtally.records.search import holds_words
from runtally.tui.screens.base import TableScreen
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.runs import metric_rows
from runtally.views.summaries import ranked_table


class MetricsScreen(TableScreen):
    """Lists a group's metrics for some systems, and passes the one that is opened to `choose`."""

    HELP = "Every metric, the major ones first. Open one to rank systems and grade cases by it."

    def __init__(
        self,
        bench: Browser,
        run: Run,
        group: str,
        systems: Sequence[str],
        choose: Callable[[Metric], None],
    ) -> None:
        super().__init__(bench, "Metrics")
        self._run, self._group, self._systems, self._choose = run, group, systems, choose

    def reload(self) -> None:
        """List the metrics that pass the filter, the major ones first."""
        run = self._run
        self.set_heading("Metrics", "" if self._group == ALL else f"in {self._group}")
        metrics = [metric for metric in run.layout.metrics if holds_words(metric.name, self.search)]
        metrics.sort(key=lambda metric: (metric != run.layout.main_metric, metric.minor))

        def cells(metric: Metric) -> list[Text]:
            ((_, *scores),) = metric_rows(run.scored_by(metric), self._group, [metric])
            return [one_line(metric.name), *(scores[run.systems.index(s)] for s in self._systems)]

        rows = Rows.of(
            ["Metric", *self._systems],
            metrics,
            cells,
            empty="No metric matches. Esc clears the filter.",
            right=range(1, len(self._systems) + 1),
        )
        self.table.show(rows)

    def describe(self, item: Metric, size: Size) -> tuple[str, RenderableType]:
        """Rank all the systems by a metric."""
        about = [plain(item.about, "dim")] if item.about else []
        return item.name, Group(*about, ranked_table(self._run, item, self._group, size.width))

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Hand over the chosen metric, and go back."""
        self._choose(event.item)
        self.leave()
