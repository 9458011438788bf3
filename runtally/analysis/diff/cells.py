"""The results of the systems in a diff, side by side in DuckDB."""

from collections.abc import Callable, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from runtally.analysis.duckdb.results import ResultsFile, literal
from runtally.analysis.duckdb.session import Session, named_sql, scan
from runtally.records.diffs import Side
from runtally.records.errors import StoreError

Value = TypeVar("Value")

# Machines are shared. Past this DuckDB spills to disk, and what cannot spill is given more.
_MEMORY = "160MB"
_COLUMNS = "position, key, name, fingerprint, rule, status, steps, seconds, score, answer, measured"


class Cells:
    """Runs a diff's queries, which read these views:

    - `cells` has a row for each side and case. A side is known by its index in `sides`.
    - `base` and `other` have the results of one pair, as `duckdb/results.py` describes them. Their
      struct `location` packs a case's groups and tags, which is quick to group by; the macros
      `base_places` and `other_places` unpack it into a list of `{tag, value}`.
    """

    def __init__(self, store_path: Path, rules: Mapping[Side, Mapping[str, str]]) -> None:
        """`rules` has every side, in order, with its entry of `pairing.unlike_rules`."""
        sides = list(rules)
        self._store_path, self._sides, self._rules = store_path, sides, rules
        self.comparison_groups = [
            list(members) for _, members in groupby(sides, key=lambda side: side.comparison_group)
        ]
        self._session = Session(store_path)
        self._session.duck.execute(f"SET memory_limit = '{_MEMORY}'")
        self._files: dict[str, ResultsFile] = {}
        self._pair: tuple[Side, Side] | None = None

    def query(
        self, name: str, pair: tuple[Side, Side] | None = None, **parameters: Any
    ) -> list[Any]:
        """Run a query of `duckdb/sql/` and return its rows. See `use` for `pair`."""
        return self.use(lambda session: session.rows(named_sql(name), parameters), pair)

    def use(self, work: Callable[[Session], Value], pair: tuple[Side, Side] | None = None) -> Value:
        """Call `work` with the views in place; `pair` is what `base` and `other` should hold.

        Raises:
            StoreError: If it fails even with more memory and the Parquet files written anew.
        """
        try:
            try:
                self._attach(pair)
                return work(self._session)
            except duckdb.Error as error:
                self._session.duck.execute("RESET memory_limit")
                # Unless memory was short, the cache may be damaged, or gone.
                if not isinstance(error, duckdb.OutOfMemoryException):
                    self._session.cache.rebuild = True
                    self._files, self._pair = {}, None
                self._attach(pair)
                return work(self._session)
        except (duckdb.Error, OSError) as error:
            raise StoreError(f"the comparison failed: {error}", where=self._store_path) from error

    def _attach(self, pair: tuple[Side, Side] | None) -> None:
        if not self._files:
            runs = {side.run.name: side.run for side in self._sides}
            self._files = {name: self._session.results_file(run) for name, run in runs.items()}
            self._create_cells()
        if pair and pair != self._pair:
            for role, side in zip(("base", "other"), pair, strict=True):
                self._create_side(role, side)
            self._pair = pair

    def _create_cells(self) -> None:
        index = self._sides.index
        selects = [
            f"""SELECT {index(side)} AS side, {side.comparison_group} AS comparison_group,
                    {len(members)} AS sides, {index(members[0])} AS base_side, {_COLUMNS},
                    ifnull(groups[1], grp) AS grp, {self._files[side.run.name].places()} AS places
                {self._results_of(side)}"""
            for members in self.comparison_groups
            for side in members
        ]
        self._session.duck.execute(f"CREATE OR REPLACE VIEW cells AS {' UNION ALL '.join(selects)}")

    def _create_side(self, role: str, side: Side) -> None:
        file = self._files[side.run.name]
        self._session.duck.execute(
            f"""CREATE OR REPLACE VIEW {role} AS
                SELECT *, struct_pack({", ".join(file.place_columns)}) AS location
                {self._results_of(side)};
                CREATE OR REPLACE MACRO {role}_places(location) AS {file.places("location.")}"""
        )

    def _results_of(self, side: Side) -> str:
        results = scan(self._files[side.run.name].path)
        if rules := self._rules[side]:
            marks = (f"WHEN {literal(group)} THEN {literal(rule)}" for group, rule in rules.items())
            results = f"""(SELECT *, CASE grp {" ".join(marks)} END AS rule FROM {results})"""
        else:
            results = f"(SELECT *, NULL::text AS rule FROM {results})"
        return f"FROM {results} WHERE system = {side.number}"
