"""Reading Hjson files, and refusing what the library would misread in silence."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hjson

from runtally.plugin.files.hjson_traps import TrapFinder
from runtally.plugin.files.json_lines import DEPTH_HINT, check_value, unique_keys
from runtally.plugin.files.text import read_input
from runtally.records.digests import digest
from runtally.records.errors import Faults, InputError, raise_together, suggest
from runtally.records.runs import Input

MOST_BYTES = 16 << 20

_QUOTING_HINT = (
    'A value without quotes runs to the end of its line: write ["a", "b"], not [a, b].'
    " One that begins with { or [ needs quotes too."
)


class _Numeral(str):
    """A number kept as the text that was written, since the test id 2.10 is not 2.1."""

    def __int__(self) -> int:
        # The library turns a float that equals its int() into one. Text never equals 0.
        return 0


@dataclass(frozen=True)
class HjsonFile:
    """A parsed Hjson file, which can say on which line a key stands.

    Attributes:
        path: The file.
        text: Its decoded content.
        data: Its top object. Numbers are kept as the text that was written.
        input: Its path and hash, to be recorded with a run.
    """

    path: Path
    text: str
    data: Mapping[str, Any]
    input: Input

    def where(self, *keys: str) -> str:
        """Return `FILE:LINE` of a nested key, or of as much of its path as can be found."""
        offset = 0
        for key in keys:
            found = _key_pattern(key).search(self.text, offset)
            if not found:
                break
            offset = found.end()
        return (
            f"{self.path}:{self.text.count(chr(10), 0, offset) + 1}" if offset else str(self.path)
        )

    def table(self, *keys: str) -> Mapping[str, Any]:
        """Return the object under these nested keys, or an empty one if a key is missing.

        Raises:
            InputError: One of the keys holds something other than an object.
        """
        found: Any = self.data
        for depth, key in enumerate(keys, 1):
            found = found.get(key, {})
            if not isinstance(found, dict):
                raise InputError(
                    f"'{key}' must be an object",
                    where=self.where(*keys[:depth]),
                    hint=f"Write {key}: {{ ... }}, with one key a line.",
                )
        return dict(found)

    def unknown_keys(self, known: Iterable[str], *keys: str) -> list[InputError]:
        """Return an error for each key that is not `known`, in the object under `keys`."""
        names = set(known)
        return [
            InputError(
                f"unknown key '{key}'", where=self.where(*keys, key), hint=suggest(key, names)
            )
            for key in self.table(*keys)
            if key not in names
        ]


def load_hjson(path: Path) -> HjsonFile:
    """Read an Hjson file that holds an object.

    Raises:
        InputError: With every ambiguous line, and the first error of syntax.
    """
    return _checked(path, *read_input(path, MOST_BYTES))


def load_bundled_hjson(path: Path) -> HjsonFile:
    """Do as `load_hjson` for a file of our own, whose encoding need not be detected."""
    data = path.read_bytes()
    return _checked(path, data.decode().replace("\r\n", "\n"), Input(str(path), digest(data)))


def _checked(path: Path, text: str, file: Input) -> HjsonFile:
    traps, bad_syntax = TrapFinder(path), Faults()
    with bad_syntax.caught():
        data = _parse_file(text, path, traps)
    # An ambiguous line is often the cause of an error further down, so it is named first.
    raise_together([*traps.faults, *bad_syntax])
    check_value(data, path)
    if not isinstance(data, dict):
        raise InputError("must hold an object", where=path, hint="Write key: value lines.")
    return HjsonFile(path, text, data, file)


def _parse_file(text: str, path: Path, traps: TrapFinder) -> Any:
    """Parse the text, turning each of the library's errors into an `InputError`."""
    try:
        try:
            data = _parse(text, traps)
        except hjson.HjsonDecodeError as error:
            if not error.msg.startswith("Extra data") or text.lstrip().startswith(("{", "[")):
                raise
            data = ""
        if isinstance(data, str):
            # Without outer braces, a syntax error makes the text one string, or is put on line 2.
            data = _parse("{" + text + "\n}", traps)
    except hjson.HjsonDecodeError as error:
        where = f"{path}:{min(error.lineno, text.count(chr(10)) + 1)}"
        raise InputError(f"bad hjson: {error.msg}", where=where, hint=_QUOTING_HINT) from error
    except IndexError as error:
        hint = "Close every ''', /* and bracket."
        raise InputError("bad hjson: the file ends too early", where=path, hint=hint) from error
    except ValueError as error:
        hint = "Write four hexadecimal digits after \\u, or \\\\ for a backslash."
        raise InputError("bad hjson: an escape is no character", where=path, hint=hint) from error
    except RecursionError as error:
        raise InputError("bad hjson: nested too deeply", where=path, hint=DEPTH_HINT) from error
    except InputError as fault:
        raise InputError(fault.message, where=path, hint=fault.hint) from None
    return data


def _parse(text: str, traps: TrapFinder) -> Any:
    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return unique_keys([(key, _plain(value)) for key, value in pairs])

    return traps.parse(text, object_pairs_hook=build, parse_float=_Numeral, parse_int=_Numeral)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, _Numeral) else value


def _key_pattern(key: str) -> re.Pattern[str]:
    return re.compile(rf"""(?:^|[{{,])[ \t]*["']?{re.escape(key)}["']?[ \t]*:""", re.MULTILINE)
