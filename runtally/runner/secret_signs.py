"""What looks like a password or a key. In NLP most tokens are neither."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise

_SURE = re.compile(
    r"(?:pass(?:word|wd|phrase)|secret|credentials?|(?:api|access|auth|private|secret)_?key"
    r"|(?:^|api|access|auth|bearer|bot|github|hf|http|hub|refresh|secret|session)_?token)$"
)
_PERHAPS = re.compile(r"(?:token|(?:^|_)(?:key|sig|signature|auth))$")
_VARIABLE = re.compile(r"(?:^|_)(?:TOKEN|SECRET|PASSWORD|PASSWD|(?:API)?KEY)(?:_|$)")
_RANDOM = re.compile(r"(?=[a-z]*[0-9])[a-z0-9]{8,}|[a-z]{20,}", re.IGNORECASE)
_NO_SECRET = re.compile(
    r"true|false|none|null|yes|no|[0-9]{1,5}|[<\[].*[>\]]|--.*|-.", re.IGNORECASE
)
_SHORTEST_VARIABLE = 8

_IN_AN_ADDRESS = re.compile(r"[?&]([\w-]+)=([^\s&\"']+)")
_IN_A_HEADER = re.compile(r"""([\w-]+)["']?: *["']?([\w.~+/=-]{8,})""")
_PASSWORDS = re.compile(r"""://[^\s/:@]*:([^\s/]+)@|Authorization: *\w+ +([^\s"']+)""", re.I)
_KEYS = re.compile(r"://([^\s/:@]+)@|Bearer +([\w.~+/=-]+)")
_PREFIXED = re.compile(r"(?<![\w/-])(?:sk-|hf_|gh[pos]_|glpat-|xox[bp]-)[\w-]+")


def secret_variables() -> dict[str, str]:
    """Their names, by their values."""
    return {
        value: name
        for name, value in sorted(os.environ.items())
        if _VARIABLE.search(name)
        and not value.startswith(("/", "~"))
        and (
            name.startswith("RUNTALLY_SECRET_")
            or (len(value) >= _SHORTEST_VARIABLE and (_RANDOM.search(value) or _tells(name, value)))
        )
    }


def in_text(text: str) -> Iterator[str]:
    yield from (found[1] or found[2] for found in _PASSWORDS.finditer(text))
    for found in _KEYS.finditer(text):
        if _RANDOM.search(value := found[1] or found[2]):
            yield value
    yield from (value for name, value in _IN_AN_ADDRESS.findall(text) if _tells(name, value))
    for name, value in _IN_A_HEADER.findall(text):
        # Prose has colons too.
        if _tells(name, value) and ("-" in name or _RANDOM.search(value)):
            yield value
    if len(words := _words(text)) > 1:
        yield from in_command(words)
        yield from (secret for word in words if " " in word for secret in in_text(word))


def prefixed_keys(text: str) -> list[str]:
    """The words that look like a well-known service's keys, such as `sk-...` or `hf_...`."""
    return [word for word in _PREFIXED.findall(text) if _RANDOM.search(word)]


def in_command(words: Sequence[str]) -> Iterator[str]:
    for word, following in pairwise([*words, ""]):
        name, equals, value = word.partition("=")
        if name in ("-u", "--user"):
            name, value = "password", (value or following).partition(":")[2]
            value = "" if value.startswith("//") else value
        elif not equals:
            value = following if name.startswith("-") else ""
        if value and _tells(name, value):
            yield value


def _tells(name: str, value: str) -> bool:
    spelt = name.lstrip("-").replace("-", "_").lower()
    if _NO_SECRET.fullmatch(value) or not spelt.isidentifier():
        return False
    return bool(_SURE.search(spelt) or (_PERHAPS.search(spelt) and _RANDOM.search(value)))


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()
