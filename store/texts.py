"""Texts and logs, kept compressed and once, by content hash."""

from collections.abc import Sequence

import zstandard

from runtally.records.cases import Text
from runtally.records.digests import digest
from runtally.records.errors import StoreError
from runtally.store.database import Store

_PART_BYTES = 128 * 1024


class PendingTexts:
    """Texts compressed ahead of a transaction, so that it stays short."""

    def __init__(self) -> None:
        self._compressor = zstandard.ZstdCompressor(level=-1)
        self._parts: dict[str, list[bytes]] = {}

    def add(self, text: Text) -> str:
        """Compress a text, unless it is already waiting here, and return its digest."""
        name, data = text.digest, text.data
        if name not in self._parts:
            view = memoryview(data)
            starts = range(0, max(len(data), 1), _PART_BYTES)
            self._parts[name] = [
                self._compressor.compress(view[start : start + _PART_BYTES]) for start in starts
            ]
        return name

    def write(self, store: Store, run_id: int) -> None:
        """Store the texts that are new, and note that the run uses them all."""
        rows = [(name, *part) for name, parts in self._parts.items() for part in enumerate(parts)]
        store.insert("texts (sha256, part, zstd)", rows, "ON CONFLICT DO NOTHING")
        uses = [(run_id, name) for name in self._parts]
        store.insert("run_texts (run_id, sha256)", uses, "ON CONFLICT DO NOTHING")


def read_text(store: Store, name: str) -> bytes:
    """Read the text whose digest is `name`.

    Raises:
        StoreError: It is missing, or does not match its digest.
    """
    rows = store.rows("SELECT zstd FROM texts WHERE sha256 = ? ORDER BY part", [name])
    try:
        data = _decompress([row["zstd"] for row in rows])
    except (zstandard.ZstdError, TypeError):
        data = None
    if data is None or digest(data) != name:
        raise StoreError(f"the text {name[:12]} is missing or damaged", where=store.path)
    return data


def drop_texts(store: Store, run_id: int) -> None:
    """Delete the texts that only this run uses, except those that people's decisions are on."""
    store.db.conn.execute(
        """DELETE FROM texts WHERE sha256 IN (
               SELECT sha256 FROM run_texts AS mine WHERE run_id = :run AND NOT EXISTS (
                   SELECT 1 FROM run_texts WHERE sha256 = mine.sha256 AND run_id != :run))
           AND sha256 NOT IN (SELECT subject FROM decisions)""",
        {"run": run_id},
    )


def _decompress(parts: Sequence[bytes]) -> bytes:
    if any(zstandard.frame_content_size(part) > _PART_BYTES for part in parts):
        raise zstandard.ZstdError("a forged part could fill the memory")
    return b"".join(map(zstandard.ZstdDecompressor().decompress, parts))
