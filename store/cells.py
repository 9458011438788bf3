"""The results of some systems, attached to DuckDB as the view `cells`."""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from runtally.records.diffs import Side
from runtally.records.errors import StoreError
from runtally.store.parquet import (
    connect,
    interruptible,
    named_sql,
    run_file,
    scratch_folder,
    view_name,
)

Value = TypeVar("Value")

# Machines are shared. Past this DuckDB spills to disk, and what cannot spill is given more.
_MEMORY = "160MB"
_COLUMNS = (
    "position, key, name, fingerprint, status, steps, seconds, grp, score, answer, measured, places"
)


class Cells:
    """One row for each side and case. A side is known by its place in `sides`."""

    def __init__(self, home: Path, sides: Sequence[Side]) -> None:
        self._home, self._sides = home, sides
        self.lanes = [list(lane) for _, lane in groupby(sides, key=lambda side: side.lane)]
        self._scratch = scratch_folder(self)
        self._duck = connect(self._scratch)
        self._duck.execute(f"SET memory_limit = '{_MEMORY}'")
        self._attached = False

    def query(self, name: str, **parameters: Any) -> list[Any]:
        def rows() -> list[Any]:
            return self._duck.execute(named_sql(name), parameters).fetchall()

        return self.use(lambda duck: interruptible(duck, rows))

    def use(self, work: Callable[[duckdb.DuckDBPyConnection], Value]) -> Value:
        try:
            try:
                if not self._attached:
                    self._attach(rebuild=False)
                return work(self._duck)
            except duckdb.Error as error:
                self._duck.execute("RESET memory_limit")
                # Unless memory was short, the cache may be damaged, or gone.
                self._attach(rebuild=not isinstance(error, duckdb.OutOfMemoryException))
                return work(self._duck)
        except (duckdb.Error, OSError) as error:
            raise StoreError(f"the comparison failed: {error}", where=self._home) from error

    def _attach(self, *, rebuild: bool) -> None:
        duck, number = self._duck, self._sides.index
        for run in {side.run.uuid: side.run for side in self._sides}.values():
            file = run_file(duck, self._home, run, self._scratch, rebuild=rebuild)
            duck.read_parquet(file, hive_partitioning=False).create_view(view_name(run))
        selects = [
            f"""SELECT {number(side)} AS side, {side.lane} AS lane, {len(lane)} AS lane_size,
                    {number(lane[0])} AS lane_base, {_COLUMNS}
                FROM {view_name(side.run)} WHERE lead AND system = {side.number}"""
            for lane in self.lanes
            for side in lane
        ]
        duck.execute(f"CREATE OR REPLACE VIEW cells AS {' UNION ALL '.join(selects)}")
        self._attached = True
