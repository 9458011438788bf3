"""Names for systems that are given as `NAME=VALUE` or as bare paths."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from runtally.plugin.files.paths import locate
from runtally.records.errors import InputError
from runtally.records.seeds import is_only_a_seed, split_seed


def split_name(spec: str, folder: Path) -> tuple[str | None, str]:
    """Split `NAME=VALUE` into its name and value.

    The name is None if there is none, or if the whole is a path, as `lr=0.1/pred.txt` may be.
    Relative paths start at `folder`.
    """
    name, equals, value = spec.partition("=")
    is_path = os.path.exists(folder / spec)  # noqa: PTH110 - Path raises on too long a name.
    # A slash before the sign means a path or an address, except in a name such as `base/seed1`.
    is_name = "/" not in name or (split_seed(name)[1] is not None and ":" not in name)
    if not (name and equals and value and is_name) or is_path:
        return None, spec
    return name, value


def stem(path: Path) -> str:
    """Return a file's name without its suffix, and without a `.gz` after that."""
    return Path(path.name.removesuffix(".gz") or path.name).stem


def default_names(paths: Sequence[Path]) -> list[str]:
    """Name each path by its folder's name or its file's stem.

    Paths that would share a name are named by the parts in which they differ: `a/x.txt` and
    `b/x.txt` become `a` and `b`. One that is named by a seed alone keeps its configuration, as
    `base/seed1` does.
    """
    names = [path.name if path.is_dir() else stem(path) for path in paths]
    names = [
        f"{path.parent.name}/{name}".lstrip("/") if is_only_a_seed(name) else name
        for path, name in zip(paths, names, strict=True)
    ]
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
    """Name the system at each path: by its entry in `given`, or else by `default_names`.

    Raises:
        InputError: Two systems would have the same name.
    """
    defaults = iter(
        default_names([path for path, name in zip(paths, given, strict=True) if not name])
    )
    names = [name or next(defaults) for name in given]
    require_unique(names)
    return names


def named_paths(specs: Sequence[str], folder: Path) -> dict[str, Path]:
    """Map systems' names to absolute paths, given `NAME=PATH` or a bare path for each.

    Raises:
        InputError: Two systems would have the same name.
    """
    split = [split_name(spec, folder) for spec in specs]
    paths = [locate(folder, value) for _, value in split]
    return dict(zip(system_names([name for name, _ in split], paths), paths, strict=True))


def require_unique(names: Sequence[str]) -> None:
    """Raise `InputError` if two systems have the same name."""
    for name, times in Counter(names).items():
        if times > 1:
            hint = "Give each its own name with NAME=VALUE."
            raise InputError(f"{times} systems are named '{name}'", hint=hint)


def _differing_parts(paths: list[tuple[str, ...]]) -> list[str]:
    """Join each path's parts, without those at either end that all the paths share."""
    for shared, rest in ((0, slice(1, None)), (-1, slice(None, -1))):
        while all(len(parts) > 1 and parts[shared] == paths[0][shared] for parts in paths):
            paths = [parts[rest] for parts in paths]
    return ["/".join(parts) for parts in paths]
