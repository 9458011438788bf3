"""A dialect that the configuration describes, for a reasoner that runtally has never heard of."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from runtally.evaluators.nal.narsese.parser import NarseseError, parse_term
from runtally.evaluators.nal.narsese.syntax import Sentence, Term
from runtally.evaluators.nal.reasoners.dialect import Dialect, all_dialects, without_colour
from runtally.evaluators.nal.suite.expectation import OUTPUT_TYPES, Output
from runtally.evaluators.nal.suite.script import Command, Script
from runtally.plugin import InputError, suggest
from runtally.plugin.config import Entry
from runtally.plugin.options import Option, read_options

_KEYS = (
    Option("sentinel", "", default="'sync {n}"),
    Option("reply", "", default="sync {n}"),
    Option("banner", "", default=""),
    Option("cycles", "", default="{n}"),
    Option("volume", "", default="*volume={n}"),
    Option("reset", "", many=True),
    Option("ask_again", "", many=True),
    Option("notation", "", choices=("standard", "ona"), default="standard"),
    Option("budgets", "", "flag", default=True),
)
# OpenNARS and its kin end a line with the cycle and the evidence, as in {3 : 1;2}.
_STAMP = r"(?:\s\{-?\d+\s*:[^}]*\}.*)?"
_OUTPUTS = {
    kind: rf"(?i:{kind})\s*:\s*(?P<{'operation' if kind == 'EXE' else 'narsese'}>.*?){_STAMP}$"
    for kind in OUTPUT_TYPES
}
_GROUPS = ("narsese", "f", "c", "operation")


class ConfiguredDialect(Dialect):
    """The dialect of a `cmd:` reasoner, or of an entry that has a `protocol`.

    Args:
        protocol: The keys that differ from the defaults, as configured or as a run recorded them.
        where: Gives the place of nested keys in the configuration, for messages.

    Raises:
        InputError: A key is unknown, or its value malformed.
    """

    name = "cmd"
    title = "the reasoner"
    takes_settings = True

    def __init__(
        self, protocol: Mapping[str, Any], where: Callable[..., str | None] = lambda *keys: None
    ) -> None:
        plain = {key: value for key, value in protocol.items() if key != "outputs"}
        self._keys = read_options(_KEYS, plain, where)
        for key in ("sentinel", "reply"):
            if not self._keys[key].strip():
                raise InputError(f"'{key}' is empty", where=where(key))
        if "{n}" not in self._keys["cycles"]:
            raise InputError("'cycles' must have {n} in it", where=where("cycles"))
        own = protocol.get("outputs", {})
        self._patterns = [
            (kind, _compile(kind, pattern, where("outputs", kind)))
            for kind, patterns in (
                dict(own) | {k: v for k, v in _OUTPUTS.items() if k not in own}
            ).items()
            for pattern in (patterns if isinstance(patterns, list) else [patterns])
        ]
        self.protocol = {**self._keys, "outputs": own}
        self.banner = self._keys["banner"]
        self.reset = self._keys["reset"] or None
        self._ona = all_dialects()["ona"] if self._keys["notation"] == "ona" else None
        self.reset_is_clean = self._ona is None
        self.style = "ona" if self._ona else ""

    def sentinel(self, number: int) -> tuple[str, str]:
        return self._line("sentinel", number), self._line("reply", number)

    def cycles_command(self, count: int) -> str:
        return self._line("cycles", count)

    def translate_command(self, command: Command, script: Script) -> Sequence[str] | None:
        if command.name == "VOL":
            return [self._line("volume", command.argument)] if self._keys["volume"] else []
        return self.reset if command.name == "RES" else None

    def ask_again(self, questions: Sequence[str]) -> Sequence[str]:
        lines = self._keys["ask_again"]
        return [line for one in lines for line in (questions if one == "{questions}" else [one])]

    def parse_output(self, line: str) -> Output | None:
        """Classify a line by the first pattern that matches. The defaults are tried last."""
        line = without_colour(line)
        for kind, pattern in self._patterns:
            if found := pattern.match(line.strip()):
                parts = {name: found.groupdict().get(name) or "" for name in _GROUPS}
                truth = ";".join(filter(None, (parts["f"], parts["c"])))
                narsese = parts["narsese"] + (f" %{truth}%" if parts["f"] else "")
                with suppress(NarseseError):
                    if parts["operation"]:
                        return Output(kind, line, narsese, parse_term(parts["operation"]))
                return Output(kind, line, narsese)
        return Output("OTHER", line)

    def require_supported(self, sentence: Sentence) -> None:
        if self._ona:
            self._ona.require_supported(sentence)
        else:
            super().require_supported(sentence)

    def format_input(self, sentence: Sentence) -> str:
        if self._ona:
            return self._ona.format_input(sentence)
        self.require_supported(sentence)
        return str(sentence if self._keys["budgets"] else replace(sentence, budget=()))

    def normalise(self, term: Term) -> Term:
        return self._ona.normalise(term) if self._ona else super().normalise(term)

    def _line(self, key: str, number: object) -> str:
        """Return the protocol's line under `key`, with the number in place of `{n}`."""
        return str(self._keys[key]).replace("{n}", str(number))


def dialect_of_entry(entry: Entry | None) -> ConfiguredDialect:
    """Make the dialect that an entry's `protocol` describes. With no entry, the defaults hold."""
    if entry is None:
        return ConfiguredDialect({})
    table = partial(entry.file.table, entry.section, entry.name, "protocol")
    protocol = {**table(), "outputs": table("outputs")}
    return ConfiguredDialect(protocol, partial(entry.where, "protocol"))


def _compile(kind: str, pattern: Any, where: str | None) -> re.Pattern[str]:
    """Compile the pattern for one type of output, and check the names of its groups."""
    if kind not in OUTPUT_TYPES:
        hint = suggest(kind, OUTPUT_TYPES)
        raise InputError(f"'{kind}' is not a type of output", where=where, hint=hint)
    try:
        compiled = re.compile(pattern)
    except (re.error, TypeError) as error:
        raise InputError(f"{pattern!r} is no regular expression: {error}", where=where) from error
    for name in compiled.groupindex:
        if name not in _GROUPS:
            raise InputError(
                f"there is no group '{name}'", where=where, hint=suggest(name, _GROUPS)
            )
    if kind in ("IN", "OUT", "ANSWER") and "narsese" not in compiled.groupindex:
        raise InputError(f"the pattern for {kind} needs (?P<narsese>...)", where=where)
    return compiled
