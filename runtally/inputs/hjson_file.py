"""The one hjson loader. It refuses what the library would misread in silence."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hjson

from runtally.inputs.text import decode, read_bytes
from runtally.records.digests import digest
from runtally.records.errors import InputError, suggest
from runtally.records.runs import Input

_QUOTING_HINT = (
    'A value without quotes runs to the end of its line: write ["a", "b"], not [a, b].'
    " One that begins with { or [ needs quotes too."
)
_TRAILING_COMMENT = re.compile(r"\s(#|//)")


class _Numeral(str):
    """A number as it was written, since the test id 2.10 is not 2.1."""

    def __int__(self) -> int:
        # The library turns a float that equals its int() into one. Text never equals 0.
        return 0


@dataclass(frozen=True)
class HjsonFile:
    """A parsed file. Numbers arrive as the text that was written."""

    path: Path
    text: str
    data: Mapping[str, Any]
    input: Input

    def where(self, *keys: str) -> str:
        """The file and, if it can be found, the line of a nested key."""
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
        """The object under these keys, or an empty one."""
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
        names = set(known)
        return [
            InputError(
                f"unknown key '{key}'", where=self.where(*keys, key), hint=suggest(key, names)
            )
            for key in self.table(*keys)
            if key not in names
        ]

    def swallowed_comments(self) -> list[InputError]:
        return list(_swallowed_comments(self, self.data, ()))


def load_hjson(path: Path) -> HjsonFile:
    raw = read_bytes(path)
    text = decode(raw, path)
    try:
        try:
            data = _parse(text, path)
        except hjson.HjsonDecodeError as error:
            if not error.msg.startswith("Extra data") or text.lstrip().startswith(("{", "[")):
                raise
            data = ""
        if isinstance(data, str):
            # Without outer braces, a syntax error makes the text one string, or is put on line 2.
            data = _parse("{" + text + "\n}", path)
    except hjson.HjsonDecodeError as error:
        where = f"{path}:{min(error.lineno, text.count(chr(10)) + 1)}"
        raise InputError(f"bad hjson: {error.msg}", where=where, hint=_QUOTING_HINT) from error
    except IndexError as error:
        hint = "Close every ''', /* and bracket."
        raise InputError("bad hjson: the file ends too early", where=path, hint=hint) from error
    except RecursionError as error:
        raise InputError("bad hjson: nested too deeply", where=path) from error
    if not isinstance(data, dict):
        raise InputError("must hold an object", where=path, hint="Write key: value lines.")
    return HjsonFile(path, text, data, Input(str(path), digest(raw)))


def _parse(text: str, path: Path) -> Any:
    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        built: dict[str, Any] = {}
        for key, value in pairs:
            if key in built:
                raise InputError(f"the key '{key}' is set twice", where=path, hint="Remove one.")
            built[key] = _plain(value)
        return built

    return hjson.loads(text, object_pairs_hook=build, parse_float=_Numeral, parse_int=_Numeral)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, _Numeral) else value


def _key_pattern(key: str) -> re.Pattern[str]:
    return re.compile(rf"""(?:^|[{{,])[ \t]*["']?{re.escape(key)}["']?[ \t]*:""", re.MULTILINE)


def _swallowed_comments(file: HjsonFile, value: Any, keys: tuple[str, ...]) -> Iterator[InputError]:
    """In hjson, a comment after text without quotes becomes part of that text."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _swallowed_comments(file, item, (*keys, key))
    elif isinstance(value, list):
        for item in value:
            yield from _swallowed_comments(file, item, keys)
    elif isinstance(value, str) and _TRAILING_COMMENT.search(value):
        unquoted = rf"(?:^|[:\[,])[ \t]*{re.escape(value)}[ \t]*$"
        if "\n" not in value and re.search(unquoted, file.text, re.MULTILINE):
            yield InputError(
                f"the comment would become part of the value '{value}'",
                where=file.where(*keys),
                hint="Put the value in quotes, or the comment on a line of its own.",
            )
