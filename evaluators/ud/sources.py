"""Where CoNLL-U comes from: a file, a gzipped file, standard input, or memory."""

import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from runtally.inputs.text import hash_file, unreadable
from runtally.plugin import Context, Input, digest
from runtally.records.errors import InputError

STDIN = "-"
PIECE_BYTES = 2 << 20

_GZIP_MARK = b"\x1f\x8b"


@dataclass(frozen=True)
class Source:
    name: str
    pieces: Callable[[], Iterator[bytes]]
    identify: Callable[[], Input]


def open_source(written: str, context: Context) -> Source:
    if written != STDIN:
        return from_file(context.path(written))
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("'-' reads standard input, and nothing is piped in")
    return from_bytes("stdin", sys.stdin.buffer.read())


def from_file(path: Path) -> Source:
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            return from_bytes(str(path), path.read_bytes())  # A pipe can be read only once.
    except OSError as error:
        raise unreadable(path, error) from error
    return Source(str(path), lambda: _pieces(path, None), lambda: hash_file(path))


def from_bytes(name: str, data: bytes) -> Source:
    return Source(name, lambda: _pieces(Path(name), data), lambda: Input(name, digest(data)))


def _pieces(path: Path, data: bytes | None) -> Iterator[bytes]:
    try:
        with ExitStack() as stack:
            file: io.BufferedIOBase = stack.enter_context(
                path.open("rb") if data is None else io.BytesIO(data)
            )
            zipped = file.read(2) == _GZIP_MARK
            file.seek(0)
            if zipped:
                file = stack.enter_context(gzip.GzipFile(fileobj=file))
            while piece := file.read(PIECE_BYTES):
                yield piece
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        message = f"is a truncated or damaged gzip file ({error})"
        raise InputError(message, where=path, hint="Copy or compress it again.") from error
    except OSError as error:
        raise unreadable(path, error) from error
