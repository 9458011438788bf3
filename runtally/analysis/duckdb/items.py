"""A run's items as an Arrow table, which its evaluator rebuilds from what the store keeps."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa

from runtally.analysis.duckdb.parquet import TableParts
from runtally.records.errors import RuntallyError, StoreError, describe
from runtally.records.items import ItemChunk, ItemTable
from runtally.records.runs import Run

_ARROW_TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "texts": pa.list_(pa.string()),
    "integers": pa.list_(pa.int64()),
}


@dataclass(frozen=True)
class ItemSource:
    """An evaluator's items, as far as analysis needs to know that evaluator.

    Attributes:
        evaluator: Its name.
        table: What it declares.
        version: That of its package, since another may rebuild other items.
        read: Gives one run's items.
    """

    evaluator: str
    table: ItemTable
    version: str
    read: Callable[[Run], Iterable[ItemChunk]]

    @property
    def schema(self) -> pa.Schema:
        """The columns of the Parquet file."""
        own = {name: _ARROW_TYPES[kind] for name, kind in self.table.columns.items()}
        return pa.schema({"system": pa.string(), "position": pa.int64()} | own)

    @property
    def cache_version(self) -> str:
        """Text that changes whenever a cached file would be out of date."""
        return f"{self.version} {self.table.version} {dict(self.table.columns)}"

    def read_table(self, run: Run) -> TableParts:
        """Ask the evaluator for a run's items.

        Raises:
            StoreError: While the parts are read, if the evaluator cannot rebuild them.
        """
        schema = self.schema

        def parts() -> Iterator[pa.Table]:
            try:
                for chunk in self.read(run):
                    if isinstance(chunk, Mapping):
                        yield pa.Table.from_pydict(dict(chunk), schema)
                    else:
                        yield pa.Table.from_pylist(list(chunk), schema)
            except (RuntallyError, LookupError, TypeError, ValueError) as error:
                message = f"the {self.table.name} of run {run.name} cannot be read"
                raise StoreError(f"{message}: {describe(error)}") from error

        return schema, parts()
