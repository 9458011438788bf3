"""AgreementScore's patterns, which are data."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from runtally.plugin import InputError, raise_together, short_digest, suggest
from runtally.plugin.files.hjson_file import HjsonFile, load_hjson
from runtally.plugin.options import Option, read_options

DEFAULT_RULES = Path(__file__).parents[1] / "bundled" / "agreement.hjson"

_SETTINGS = (
    Option("categories", "List the features to grade.", many=True, required=True),
    Option("subtypes", "", "flag"),
    Option("require_head", "", "flag"),
)
_LABELS = (
    Option("relations", "List the labels of the arc.", many=True, required=True),
    Option("except", "", many=True),
)
_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
_UPOS = Option("upos", "", many=True, choices=_TAGS.split())


@dataclass(frozen=True)
class WordCondition:
    """No tags means any tag."""

    upos: Sequence[str]
    feats: Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Pattern:
    name: str
    relations: Sequence[str]
    excepted: Sequence[str]
    head: Sequence[WordCondition]
    dependent: Sequence[WordCondition]


@dataclass(frozen=True)
class AgreementRules:
    categories: Sequence[str]
    subtypes: bool
    require_head: bool
    patterns: Sequence[Pattern]

    @property
    def parts(self) -> list[str]:
        """What the score is broken down by."""
        return [*(pattern.name for pattern in self.patterns), *self.categories]

    @property
    def names(self) -> set[str]:
        """The labels, features and `Feature=Value`s that the rules look for."""
        words = [word for pattern in self.patterns for word in (*pattern.head, *pattern.dependent)]
        return {
            *self.categories,
            *(label for p in self.patterns for label in (*p.relations, *p.excepted)),
            *(
                f"{name}={v}"
                for word in words
                for name, values in word.feats.items()
                for v in values
            ),
        }

    @property
    def signature(self) -> str:
        return "default" if self == load_rules(None) else f"custom {short_digest(asdict(self))[:8]}"


def load_rules(path: Path | None) -> AgreementRules:
    return read_rules(load_hjson(path) if path else None)


def read_rules(given: HjsonFile | None) -> AgreementRules:
    """The default rules, with each setting that the user's file has in place of the default's."""
    default = load_hjson(DEFAULT_RULES)
    file = given or default
    raise_together(file.unknown_keys(default.data))
    values = {**default.data, **file.data}
    source = file if "patterns" in file.data else default
    del values["patterns"]
    patterns = [_pattern(source, name) for name in source.table("patterns")]
    rules = AgreementRules(**read_options(_SETTINGS, values, file.where), patterns=patterns)
    if not patterns or len(set(rules.parts)) < len(rules.parts):
        message = "needs at least one pattern, and a name of its own for each pattern and category"
        raise InputError(message, where=file.where("patterns"))
    for name in sorted(name for name in rules.names if re.search(r"[\s,|]|^$|=.*=", name)):
        hint = 'Write several values as a list: ["amod", "det"].'
        raise InputError(
            f"'{name}' is not one name, and would match nothing", where=file.path, hint=hint
        )
    return rules


def _pattern(file: HjsonFile, name: str) -> Pattern:
    keys = ("patterns", name)
    raise_together(file.unknown_keys(["relations", "except", "head", "dependent"], *keys))
    values = dict(file.table(*keys))
    words = [
        _conditions(values.pop(role, {}), file.where(*keys, role)) for role in ("head", "dependent")
    ]
    labels = read_options(_LABELS, values, lambda key: file.where(*keys, key))
    return Pattern(name, labels["relations"], labels["except"], *words)


def _conditions(value: Any, where: str) -> list[WordCondition]:
    conditions = []
    for item in value if isinstance(value, list) and value else [value]:
        if not isinstance(item, dict) or not isinstance(item.get("feats", {}), dict):
            hint = 'Write [{upos: "NOUN", feats: {Case: "Nom"}}].'
            raise InputError("this does not describe a word", where=where, hint=hint)
        for key in item.keys() - {"upos", "feats"}:
            raise InputError(
                f"unknown key '{key}'", where=where, hint=suggest(key, ["upos", "feats"])
            )
        feats = item.get("feats", {})
        declared = [Option(name, "Give a value.", many=True, required=True) for name in feats]
        upos = read_options([_UPOS], {"upos": item.get("upos")}, lambda _: where)["upos"]
        conditions.append(WordCondition(upos, read_options(declared, feats, lambda _: where)))
    return conditions
