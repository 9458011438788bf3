"""Text files as people save them."""

import codecs
import hashlib
import re
from pathlib import Path

from runtally.records.errors import InputError
from runtally.records.runs import Input

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LINE_END = re.compile(r"\r\n?")


def unreadable(path: Path, error: OSError) -> InputError:
    hint = "Check the path." if isinstance(error, FileNotFoundError) else ""
    return InputError(f"cannot be read: {error.strerror}", where=path, hint=hint)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error


def hash_file(path: Path) -> Input:
    try:
        with path.open("rb") as file:
            return Input(str(path), hashlib.file_digest(file, "sha256").hexdigest())
    except OSError as error:
        raise unreadable(path, error) from error


def decode(data: bytes, where: object) -> str:
    """UTF-8, or what a byte-order mark announces, with every line ending as a line feed."""
    return _LINE_END.sub("\n", decode_exactly(data, where).removeprefix("\ufeff"))


def decode_exactly(data: bytes, where: object) -> str:
    """For a text that offsets point into: line ends stay, and so does UTF-8's byte-order mark."""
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
