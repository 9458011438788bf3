"""Hashes that name texts, fingerprints and signatures."""

import hashlib
import json


def digest(data: bytes) -> str:
    """The name under which the store keeps a text."""
    return hashlib.sha256(data).hexdigest()


def short_digest(value: object) -> str:
    """A short hash of any JSON value, for fingerprints and signatures."""
    return digest(json.dumps(value, sort_keys=True).encode())[:16]
