"""Optional libraries, and the command that installs them."""

import shlex
import sys
from collections.abc import Sequence
from importlib.util import find_spec

from runtally.records.errors import InputError


def require_extra(extra: str, modules: Sequence[str], wanted_by: str) -> None:
    """Check that an optional part of runtally is installed, without importing it.

    Args:
        extra: Its name in `pip install 'runtally[NAME]'`.
        modules: The modules that it provides.
        wanted_by: The option or feature that needs it, for the message.

    Raises:
        InputError: A module is missing. The hint is the command that installs it.
    """
    if not all(map(find_spec, modules)):
        hint = f"Install it with: {install_command(extra)}"
        raise InputError(f"{wanted_by} needs the {extra} extra", hint=hint)


def install_command(extra: str) -> str:
    """Return the shell command that adds an extra to the Python that is running."""
    python = shlex.quote(sys.executable)
    installer = f"{python} -m pip install" if find_spec("pip") else f"uv pip install -p {python}"
    return f"{installer} 'runtally[{extra}]'"
