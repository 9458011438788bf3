"""Reading a Parquet file as rows of text, like those of any other table."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from runtally.plugin import InputError
from runtally.plugin.files.tables import Row

PARQUET = ".parquet"


def read_parquet(data: bytes, path: Path) -> tuple[list[Row], dict[str, Sequence[str]]]:
    """Parse a Parquet file. Columns that hold bytes, such as images, are left out.

    Returns:
        Its rows, numbered from 1; and, for each column that Hugging Face's `datasets` wrote as
        numbered classes, the names of those.

    Raises:
        InputError: It is no Parquet file, is damaged, or has two columns of one name.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        schema = file.schema_arrow
        if len(set(schema.names)) < len(schema.names):
            raise InputError("has two columns of one name", where=path, hint="Rename one.")
        table = file.read(use_threads=False)
        columns = {name: table[name].to_pylist() for name in table.column_names}
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        hint = "It may have been cut short, or be a Git LFS pointer."
        raise InputError(f"cannot be read as Parquet: {error}", where=path, hint=hint) from error
    texts = {}
    for name, values in columns.items():
        with suppress(TypeError, UnicodeDecodeError):
            texts[name] = list(map(_cell, values))
    rows = enumerate(zip(*texts.values(), strict=True), 1)
    named: list[Row] = [(number, dict(zip(texts, row, strict=True))) for number, row in rows]
    return named, _class_names((schema.metadata or {}).get(b"huggingface", b"{}"))


def _cell(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()  # Some writers do not mark their text as text.
    if isinstance(value, bool | float | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def _class_names(metadata: bytes) -> dict[str, Sequence[str]]:
    """Find the names of each `ClassLabel` column, and of each column of lists of those."""
    names: dict[str, Sequence[str]] = {}
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        for column, feature in json.loads(metadata)["info"]["features"].items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(inner, dict) and inner.get("_type") == "ClassLabel":
                names[column] = [str(name) for name in inner["names"]]
    return names
