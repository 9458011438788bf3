"""Gives the bytes of CoNLL-U from a file, a gzipped file, standard input or memory."""

import gzip
import hashlib
import io
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from xxhash import xxh3_128

from runtally.plugin import Context, Input, InputError, digest
from runtally.plugin.files.text import read_bytes, read_stream, too_large, unreadable

STDIN = "-"
PIECE_BYTES = 2 << 20
MOST_BYTES = 8 << 30
# Treebanks shrink about tenfold. A small file may shrink as much as it likes.
MOST_SHRINKING, ANY_SHRINKING_BYTES = 100, 128 << 20

_GZIP_MARK = b"\x1f\x8b"


class FileChanged(InputError):
    """A file did not hold the same bytes each time that it was read."""


@dataclass(frozen=True)
class Source:
    """CoNLL-U that can be read several times, and gives the same bytes or raises `FileChanged`.

    Attributes:
        name: What messages call it.
        pieces: Yields its content from the start, unpacked, a few megabytes at a time.
        identify: Hashes it, for the run's list of inputs.
        is_mended: True for text from the store, whose rows have the standard columns whatever its
            comments say.
    """

    name: str
    pieces: Callable[[], Iterator[bytes]]
    identify: Callable[[], Input]
    is_mended: bool = False


class _Checksummed:
    """An open file, with a checksum of all that has been read from it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.checksum = xxh3_128()

    def read(self, size: int = -1) -> bytes:
        data = self._file.read(size)
        self.checksum.update(data)
        return data


class _File:
    """A file too large to hold, which is read once for its hash and again to be scored."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._checksums: set[bytes | None] = set()

    def identify(self) -> Input:
        """Hash the file as it is on disk."""
        hashed = hashlib.sha256()
        try:
            for piece in self.pieces(unpack=False):
                hashed.update(piece)
        except InputError:
            self._checksums.add(None)  # With no hash on record, no later content may be scored.
            raise
        return Input(str(self._path), hashed.hexdigest())

    def pieces(self, *, unpack: bool = True) -> Iterator[bytes]:
        """Yield the content. At its end, raise `FileChanged` if an earlier reading differed."""
        try:
            with self._path.open("rb") as file:
                checksum = yield from _pieces(self._path, file, unpack=unpack)
        except OSError as error:
            raise unreadable(self._path, error) from error
        self._checksums.add(checksum)
        if len(self._checksums) > 1:
            hint = "Run again once it is written, or score a copy."
            raise FileChanged("changed after the run began", where=self._path, hint=hint)


def open_source(written: str, context: Context) -> Source:
    """Open a path as the user wrote it, or standard input for `-`.

    Raises:
        InputError: Nothing is piped to standard input, or a pipe cannot be read.
    """
    if written != STDIN:
        return from_file(context.path(written))
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("'-' reads standard input, and nothing is piped in")
    return from_bytes("stdin", read_stream(sys.stdin.buffer, "stdin"))


def from_file(path: Path) -> Source:
    """Make a source of a file, which is not read until it is needed. A pipe is read at once."""
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            return from_bytes(str(path), read_bytes(path))  # A pipe can be read only once.
    except OSError as error:
        raise unreadable(path, error) from error
    file = _File(path)
    return Source(str(path), file.pieces, file.identify)


def from_bytes(name: str, data: bytes) -> Source:
    """Make a source of bytes in memory, which may be gzipped."""
    return Source(
        name, lambda: _pieces(Path(name), io.BytesIO(data)), lambda: Input(name, digest(data))
    )


def _pieces(path: Path, file: BinaryIO, *, unpack: bool = True) -> Generator[bytes, None, bytes]:
    """Yield the file's content, and return a checksum of its bytes as they are on disk."""
    zipped = unpack and file.read(2) == _GZIP_MARK
    if (size := file.seek(0, io.SEEK_END)) > MOST_BYTES:
        raise too_large(path, MOST_BYTES)
    file.seek(0)
    raw, done = _Checksummed(file), 0
    content = gzip.GzipFile(fileobj=cast(BinaryIO, raw), mode="rb") if zipped else raw
    try:
        while piece := content.read(PIECE_BYTES):
            if (done := done + len(piece)) > MOST_BYTES:
                raise too_large(path, MOST_BYTES)
            if zipped and done > max(MOST_SHRINKING * size, ANY_SHRINKING_BYTES):
                message = f"unpacks to more than {MOST_SHRINKING} times its size"
                raise InputError(message, where=path, hint="If that is right, unpack it first.")
            yield piece
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        message = f"is a truncated or damaged gzip file ({error})"
        raise InputError(message, where=path, hint="Copy or compress it again.") from error
    return raw.checksum.digest()
