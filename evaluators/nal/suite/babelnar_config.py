"""BabelNAR's `.hjson` files: those that launch a reasoner, and those that name a test."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from runtally.plugin import InputError
from runtally.plugin.files.hjson_file import HjsonFile, load_hjson
from runtally.plugin.files.paths import locate

SUFFIXES = (".hjson", ".json")
_KEYS = (
    *("description", "translators", "command", "preludeNAL", "userInput", "inputMode"),
    *("autoRestart", "strictMode", "shortFloatEpoch", "websocket", "$schema"),
)


@dataclass(frozen=True)
class BabelNarFile:
    """A parsed launch or test file. Its accessors raise `InputError` for a malformed value."""

    file: HjsonFile

    @property
    def warnings(self) -> list[str]:
        """A warning for each unknown key. BabelNAR ignores those, so they are no errors here."""
        unknown = [
            *self.file.unknown_keys(_KEYS),
            *self.file.unknown_keys(("cmd", "cmdArgs", "currentDir"), "command"),
        ]
        return [str(fault) for fault in unknown]

    @property
    def tolerance(self) -> Decimal | None:
        """`shortFloatEpoch`: by how much a truth value may differ. None if it is not set."""
        text = self.text("shortFloatEpoch")
        try:
            if text is None or 0 <= Decimal(text) <= 1:
                return None if text is None else Decimal(text)
        except InvalidOperation:
            pass
        where = self.file.where("shortFloatEpoch")
        raise InputError(f"shortFloatEpoch is '{text}'", where=where, hint="Write 0 to 1.")

    @property
    def translator(self) -> str:
        """The name of BabelNAR's input translator in lower case, such as `opennars`, or empty."""
        named: Any = self.file.data.get("translators", "")
        return str(named.get("in", "") if isinstance(named, dict) else named).lower()

    def text(self, *keys: str) -> str | None:
        """Return the text under nested keys, or None if there is none."""
        value = self.file.table(*keys[:-1]).get(keys[-1])
        if value is not None and not isinstance(value, str):
            raise InputError(f"'{keys[-1]}' must be text", where=self.file.where(*keys))
        return value

    def path(self, *keys: str) -> Path | None:
        """Return the path under nested keys, relative to this file. It may have backslashes."""
        text = self.text(*keys)
        return None if text is None else locate(self.file.path.parent, text.replace("\\", "/"))

    def command(self) -> list[str]:
        """Return the program and the arguments that a launch file starts."""
        program = self.text("command", "cmd")
        arguments = self.file.table("command").get("cmdArgs", [])
        if not program:
            hint = "A launch file has command: { cmd: ..., cmdArgs: [...] }."
            raise InputError("starts no reasoner", where=self.file.path, hint=hint)
        if not isinstance(arguments, list) or not all(isinstance(a, str) for a in arguments):
            where = self.file.where("command", "cmdArgs")
            raise InputError("'cmdArgs' must be a list of texts", where=where)
        return [program, *arguments]


def load_babelnar(path: Path) -> BabelNarFile:
    """Read one of BabelNAR's `.hjson` or `.json` files.

    Raises:
        InputError: It cannot be read or parsed.
    """
    return BabelNarFile(load_hjson(path))


def with_known_suffix(path: Path) -> Path:
    """Add `.hjson` or `.json` to a path that exists only with it, as BabelNAR does."""
    candidates = (Path(f"{path}{suffix}") for suffix in SUFFIXES)
    return path if path.exists() else next((c for c in candidates if c.is_file()), path)
