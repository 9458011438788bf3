"""The results of the systems in a diff, side by side in DuckDB."""

from collections.abc import Sequence
from typing import Any

from runtally.analysis.case_order import grade_columns
from runtally.analysis.duckdb.results import ResultsFile
from runtally.analysis.duckdb.session import Session, named_sql
from runtally.records.diffs import Side
from runtally.records.runs import Run

_COLUMNS = "position, key, name, fingerprint, rule, status, steps, seconds, score, answer, measured"


class Cells:
    """Runs a diff's queries, which read these views and tables:

    - `cells` has a row for each side and case. A side is known by its index among all sides.
      Its results are graded by `metric`, or by the main one, as in `grade_columns`.
    - `base` and `other` have the results of two sides, as `duckdb/results.py` describes them. Their
      struct `location` packs a case's groups and tags, which is quick to group by; the macros
      `base_places` and `other_places` unpack it into a list of `{tag, value}`.
    - `headings` counts the cases of those two by what became of them.
    """

    def __init__(
        self, session: Session, comparison_groups: Sequence[Sequence[Side]], metric: str | None
    ) -> None:
        self._session, self._groups, self._metric = session, comparison_groups, metric
        self._sides = [side for members in comparison_groups for side in members]
        self._files: list[ResultsFile] = []
        self._compared: tuple[Side, Side] | None = None

    def query(
        self, name: str, compared: tuple[Side, Side] | None = None, **parameters: Any
    ) -> list[Any]:
        """Run a query of `duckdb/sql/` and return its rows.

        Args:
            name: The query's file, without `.sql`.
            compared: The sides that `base`, `other` and `headings` are to hold.
            parameters: The values of the query's `$names`.

        Raises:
            StoreError: If it fails even with more memory and the Parquet files written anew.
        """

        def run() -> list[Any]:
            self._attach(compared)
            return self._session.rows(named_sql(name), parameters)

        return self._session.frugally(run)

    def _attach(self, compared: tuple[Side, Side] | None) -> None:
        files = [self._session.results_file(side.run) for side in self._sides]
        if files != self._files:
            self._create_cells()
            self._files, self._compared = files, None
        if compared and compared != self._compared:
            for role, side in zip(("base", "other"), compared, strict=True):
                self._create_side(role, side)
            self._session.rows(named_sql("pair_summary"))
            self._compared = compared

    def _create_cells(self) -> None:
        index, session = self._sides.index, self._session
        selects = [
            f"""SELECT {index(side)} AS side, {side.comparison_group} AS comparison_group,
                    {len(members)} AS sides, {index(members[0])} AS base_side, {_COLUMNS},
                    {self._grades(side.run)}, ifnull(groups[1], grp) AS grp,
                    {session.results_file(side.run).places()} AS places
                FROM {session.results_of(side.run, side.system)}"""
            for members in self._groups
            for side in members
        ]
        session.duck.execute(f"CREATE OR REPLACE VIEW cells AS {' UNION ALL '.join(selects)}")

    def _grades(self, run: Run) -> str:
        metric = run.metric(self._metric) if self._metric else run.layout.main_metric
        return grade_columns(run, metric)

    def _create_side(self, role: str, side: Side) -> None:
        file = self._session.results_file(side.run)
        self._session.duck.execute(
            f"""CREATE OR REPLACE VIEW {role} AS
                SELECT *, struct_pack({", ".join(file.place_columns)}) AS location
                FROM {self._session.results_of(side.run, side.system)};
                CREATE OR REPLACE MACRO {role}_places(location) AS {file.places("location.")}"""
        )
