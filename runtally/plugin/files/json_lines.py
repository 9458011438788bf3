"""Reading JSON objects, one a line or in a list, and refusing what `json` would misread."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from runtally.records.errors import InputError

MOST_DEPTH = 100
DEPTH_HINT = f"The limit is {MOST_DEPTH} levels; look for brackets that were opened by mistake."

_BETWEEN = re.compile(r"[\s,\[\]]*")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_HINT = "Write one JSON object a line, or a list of them."


def json_objects(text: str, where: object) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object in a text with the number of the line on which it starts.

    Args:
        text: Objects one after another, or a list of them. Each may span several lines.
        where: The file's name, for messages.

    Raises:
        InputError: Something is not a JSON object, repeats a key, or fails `check_value`.
    """
    decoder = json.JSONDecoder(object_pairs_hook=unique_keys)
    line, counted, end, open_lists = 1, 0, 0, 0
    while True:
        start = _BETWEEN.match(text, end).end()  # type: ignore[union-attr]
        open_lists += text.count("[", end, start) - text.count("]", end, start)
        if start == len(text):
            break
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, end = decoder.raw_decode(text, start)
            # Few objects could fail the check, and it is slow.
            brackets = text.count("[", start, end) + text.count("{", start, end)
            if brackets > MOST_DEPTH or _ESCAPED_SURROGATE.search(text, start, end):
                check_value(value, None)
        except json.JSONDecodeError as error:
            message = f"is not JSON: {error.msg.removesuffix(' at')}"
            if error.pos == start:
                message = f"{text[start : start + 40].splitlines()[0]!r} is not JSON"
            raise InputError(message, where=f"{where}:{error.lineno}", hint=_HINT) from error
        except RecursionError as error:
            raise _too_deep(f"{where}:{line}") from error
        except ValueError as error:
            hint = "Put it in quotes."
            raise InputError("has too long a number", where=f"{where}:{line}", hint=hint) from error
        except InputError as fault:
            raise InputError(fault.message, where=f"{where}:{line}", hint=fault.hint) from None
        if not isinstance(value, dict):
            raise InputError("is not a JSON object", where=f"{where}:{line}", hint=_HINT)
        yield line, value
    if open_lists > 0:
        hint = "The file may have been cut short; if not, end it with ]."
        raise InputError("the list is never closed", where=f"{where}:{line}", hint=hint)


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a dict from an object's pairs, and raise `InputError` if a key is repeated."""
    built = dict(pairs)
    if len(built) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key '{key}' is set twice", hint="Remove one.")
    return built


def _too_deep(where: object) -> InputError:
    return InputError("is nested too deeply", where=where, hint=DEPTH_HINT)


def check_value(value: Any, where: object) -> None:
    """Check that a parsed value can be processed and stored.

    Raises:
        InputError: It is nested over `MOST_DEPTH` levels, or a text has an unpaired surrogate.
    """
    level = [value]
    for _ in range(MOST_DEPTH + 1):
        holders = [item for item in level if isinstance(item, dict | list)]
        for item in level:
            if isinstance(item, str) and (found := _SURROGATE.search(item)):
                near = ascii(item[max(found.start() - 30, 0) : found.end()])
                hint = "It may be an emoji that was cut in two. Remove the escape, or complete it."
                raise InputError(f"{near} ends in half a character", where=where, hint=hint)
        if not holders:
            return
        level = [item for holder in holders for item in holder]
        level += [item for h in holders if isinstance(h, dict) for item in h.values()]
    raise _too_deep(where)
