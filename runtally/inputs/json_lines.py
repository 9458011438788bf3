"""JSON objects, one a line or in a list."""

import json
import re
from collections.abc import Iterator
from typing import Any

from runtally.records.errors import InputError

_BETWEEN = re.compile(r"[\s,\[\]]*")


def json_objects(text: str, where: object) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with the line on which it starts. They may be spread over several lines."""
    decoder = json.JSONDecoder()
    line, counted, position = 1, 0, 0
    while (position := _BETWEEN.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, position)
        counted = position
        hint = "Write one JSON object a line, or a list of them."
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            place = f"{where}:{error.lineno}"
            raise InputError(f"is not JSON: {error.msg}", where=place, hint=hint) from error
        except (RecursionError, ValueError) as error:
            raise InputError("is too deep or too long", where=f"{where}:{line}") from error
        if not isinstance(value, dict):
            raise InputError("is not a JSON object", where=f"{where}:{line}", hint=hint)
        yield line, value
