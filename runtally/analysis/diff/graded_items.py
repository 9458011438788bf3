"""The items, such as attachments, that one system has right and another wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from runtally.analysis.duckdb.items import ItemSource
from runtally.analysis.duckdb.results import literal
from runtally.analysis.duckdb.session import Session, scan
from runtally.analysis.duckdb.versions import pair_versions
from runtally.analysis.duckdb.views import quoted
from runtally.records.diffs import Match, Pair, Side
from runtally.records.items import ItemGrading, ItemSummary, MovedItem
from runtally.records.runs import Run

_MOST_KINDS = 20


class ItemComparison:
    """Compares the items of a diff's pairs, on the cases that both sides have unedited.

    Args:
        store_path: The user's store.
        runs: The diff's runs, in its order.
        source: The evaluator's items.
        grading: Which of them are right.
    """

    def __init__(
        self, store_path: Path, runs: Sequence[Run], source: ItemSource, grading: ItemGrading
    ) -> None:
        self._store_path, self._runs = store_path, runs
        self._source, self._grading = source, grading
        self._files: dict[tuple[str, bool], str] = {}

    def summary(self, pair: Pair) -> ItemSummary:
        """Count what a pair's other side fixed and broke.

        Raises:
            StoreError: If the items cannot be rebuilt.
        """
        kinds: dict[str | None, Counter[str]] = {c: Counter() for c in ("fixed", "broken", None)}
        for match in pair.matches:
            query = "SELECT change, mistake, count(*) FROM compared GROUP BY ALL ORDER BY ALL"
            for change, mistake, count in self._rows(match, query):
                kinds[change][mistake] += count
        fixed, broken = kinds["fixed"], kinds["broken"]
        return ItemSummary(
            self._grading.name,
            sum(counts.total() for counts in kinds.values()),
            fixed.total(),
            broken.total(),
            dict(fixed.most_common(_MOST_KINDS)),
            dict(broken.most_common(_MOST_KINDS)),
        )

    def moved(self, pair: Pair, mistake: str | None = None) -> Iterator[MovedItem]:
        """Yield the items that were fixed or broken, in the order of their cases.

        Args:
            pair: One of the diff's pairs.
            mistake: Only those with this kind of mistake.

        Raises:
            StoreError: If the items cannot be rebuilt.
        """
        wanted = "true" if mistake is None else f"mistake = {literal(mistake)}"
        query = f"""SELECT key, item, change, mistake FROM compared
            WHERE change IS NOT NULL AND {wanted} ORDER BY position, item"""
        for match in pair.matches:
            for row in self._rows(match, query):
                yield MovedItem(match.base.label, match.other.label, *row)

    @cached_property
    def _session(self) -> Session:
        """A session apart from the diff's, so that a screen can page through cases meanwhile."""
        session = Session(self._store_path)
        pair_versions(session, self._runs)
        return session

    def _rows(self, match: Match, query: str) -> list[Any]:
        """Run a query on `compared`, which has each item that both sides were judged on."""

        def run() -> list[Any]:
            base, other = (
                self._session.results_of(s.run, s.system) for s in (match.base, match.other)
            )
            return self._session.rows(
                f"""WITH shared AS (
                    SELECT other.key, base.position AS base_position, other.position
                    FROM {base} AS base JOIN {other} AS other USING (key)
                    WHERE NOT edited(base, other)
                ), compared AS (
                    SELECT shared.key, shared.position, new.item,
                        CASE WHEN new.correct > old.correct THEN 'fixed'
                            WHEN new.correct < old.correct THEN 'broken' END AS change,
                        if(new.correct, old.mistake, new.mistake) AS mistake
                    FROM shared
                    JOIN ({self._graded(match.base)}) AS old ON old.position = base_position
                    JOIN ({self._graded(match.other)}) AS new
                        ON new.position = shared.position AND new.identity = old.identity
                ) {query}"""
            )

        return self._session.frugally(run)

    def _graded(self, side: Side) -> str:
        """Write SQL for a side's judged items."""
        table, grading = self._source.table, self._grading
        # Finding a file checks all its bytes. After a failure, the cache rebuilds it.
        state = side.run.name, self._session.cache.rebuild
        if state not in self._files:
            self._files[state] = self._session.items_file(side.run, self._source)
        identity = ", ".join(map(quoted, table.identity))
        item = ", ".join(map(quoted, dict.fromkeys([*table.identity, *table.shown])))
        return f"""
            SELECT position, struct_pack({identity}) AS identity, struct_pack({item}) AS item,
                {grading.correct} AS correct,
                if({grading.correct}, NULL, {grading.mistake}) AS mistake
            FROM {scan(self._files[state])}
            WHERE system = {literal(side.system)} AND ({grading.correct}) IS NOT NULL"""
