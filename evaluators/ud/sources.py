"""Where CoNLL-U comes from: a file, a gzipped file, standard input, or memory."""

import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from runtally.inputs.text import hash_file, read_bytes, read_stream, too_large, unreadable
from runtally.plugin import Context, Input, digest
from runtally.records.errors import InputError

STDIN = "-"
PIECE_BYTES = 2 << 20
MOST_BYTES = 8 << 30
# Treebanks shrink about tenfold. A small file may shrink as much as it likes.
MOST_SHRINKING, ANY_SHRINKING_BYTES = 100, 128 << 20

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
    return from_bytes("stdin", read_stream(sys.stdin.buffer, "stdin"))


def from_file(path: Path) -> Source:
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            return from_bytes(str(path), read_bytes(path))  # A pipe can be read only once.
    except OSError as error:
        raise unreadable(path, error) from error
    return Source(str(path), lambda: _pieces(path, None), lambda: hash_file(path, MOST_BYTES))


def from_bytes(name: str, data: bytes) -> Source:
    return Source(name, lambda: _pieces(Path(name), data), lambda: Input(name, digest(data)))


def _pieces(path: Path, data: bytes | None) -> Iterator[bytes]:
    try:
        with ExitStack() as stack:
            file: io.BufferedIOBase = stack.enter_context(
                path.open("rb") if data is None else io.BytesIO(data)
            )
            zipped = file.read(2) == _GZIP_MARK
            if (size := file.seek(0, io.SEEK_END)) > MOST_BYTES:
                raise too_large(path, MOST_BYTES)
            file.seek(0)
            if zipped:
                file = stack.enter_context(gzip.GzipFile(fileobj=file))
            while piece := file.read(PIECE_BYTES):
                if file.tell() > MOST_BYTES:
                    raise too_large(path, MOST_BYTES)
                if file.tell() > max(MOST_SHRINKING * size, ANY_SHRINKING_BYTES):
                    message = f"unpacks to more than {MOST_SHRINKING} times its size"
                    raise InputError(message, where=path, hint="If that is right, unpack it first.")
                yield piece
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        message = f"is a truncated or damaged gzip file ({error})"
        raise InputError(message, where=path, hint="Copy or compress it again.") from error
    except OSError as error:
        raise unreadable(path, error) from error
