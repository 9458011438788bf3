"""Reading files as bytes and as text, in any usual encoding and with a limit on their size."""

import hashlib
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from runtally.records.digests import digest
from runtally.records.errors import InputError
from runtally.records.runs import Input

MOST_BYTES = 2 << 30
# A reasoner's command may name a file of weights, which is hashed but never held.
MOST_HASHED_BYTES = 64 << 30

_PIECE_BYTES = 1 << 20
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
_ARCHIVES = {
    b"\x1f\x8b": ("is a gzip file", "Unpack it first."),
    b"PK\x03\x04": ("is a zip file, or a workbook such as .xlsx", "Save it as CSV or text."),
}
# CR CR LF is what a program on Windows writes when it puts CRLF into a text file.
_LINE_END = re.compile(r"\r(?:\r?\n)?")


def unreadable(path: Path, error: OSError) -> InputError:
    """Make the error for a file that the operating system would not read."""
    hint = "Check the path." if isinstance(error, FileNotFoundError) else ""
    return InputError(f"cannot be read: {error.strerror}", where=path, hint=hint)


def too_large(where: object, most: int) -> InputError:
    """Make the error for an input that has over `most` bytes."""
    size = f"{most >> 30} GiB" if most >> 30 else f"{most >> 20} MiB"
    hint = "Check that it is the right file, or split it."
    return InputError(f"is larger than the limit of {size}", where=where, hint=hint)


def read_bytes(path: Path, most: int = MOST_BYTES) -> bytes:
    """Return a file's content.

    Raises:
        InputError: It cannot be read, is a device, or has over `most` bytes.
    """
    with _opened(path, most) as file:
        return read_stream(file, path, most)


def read_input(path: Path, most: int = MOST_BYTES) -> tuple[str, Input]:
    """Return a file's decoded text, and an `Input` with the hash of the same bytes.

    Raises:
        InputError: As `read_bytes` and `decode` do.
    """
    data = read_bytes(path, most)
    return decode(data, path), Input(str(path), digest(data))


def read_stream(file: BinaryIO, where: object, most: int = MOST_BYTES) -> bytes:
    """Read a stream to its end. `where` names it in messages.

    Raises:
        InputError: It has over `most` bytes, as a pipe that never ends would.
    """
    pieces, size = [], 0
    while piece := file.read(_PIECE_BYTES):
        if (size := size + len(piece)) > most:
            raise too_large(where, most)
        pieces.append(piece)
    return b"".join(pieces)


def hash_file(path: Path, most: int = MOST_HASHED_BYTES) -> Input:
    """Return the path with the SHA-256 of its content, which is never held in memory whole."""
    with _opened(path, most) as file:
        return Input(str(path), hashlib.file_digest(file, "sha256").hexdigest())


@contextmanager
def _opened(path: Path, most: int) -> Iterator[BufferedReader]:
    """Open a file for reading, unless it is a device or has more than `most` bytes."""
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_size > most:
                raise too_large(path, most)
            if stat.S_ISCHR(status.st_mode) and not file.isatty() and file.read(1):
                raise InputError("is a device, not a file", where=path, hint="Check the path.")
            yield file
    except OSError as error:
        raise unreadable(path, error) from error


def decode(data: bytes, where: object, other_encodings: Sequence[str] = ()) -> str:
    """Turn bytes into text, with no byte-order mark and every line ending as a line feed.

    Args:
        data: The whole content of a file.
        where: The file's name, for messages.
        other_encodings: Those that are usual for this format, besides Unicode's.

    Raises:
        InputError: If the bytes are binary, or not valid in any of those encodings.
    """
    text = _LINE_END.sub("\n", decode_exactly(data, where, other_encodings))
    # Files joined with cat have a mark at the start of each.
    return text.removeprefix("\ufeff").replace("\n\ufeff", "\n")


def decode_exactly(data: bytes, where: object, other_encodings: Sequence[str] = ()) -> str:
    """Decode as `decode` does, but keep line ends and UTF-8's byte-order mark.

    Use it for a text that character offsets point into.
    """
    import chardet

    for mark, (message, hint) in _ARCHIVES.items():
        if data.startswith(mark):
            raise InputError(message, where=where, hint=hint)
    detected = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        include_encodings=[*_UNICODE, *other_encodings],
        no_match_encoding="utf-8",
    )["encoding"]
    # chardet names none for valid text that has escape codes or begins "%PDF-", as a user's may.
    # Without "-SIG", Python keeps UTF-8's mark.
    encoding = (detected or "utf-8").upper().removesuffix("-SIG")
    hint = "Save the file as UTF-8."
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"is not valid {encoding}"
        raise InputError(message, where=f"{where}:{line}", hint=hint) from error
    if "\0" in text:
        message = "holds NUL bytes, so it is binary, or UTF-16 without a byte-order mark"
        raise InputError(message, where=where, hint=hint)
    return text
