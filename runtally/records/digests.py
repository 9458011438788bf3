"""Hashes that name texts, fingerprints and signatures."""

import hashlib
import json


def digest(data: bytes) -> str:
    """Return the SHA-256 of some bytes in hexadecimal, which is also a stored text's name."""
    return hashlib.sha256(data).hexdigest()


def short_digest(value: object) -> str:
    """Return a 16-character hash of any JSON value, whatever the order of its keys."""
    return digest(json.dumps(value, sort_keys=True).encode())[:16]
