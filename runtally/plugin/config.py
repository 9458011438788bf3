"""`runtally.hjson`: named reasoners, models and jobs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtally.plugin.files.hjson_file import HjsonFile, load_hjson
from runtally.records.errors import InputError, raise_together

FILE_NAME = "runtally.hjson"
SECTIONS = ("reasoners", "models", "jobs")


@dataclass(frozen=True)
class Entry:
    """One named thing. Whoever uses it says which keys `values` may have."""

    section: str
    name: str
    enabled: bool
    values: Mapping[str, Any]
    file: HjsonFile

    @property
    def folder(self) -> Path:
        return self.file.path.parent

    def where(self, *keys: str) -> str:
        return self.file.where(self.section, self.name, *keys)


@dataclass(frozen=True)
class Config:
    path: Path | None = None
    entries: tuple[Entry, ...] = ()

    def section(self, name: str) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.entries if entry.section == name}


def find_config(start: Path) -> Path | None:
    candidates = (folder / FILE_NAME for folder in (start, *start.parents))
    return next((path for path in candidates if path.is_file()), None)


def load_config(path: Path | None) -> Config:
    if path is None:
        return Config()
    file = load_hjson(path)
    raise_together(file.unknown_keys(SECTIONS))
    entries = (_entry(file, section, name) for section in SECTIONS for name in file.table(section))
    return Config(path, tuple(entries))


def _entry(file: HjsonFile, section: str, name: str) -> Entry:
    values = dict(file.table(section, name))
    enabled = values.pop("enabled", True)
    if not isinstance(enabled, bool):
        where = file.where(section, name, "enabled")
        raise InputError(f"'enabled' is '{enabled}'", where=where, hint="Write true or false.")
    return Entry(section, name, enabled, values, file)
