"""Text files as people save them."""

import codecs
import hashlib
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from runtally.records.digests import digest
from runtally.records.errors import InputError
from runtally.records.runs import Input

MOST_BYTES = 2 << 30
# A reasoner's command may name a file of weights, which is hashed but never held.
MOST_HASHED_BYTES = 64 << 30

_PIECE_BYTES = 1 << 20
# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ARCHIVES = {
    b"\x1f\x8b": ("is a gzip file", "Unpack it first."),
    b"PK\x03\x04": ("is a zip file, or a workbook such as .xlsx", "Save it as CSV or text."),
}
# CR CR LF is what a program on Windows writes when it puts CRLF into a text file.
_LINE_END = re.compile(r"\r(?:\r?\n)?")


def unreadable(path: Path, error: OSError) -> InputError:
    hint = "Check the path." if isinstance(error, FileNotFoundError) else ""
    return InputError(f"cannot be read: {error.strerror}", where=path, hint=hint)


def too_large(where: object, most: int) -> InputError:
    size = f"{most >> 30} GiB" if most >> 30 else f"{most >> 20} MiB"
    hint = "Check that it is the right file, or split it."
    return InputError(f"is larger than the limit of {size}", where=where, hint=hint)


def read_bytes(path: Path, most: int = MOST_BYTES) -> bytes:
    return b"".join(_pieces_at(path, most))


def read_input(path: Path, most: int = MOST_BYTES) -> tuple[str, Input]:
    """The text, and the hash of the very bytes that it was read from."""
    data = read_bytes(path, most)
    return decode(data, path), Input(str(path), digest(data))


def read_stream(file: BinaryIO, where: object) -> bytes:
    """For standard input, which may never end."""
    return b"".join(_pieces(file, where, MOST_BYTES))


def hash_file(path: Path, most: int = MOST_HASHED_BYTES) -> Input:
    hashed = hashlib.sha256()
    for piece in _pieces_at(path, most):
        hashed.update(piece)
    return Input(str(path), hashed.hexdigest())


def _pieces_at(path: Path, most: int) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_size > most:
                raise too_large(path, most)
            if stat.S_ISCHR(status.st_mode) and not file.isatty() and file.read(1):
                raise InputError("is a device, not a file", where=path, hint="Check the path.")
            yield from _pieces(file, path, most)
    except OSError as error:
        raise unreadable(path, error) from error


def _pieces(file: BinaryIO, where: object, most: int) -> Iterator[bytes]:
    size = 0
    while piece := file.read(_PIECE_BYTES):
        if (size := size + len(piece)) > most:
            raise too_large(where, most)
        yield piece


def decode(data: bytes, where: object) -> str:
    """UTF-8, or what a byte-order mark announces, with every line ending as a line feed."""
    text = _LINE_END.sub("\n", decode_exactly(data, where))
    # Files joined with cat have a mark at the start of each.
    return text.removeprefix("\ufeff").replace("\n\ufeff", "\n")


def decode_exactly(data: bytes, where: object) -> str:
    """For a text that offsets point into: line ends stay, and so does UTF-8's byte-order mark."""
    for mark, (message, hint) in _ARCHIVES.items():
        if data.startswith(mark):
            raise InputError(message, where=where, hint=hint)
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    hint = "Save the file as UTF-8."
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"is not valid {encoding.upper()}"
        raise InputError(message, where=f"{where}:{line}", hint=hint) from error
    if "\0" in text:
        message = "holds NUL bytes, so it is binary, or UTF-16 without a byte-order mark"
        raise InputError(message, where=where, hint=hint)
    return text
