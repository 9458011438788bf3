"""Writing the JSON file of the directive `''save-outputs`."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runtally.evaluators.nal.suite.expectation import Output
from runtally.plugin import InputError
from runtally.plugin.files.text import read_bytes


def save_outputs(outputs: Sequence[Output], path: Path, reasoner: str) -> None:
    """Write a test's outputs in BabelNAR's format.

    Args:
        outputs: What the reasoner has printed so far.
        path: The file to write.
        reasoner: A name to put before the extension, so that each reasoner has a file; or empty.

    Raises:
        InputError: The file cannot be written, or exists and holds something else.
    """
    if reasoner:
        safe_name = re.sub(r"[^\w.-]", "_", reasoner)
        path = path.parent / f"{path.stem}.{safe_name}{path.suffix}"
    try:
        if path.exists() and not _holds_outputs(path):
            hint = "Choose another name, or remove it."
            raise InputError(
                "is not a file of outputs, so it is not replaced", where=path, hint=hint
            )
        text = json.dumps([_entry(output) for output in outputs], ensure_ascii=False, indent=1)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", where=path) from error


def _holds_outputs(path: Path) -> bool:
    """Tell whether a file is empty or holds saved outputs, so that it may be replaced."""
    try:
        entries = json.loads(read_bytes(path) or b"[]") if path.is_file() else None
    except (ValueError, RecursionError):
        return False
    return isinstance(entries, list) and all(
        isinstance(entry, dict) and "content" in entry for entry in entries
    )


def _entry(output: Output) -> dict[str, Any]:
    entry: dict[str, Any] = {"type": output.type, "content": output.line}
    if output.sentence:
        entry["narsese"] = str(replace(output.sentence, offset=""))
    if output.operation:
        entry["operation"] = [output.operation.head[1:], *map(str, output.operation.parts)]
    return entry
