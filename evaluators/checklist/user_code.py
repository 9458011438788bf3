"""Loading and calling users' Python: models, rules and perturbations named `MODULE:FUNCTION`."""

import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO

from runtally.plugin import Input, InputError, digest
from runtally.plugin.files.paths import locate
from runtally.plugin.files.text import hash_file, read_bytes

_lock = threading.Lock()
_real_stdout: list[TextIO] = []
# Each module's source as it was first seen. An edit to the file does not change the loaded code.
_sources: dict[ModuleType, Input] = {}


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Send what is printed to stderr, to keep users' prints out of our JSON.

    Unlike `contextlib.redirect_stdout`, it may be entered and left by several threads in any order.
    """
    with _lock:
        _real_stdout.append(_real_stdout[0] if _real_stdout else sys.stdout)
        sys.stdout = sys.stderr
    try:
        yield
    finally:
        with _lock:
            real = _real_stdout.pop()
            if not _real_stdout:
                sys.stdout = real


def load_object(spec: str, folder: Path, inputs: list[Input]) -> Any:
    """Import the object that `MODULE:NAME` names.

    Args:
        spec: MODULE is a module's name, or the path of a .py file. NAME may have dots.
        folder: Where the module is looked for before those that are installed.
        inputs: The module's source file is added to this list.

    Raises:
        InputError: The module cannot be imported, or lacks the name.
    """
    module_name, _, name = spec.removeprefix("py:").rpartition(":")
    if not module_name or not name:
        raise InputError(f"'{spec}' names no function", hint="Write MODULE:FUNCTION.")
    try:
        with printing_to_stderr():
            module = _load_module(module_name, folder)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        hint = f"Modules are looked for in {folder}, then among those installed."
        raise InputError(f"'{module_name}' cannot be imported: {error!r}", hint=hint) from error
    source = getattr(module, "__file__", None)
    if module not in _sources and source and Path(source).is_file():
        _sources[module] = hash_file(Path(source))
    if module in _sources:
        inputs.append(_sources[module])
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise InputError(f"'{module_name}' has no '{name}'") from None


def load_function(given: Any, folder: Path, inputs: list[Input]) -> Callable[..., Any]:
    """Return `given` if it is a function, or else load the one that it names, as `load_object`."""
    found = load_object(given, folder, inputs) if isinstance(given, str) else given
    if not callable(found):
        raise InputError(f"{given!r} is not a function")
    function: Callable[..., Any] = found
    return function


def call_user_function(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's rule or perturbation, and report what it raises as an `InputError`."""
    try:
        with printing_to_stderr():
            result = function(*arguments)
            return list(result) if isinstance(result, Iterator) else result
    except Exception as error:
        name = getattr(function, "__qualname__", repr(function))
        raise InputError(f"{name} raised {error!r}", hint="--debug shows where.") from error


def imported_neighbours(spec: str, folder: Path) -> list[Input]:
    """Hash the modules that this process has imported from the folder of the one that `spec` names.

    They are as much the model as that module is. Installed packages are left out.
    """
    file = _file_of(spec.rpartition(":")[0], folder)
    root, found = file.parent if file else folder, set()
    for name, module in list(sys.modules.items()):
        source = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if isinstance(source, str) and name.partition(".")[0] != "runtally":
            stem = root.joinpath(*name.split("."))
            if Path(source) in (stem.parent / f"{stem.name}.py", stem / "__init__.py"):
                found.add(Path(source))
    return [hash_file(path) for path in sorted(found)]


def is_imported(spec: str, folder: Path) -> bool:
    """Tell whether `spec` names a module that is imported already, and no file in `folder`."""
    module_name = spec.rpartition(":")[0]
    return module_name in sys.modules and _file_of(module_name, folder) is None


def _file_of(module_name: str, folder: Path) -> Path | None:
    beside = folder / f"{module_name}.py"
    return (
        locate(folder, module_name)
        if module_name.endswith(".py")
        else beside
        if beside.is_file()
        else None
    )


def _load_module(module_name: str, folder: Path) -> ModuleType:
    path = _file_of(module_name, folder)
    module_folder = str(path.parent if path else folder)
    if module_folder not in sys.path:
        sys.path.insert(
            0, module_folder
        )  # It stays: a model may import its neighbours when it is called.
    importlib.invalidate_caches()
    if path is None:
        return importlib.import_module(module_name)
    # Under its hash, so that an edited file, or another of that name, is never taken for it.
    code = read_bytes(path)
    name = f"{path.stem}_{digest(code)[:12]}_{abs(hash(path))}"
    if name not in sys.modules:
        module = ModuleType(name)
        module.__file__ = str(path)
        sys.modules[name] = module
        _sources[module] = Input(str(path), digest(code))
        try:
            exec(compile(code, str(path), "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
