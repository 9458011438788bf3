"""Optional libraries, and the command that installs them."""

import shlex
import sys
from collections.abc import Sequence
from importlib.util import find_spec

from runtally.records.errors import InputError


def require_extra(extra: str, modules: Sequence[str], wanted_by: str) -> None:
    if not all(map(find_spec, modules)):
        hint = f"Install it with: {install_command(extra)}"
        raise InputError(f"{wanted_by} needs the {extra} extra", hint=hint)


def install_command(extra: str) -> str:
    """For this very Python. runtally is installed there, so only the extra is fetched."""
    python = shlex.quote(sys.executable)
    installer = f"{python} -m pip install" if find_spec("pip") else f"uv pip install -p {python}"
    return f"{installer} 'runtally[{extra}]'"
