"""Telling the user's own runs from other people's, so that `resume` knows when to ask.

Anything in a store can be forged. So each run carries a seal: an HMAC of all that decides what it
executes, made with a key that is kept in the user's home and never in the store.
"""

import contextlib
import hmac
import json
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runtally.records.runs import Run


def make_seal(
    uuid: str, evaluator: str, options: Mapping[str, Any], folder: str, config: str | None
) -> str | None:
    """Sign a run's identity and options with the user's key, which is created on first use.

    Returns:
        None if there is no key and none can be saved.
    """
    return _sign(_read_key() or _create_key(), uuid, evaluator, options, folder, config)


def is_own(run: Run) -> bool:
    """Tell whether a run was sealed with this user's key, and its options are unchanged since."""
    origin = run.provenance
    what = (run.uuid, run.evaluator, run.options, origin.folder, origin.config)
    return run.seal is not None and run.seal == _sign(_read_key(), *what)


def _sign(key: bytes | None, *what: object) -> str | None:
    message = json.dumps(what, sort_keys=True).encode()
    return hmac.new(key, message, "sha256").hexdigest() if key else None


def state_folder() -> Path:
    """Return the folder in the user's home where runtally keeps what belongs to no store."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "runtally")


def _key_file() -> Path:
    return state_folder() / "key"


def _read_key() -> bytes | None:
    try:
        return _key_file().read_bytes() or None
    except (OSError, RuntimeError):
        return None


def _create_key() -> bytes | None:
    """Save a new random key, and return the key that is then on disk.

    It is linked into place, so that first runs which race each other all get one complete key.
    """
    with contextlib.suppress(OSError, RuntimeError):
        file = _key_file()
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = file.with_name(secrets.token_hex(8))
        try:
            partial.touch(mode=0o600)
            partial.write_text(secrets.token_hex(32), encoding="ascii")
            file.hardlink_to(partial)
        finally:
            partial.unlink()
    return _read_key()
