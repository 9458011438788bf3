"""The part of the workbench in which people resolve ties."""

from collections.abc import Iterable, Mapping
from typing import Any

from runtally.runner.context import review_run
from runtally.workbench.base import Reference, WorkbenchBase


class Deciding(WorkbenchBase):
    """Lists a run's ties, and records decisions on them."""

    def ties(
        self,
        run: Reference,
        *,
        queue: str | None = None,
        blind: bool = False,
        share: str | None = None,
    ) -> list[dict[str, Any]]:
        """What `runtally ties --json` prints: the open ties, or another queue."""
        review = review_run(self.path, self._whole(run), None)
        if share is not None:
            review.take_share(share)
        return list(review.listing(queue, blind=blind).data)

    def tie_status(self, run: Reference) -> Any:
        """Say whether the open ties could change the ranking, as `ties --status --json` does."""
        return review_run(self.path, self._whole(run), None).status().data

    def decide(
        self,
        run: Reference,
        choices: Iterable[Mapping[str, Any]],
        *,
        by: str | None = None,
        settle: bool = False,
    ) -> Any:
        """Record decisions as `runtally ties --apply` does, and return what its `--json` prints."""
        placed = [(f"choice {number}", choice) for number, choice in enumerate(choices, 1)]
        return review_run(self.path, self._whole(run), by).apply(placed, settle=settle).data
