"""Names for systems that are given as `NAME=VALUE` or as bare paths."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from runtally.plugin.files.paths import locate
from runtally.records.errors import InputError


def split_name(spec: str, folder: Path) -> tuple[str | None, str]:
    """Split `NAME=VALUE`, unless the whole is a path such as `lr=0.1/pred.txt`."""
    name, equals, value = spec.partition("=")
    is_path = os.path.exists(folder / spec)  # noqa: PTH110 - Path raises on too long a name.
    if not (name and equals and value) or "/" in name or is_path:
        return None, spec
    return name, value


def stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz") or path.name).stem


def default_names(paths: Sequence[Path]) -> list[str]:
    """Each folder's name or file's stem; where those collide, the parts that differ."""
    names = [path.name if path.is_dir() else stem(path) for path in paths]
    indexes_by_name = defaultdict(list)
    for index, name in enumerate(names):
        indexes_by_name[name].append(index)
    for indexes in indexes_by_name.values():
        if len({paths[index] for index in indexes}) > 1:
            differing = _differing_parts([paths[index].parts for index in indexes])
            for index, name in zip(indexes, differing, strict=True):
                names[index] = name
    return names


def system_names(given: Sequence[str | None], paths: Sequence[Path]) -> list[str]:
    """Those without a name of their own are told apart from each other."""
    defaults = iter(
        default_names([path for path, name in zip(paths, given, strict=True) if not name])
    )
    names = [name or next(defaults) for name in given]
    require_unique(names)
    return names


def named_paths(specs: Sequence[str], folder: Path) -> dict[str, Path]:
    split = [split_name(spec, folder) for spec in specs]
    paths = [locate(folder, value) for _, value in split]
    return dict(zip(system_names([name for name, _ in split], paths), paths, strict=True))


def require_unique(names: Sequence[str]) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            hint = "Give each its own name with NAME=VALUE."
            raise InputError(f"{times} systems are named '{name}'", hint=hint)


def _differing_parts(paths: list[tuple[str, ...]]) -> list[str]:
    for shared, rest in ((0, slice(1, None)), (-1, slice(None, -1))):
        while all(len(parts) > 1 and parts[shared] == paths[0][shared] for parts in paths):
            paths = [parts[rest] for parts in paths]
    return ["/".join(parts) for parts in paths]
