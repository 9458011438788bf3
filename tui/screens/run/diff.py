"""The Diff tab: the chosen systems of a run, compared."""

from runtally.analysis.seeds import group_seeds
from runtally.tui.screens.diff import DiffList
from runtally.tui.screens.run.tab import OpenRun, Tab


class DiffTab(DiffList, Tab):
    """Compares the systems that the tabs show. The first that was chosen is the base."""

    NAME = "Diff"

    def __init__(self, shared: OpenRun) -> None:
        super().__init__(shared)
        self._compared_for: tuple[object, ...] = ()

    def show_run(self) -> None:
        """Compare anew if other systems or another metric were chosen, or the run has ended."""
        shared, run = self.shared, self.shared.run
        references = [f"{run.uuid}:{system}" for system in self._systems()] or [run.uuid]
        if (wanted := (references, shared.metric, run.status)) != self._compared_for:
            self._compared_for = wanted
            is_main = shared.metric == run.layout.main_metric
            self.compare_anew(references, metrics=() if is_main else shared.metric.name)
        else:
            self.relist()

    def _systems(self) -> list[str]:
        """List the systems to compare, the base first, or none for the whole run."""
        shared, systems = self.shared, self.shared.run.systems
        if len(shared.chosen) == 1:
            return [*(s for s in shared.ranked if s not in shared.chosen)][:1] + shared.chosen
        if shared.chosen:
            return shared.chosen
        has_seeds = len(group_seeds([(shared.run, name) for name in systems], None, [])) < len(
            systems
        )
        # The best is set against the other, so that its lead is the change.
        return shared.systems[::-1] if shared.has_many and not has_seeds else []
