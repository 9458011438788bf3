"""Reading the models' answers that earlier runs cached. `writer` adds to them with each batch."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtally.store.database import from_json, open_store, to_json


@dataclass(frozen=True)
class StoredCache:
    """The `Cache` in the store at `path`. It opens it for each call, so any thread may use it."""

    path: Path

    def look_up(self, owner: str, keys: Sequence[str]) -> dict[str, Any]:
        """Return the cached values for the keys that have one. A damaged value counts as none."""
        with open_store(self.path) as store:
            rows = store.rows(
                """SELECT key, value FROM cache
                   WHERE owner = ? AND key IN (SELECT value FROM json_each(?))""",
                [owner, to_json(keys)],
            )
        found = {}
        for row in rows:
            with suppress(ValueError):  # A damaged answer is asked for again.
                found[row["key"]] = from_json(row["value"])
        return found
