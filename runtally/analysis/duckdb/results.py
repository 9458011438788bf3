"""A run's results as an Arrow table: one row for each system and case.

Each count and each tag has a column of its own. They are numbered (`count_0`, `tag_0`), since
users name them and DuckDB would take `Name` and `name` for one column.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from runtally.analysis.duckdb.parquet import TableParts
from runtally.records.cases import ID_TAG
from runtally.records.runs import Run
from runtally.store.cases import NarrowResults, narrow_results, tag_names
from runtally.store.database import from_json, open_store_of

# Raise it whenever the columns change.
VERSION = "4"
# The key in a file's metadata under which its tags are named.
TAGS_KEY = "runtally.tags"

_TEXT, _TEXTS, _NUMBER = pa.string(), pa.list_(pa.string()), pa.float64()
_AS_STORED = {
    "position": pa.int64(),
    "system": pa.int32(),
    **dict.fromkeys(("key", "name", "grp", "fingerprint", "status", "answer"), _TEXT),
    "seconds": _NUMBER,
}
_DERIVED = {
    # The id that the case has in its own file, if any.
    "own_id": _TEXT,
    "steps": pa.list_(pa.int64()),
    # A hash of the counts, by which a diff sees that they differ.
    "score": pa.uint64(),
    # False if the system lacks the case's input, and so has no counts.
    "measured": pa.bool_(),
    # Where a result is divided among groups: those groups, and the counts that each gets.
    "groups": _TEXTS,
    "group_counts": pa.list_(pa.list_(_NUMBER)),
}
EMPTY = pa.schema(_AS_STORED | _DERIVED).empty_table()
# SQL for the groups that a result counts towards.
GROUPS = "ifnull({0}groups, if({0}grp = '', [], [{0}grp]))"


@dataclass(frozen=True)
class ResultsFile:
    """A run's results in Parquet.

    Attributes:
        path: The file, as DuckDB takes it.
        tags: The tags in the order of their columns, each with whether it holds lists.
    """

    path: str
    tags: Mapping[str, bool]

    @property
    def place_columns(self) -> list[str]:
        """The columns that say where a case lies: in which groups, and under which tags."""
        return ["grp", "groups", *(f"tag_{number}" for number in range(len(self.tags)))]

    def tag_values(self, tag: str, table: str = "") -> str:
        """Write SQL for the list of a case's values of a tag. `table` is a prefix such as `t.`."""
        column = f"{table}tag_{list(self.tags).index(tag)}"
        return (
            f"ifnull({column}, [])" if self.tags[tag] else f"if({column} IS NULL, [], [{column}])"
        )

    def places(self, table: str = "") -> str:
        """Write SQL for a case's groups and tags, as a list of `{tag, value}`.

        A group has no tag. `table` is a prefix for the columns, such as `t.`.
        """
        lists = {"NULL::text": GROUPS.format(table)}
        lists |= {literal(tag): self.tag_values(tag, table) for tag in self.tags}
        return " || ".join(
            f"[{{'tag': {tag}, 'value': v}} FOR v IN {values}]" for tag, values in lists.items()
        )


def literal(text: str) -> str:
    """Quote any text as a value in SQL."""
    return "('" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "')"


def read_results(store_path: Path, run: Run) -> TableParts:
    """Read a run's results from the store that holds it."""
    with open_store_of(store_path, run) as store:
        tags = tag_names(store, run)
    counts = {f"count_{number}": _NUMBER for number in range(len(run.layout.counts))}
    tagged = {f"tag_{n}": _TEXTS if is_list else _TEXT for n, is_list in enumerate(tags.values())}
    schema = pa.schema(
        _AS_STORED | _DERIVED | counts | tagged, metadata={TAGS_KEY: orjson.dumps(tags)}
    )

    def parts() -> Iterator[pa.Table]:
        with open_store_of(store_path, run) as store:
            for page in narrow_results(store, run):
                yield pa.table(_columns(page, len(counts), tags), schema=schema)

    return schema, parts()


def _columns(page: NarrowResults, count_names: int, tags: Mapping[str, bool]) -> list[Any]:
    """Turn a page into the columns of the schema, in its order."""
    counts, shares, cases_tags = map(_parsed, (page.counts, page.group_counts, page.tags))
    unmeasured = [None] * count_names
    scored = zip(page.group_counts, page.counts, strict=True)
    return [
        *(getattr(page, name) for name in _AS_STORED),
        [_tag_value(own.get(ID_TAG) if own else None, False) for own in cases_tags],
        _parsed(page.steps),
        [
            xxh3_64_intdigest((whole if share == "null" else share).encode())
            for share, whole in scored
        ],
        [row is not None for row in counts],
        [list(share) if share else None for share in shares],
        [list(share.values()) if share else None for share in shares],
        *zip(*(row or unmeasured for row in counts), strict=True),
        *(
            [_tag_value(own.get(tag) if own else None, is_list) for own in cases_tags]
            for tag, is_list in tags.items()
        ),
    ]


def _parsed(texts: Sequence[str]) -> list[Any]:
    """Parse a column of JSON texts in one call, which is several times faster than one by one."""
    return list(from_json(f"[{','.join(texts)}]"))


def _tag_value(value: Any, is_list: bool) -> str | list[str] | None:
    if value is None:
        return None
    if not is_list:
        return str(value)
    return [str(one) for one in (value if isinstance(value, list) else [value])]
