"""Finding lines that are valid Hjson, but probably do not mean what their author meant.

Text without quotes runs to the end of its line, and a line break or nothing at all may stand for
a comma. So the parser accepts many slips, and gives other values than those that were written.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from hjson import HjsonDecoder
from hjson.decoder import JSONArray, JSONObject, getNext, make_scanner, scanKeyName

from runtally.records.errors import InputError

# The library's reader of one value: from the text and an offset to the value and its end.
_Scan = Callable[[str, int], tuple[Any, int]]

_MOST_FAULTS = 100
_COMMENT = re.compile(r"[\s,](?:#|//|/\*)|/\*\s")
_KEY_AND_COLON = re.compile(r"[^\s:,{}\[\]]+\s*:")
_FURTHER_KEY = re.compile(r""",\s*["']?([^\W\d]\w*)["']?\s*:(?:\s|["'\[{\d])""")
_LIST_OF_WORDS = re.compile(r"[\w'-]+(?:,\s*[\w'-]+)+")
_NUMBER_WITH_COMMAS = re.compile(r"-?(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+,\d+)[ \t]*$", re.MULTILINE)


class _Value(NamedTuple):
    """A value's place in the text. `unquoted` is the value if it is text without quotes, or ''."""

    start: int
    end: int
    unquoted: str
    is_container: bool


class TrapFinder:
    """Watches the library parse a text, and collects a fault for each ambiguous line.

    Args:
        path: The file, for the places of the faults.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._faults: dict[int, InputError] = {}
        self._text = ""

    @property
    def faults(self) -> list[InputError]:
        """The faults of the last parse, in the order of their lines, even if it raised an error."""
        return [self._faults[line] for line in sorted(self._faults)]

    def parse(self, text: str, **options: Any) -> Any:
        """Parse as `hjson.loads` does with these options."""
        self._text, self._faults = text, {}
        decoder = HjsonDecoder(**options)
        decoder.parse_object, decoder.parse_array = self._parse_object, self._parse_list
        decoder.scan_once, decoder.scan_object_once = make_scanner(decoder)
        return decoder.decode(text)

    def _parse_object(
        self, state: tuple[str, int], encoding: str, strict: bool, scan: _Scan, *hooks: Any
    ) -> Any:
        opened = reached = state[1]

        def scan_member(text: str, start: int) -> tuple[Any, int]:
            nonlocal reached
            sign, key_start = getNext(text, reached)
            key, key_end = scanKeyName(text, key_start + (sign == ","))
            if text[start : start + 1] in ("", ",", "}", "]"):
                self._lacks_value(key, key_end)
            parsed, value = self._scan(scan, start)
            if _KEY_AND_COLON.match(value.unquoted) and not self._on_one_line(key_end, start):
                self._lacks_value(key, key_end)
            elif value.unquoted:
                self._check_unquoted(value, opened)
            reached = value.end
            return parsed, value.end

        return JSONObject(state, encoding, strict, scan_member, *hooks)

    def _parse_list(self, state: tuple[str, int], scan: _Scan) -> Any:
        opened = state[1]
        previous: _Value | None = None

        def scan_item(text: str, start: int) -> tuple[Any, int]:
            nonlocal previous
            parsed, item = self._scan(scan, start)
            if previous and self._on_one_line(previous.end, start):
                self._check_neighbours(previous, item)
            elif not self._on_one_line(opened, start):
                self._check_first_on_line(item)
            if item.unquoted:
                self._check_unquoted(item, opened)
            previous = item
            return parsed, item.end

        return JSONArray(state, scan_item)

    def _scan(self, scan: _Scan, start: int) -> tuple[Any, _Value]:
        parsed, end = scan(self._text, start)
        # The loader keeps numbers as a subclass of str.
        is_unquoted = type(parsed) is str and self._text[start] not in "\"'"
        is_container = isinstance(parsed, dict | list)
        return parsed, _Value(start, end, parsed if is_unquoted else "", is_container)

    def _check_unquoted(self, value: _Value, opened: int) -> None:
        """Look for syntax that the text has swallowed. Its object or list begins at `opened`."""
        words = value.unquoted
        ends_in_bracket = any(
            words.endswith(closing) and words.count(closing) > words.count(opening)
            for opening, closing in ("[]", "{}")
        )
        if _COMMENT.search(words):
            part, remedy = "the comment", "Put the comment on a line of its own"
        elif words.endswith(","):
            part, remedy = "the final comma", "Remove it"
        elif ends_in_bracket and self._on_one_line(opened, value.start):
            part, remedy = "the closing bracket", "Put each text before it in quotes"
        elif key := _FURTHER_KEY.search(words):
            part, remedy = f"the key '{key[1]}'", "Put it on a line of its own"
        else:
            return
        hint = f"{remedy}; or, if it is meant as text, put the whole value in quotes."
        self._add(value.start, f"{part} would become part of the value '{_short(words)}'", hint)

    def _check_neighbours(self, first: _Value, second: _Value) -> None:
        """Report two list items on one line that may be one text which begins like a value."""
        has_comma = getNext(self._text, first.end)[0] == ","
        if second.unquoted or not (has_comma or (first.is_container and second.is_container)):
            self._splits(first.start)

    def _check_first_on_line(self, item: _Value) -> None:
        """Report a list item whose commas are ambiguous, such as `1,000` or `a, b`."""
        if _NUMBER_WITH_COMMAS.match(self._text, item.start):
            self._splits(item.start)
        elif _LIST_OF_WORDS.fullmatch(item.unquoted):
            hint = "Write one item a line; or, if it is one, put it in quotes."
            self._add(item.start, f"'{_short(item.unquoted)}' would be one item of the list", hint)

    def _splits(self, start: int) -> None:
        line = self._text[start : start + 100].split("\n")[0].rstrip()
        hint = (
            'If it is one text, put all of it in quotes, with \\" for a quote inside.'
            " If not, put each item in quotes, with commas between."
        )
        self._add(start, f"{_short(line)!r} would be split into several items of the list", hint)

    def _lacks_value(self, key: str, key_end: int) -> None:
        hint = "Give it one, or remove it. If the next line is its value, put that in quotes."
        self._add(key_end, f"the key '{key}' has no value", hint)

    def _on_one_line(self, start: int, end: int) -> bool:
        return self._text.rfind("\n", start, end) < 0

    def _add(self, offset: int, message: str, hint: str) -> None:
        if len(self._faults) < _MOST_FAULTS:
            line = self._text.count("\n", 0, offset) + 1
            fault = InputError(message, where=f"{self._path}:{line}", hint=hint)
            self._faults.setdefault(line, fault)


def _short(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:77]}..."
