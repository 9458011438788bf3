"""Reading `runtally.hjson`, the configuration that names reasoners, models and jobs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runtally.records.errors import InputError, raise_together

if TYPE_CHECKING:
    from runtally.plugin.files.hjson_file import HjsonFile

FILE_NAME = "runtally.hjson"
SECTIONS = ("reasoners", "models", "jobs")


@dataclass(frozen=True)
class Entry:
    """One named reasoner, model or job.

    Attributes:
        section: One of `SECTIONS`.
        name: Its key in that section.
        enabled: False if the user has switched it off.
        values: Its other keys, not yet checked. `options.read_entry` checks them.
        file: The file that it is written in.
        worktree: Where a revision of it was built, if one was.
    """

    section: str
    name: str
    enabled: bool
    values: Mapping[str, Any]
    file: "HjsonFile"
    worktree: Path | None = None

    @property
    def folder(self) -> Path:
        """The folder where its relative paths start: its worktree, or the configuration's."""
        return self.worktree or self.file.path.parent

    def where(self, *keys: str) -> str:
        """Return `FILE:LINE` of the entry, or of a nested key in it, for a message."""
        return self.file.where(self.section, self.name, *keys)


@dataclass(frozen=True)
class Config:
    """A parsed configuration. Where there is no file, `path` is None and it has no entries.

    Attributes:
        path: Where the file is.
        entries: Its reasoners, models and jobs.
        file: Its content, from which the app reads the section `keys`.
    """

    path: Path | None = None
    entries: tuple[Entry, ...] = ()
    file: "HjsonFile | None" = None

    def section(self, name: str) -> dict[str, Entry]:
        """Return one section's entries by name, including those that are switched off."""
        return {entry.name: entry for entry in self.entries if entry.section == name}


def find_config(start: Path) -> Path | None:
    """Return the nearest `runtally.hjson` in `start` or a folder above it, if there is one."""
    candidates = (folder / FILE_NAME for folder in (start, *start.parents))
    return next((path for path in candidates if path.is_file()), None)


def load_config(path: Path | None) -> Config:
    """Read a configuration, or return an empty one if `path` is None.

    Raises:
        InputError: The file cannot be parsed, or has an unknown section.
    """
    if path is None:
        return Config()
    from runtally.plugin.files.hjson_file import load_hjson  # `--help` reads no configuration.

    file = load_hjson(path)
    raise_together(file.unknown_keys([*SECTIONS, "keys"]))
    entries = (_entry(file, section, name) for section in SECTIONS for name in file.table(section))
    return Config(path, tuple(entries), file)


def _entry(file: "HjsonFile", section: str, name: str) -> Entry:
    values = dict(file.table(section, name))
    enabled = values.pop("enabled", True)
    if not isinstance(enabled, bool):
        where = file.where(section, name, "enabled")
        raise InputError(f"'enabled' is '{enabled}'", where=where, hint="Write true or false.")
    return Entry(section, name, enabled, values, file)
