"""What a user sets once: keys in the configuration, and the theme that was last chosen."""

import contextlib
import pkgutil
import re
from importlib import import_module
from pathlib import Path

from textual.binding import Binding
from textual.keys import Keys, key_to_character

from runtally.plugin.config import Config
from runtally.plugin.files.outputs import write_files
from runtally.records.errors import InputError, raise_together, suggest
from runtally.runner.seals import state_folder

_MODIFIERS = re.compile(r"^(?:(?:ctrl|alt|shift)\+)+")
_NAMED_KEYS = {key.value for key in Keys}


def read_keymap(config: Config) -> dict[str, str]:
    """Check the configuration's `keys`, and return them as a keymap for Textual.

    Raises:
        InputError: With every unknown action and every key that does not exist.
    """
    if config.file is None or not (given := config.file.table("keys")):
        return {}
    faults = config.file.unknown_keys(action_names(), "keys")
    keymap = {}
    for action, value in given.items():
        keys = value if isinstance(value, list) and value else [value]
        for key in keys:
            if not (isinstance(key, str) and _is_key(key)):
                nearest = suggest(str(key), _NAMED_KEYS)
                hint = nearest if nearest.endswith("?") else 'Write "x", "f5" or ["x", "ctrl+x"].'
                where = config.file.where("keys", action)
                faults.append(InputError(f"'{key}' is no key", where=where, hint=hint))
        keymap[action] = ",".join("comma" if key == "," else str(key) for key in keys)
    raise_together(faults)
    return keymap


def action_names() -> set[str]:
    """Collect the id of every key binding of the app, which imports all its screens."""
    package = import_module("runtally.tui")
    found = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    return {
        binding.id
        for module in found
        for member in vars(import_module(module.name)).values()
        if isinstance(member, type) and member.__module__ == module.name
        for binding in getattr(member, "BINDINGS", ())
        if isinstance(binding, Binding) and binding.id
    }


def saved_theme() -> str:
    """Return the name of the theme that was last chosen, or an empty text."""
    try:
        return _theme_file().read_text(encoding="utf-8").strip()
    except (OSError, RuntimeError, UnicodeError):
        return ""


def save_theme(name: str) -> None:
    """Remember a theme. A home folder that cannot be written costs only that."""
    with contextlib.suppress(InputError, OSError, RuntimeError):
        _theme_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_files({_theme_file(): name.encode()})


def _theme_file() -> Path:
    return state_folder() / "theme"


def _is_key(name: str) -> bool:
    key = _MODIFIERS.sub("", name)
    return len(key) == 1 or key in _NAMED_KEYS or key_to_character(key) is not None
