"""Reads and checks AgreementScore's patterns. The defaults are in `bundled/agreement.hjson`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from runtally.plugin import InputError, raise_together, short_digest, suggest
from runtally.plugin.files.hjson_file import HjsonFile, load_bundled_hjson, load_hjson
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
    """Describes the head or the dependent of a pattern.

    Attributes:
        upos: The word must have one of these tags. If there are none, any tag will do.
        feats: For each of these features, it must have one of the values.
    """

    upos: Sequence[str]
    feats: Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Pattern:
    """A kind of gold arc whose two words should agree.

    Attributes:
        name: Its score is `Agreement.NAME`.
        relations: The arc must have one of these labels.
        excepted: Whole labels that do not count, such as `acl:relcl`.
        head: The head must meet one of these conditions.
        dependent: So must the dependent.
    """

    name: str
    relations: Sequence[str]
    excepted: Sequence[str]
    head: Sequence[WordCondition]
    dependent: Sequence[WordCondition]


@dataclass(frozen=True)
class AgreementRules:
    """Everything that defines AgreementScore.

    Attributes:
        categories: The features that are graded, such as `Case`.
        subtypes: Whether a pattern's `nsubj` also accepts `nsubj:pass`.
        require_head: Whether a pair is correct only if the system has its arc too.
        patterns: The arcs to grade. An arc belongs to the first that it fits.
    """

    categories: Sequence[str]
    subtypes: bool
    require_head: bool
    patterns: Sequence[Pattern]

    @property
    def parts(self) -> list[str]:
        """The patterns' and categories' names, each of which gets a score of its own."""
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
        """What a run's settings say of these rules: `default`, or `custom` and a hash."""
        return "default" if self == load_rules(None) else f"custom {short_digest(asdict(self))[:8]}"


def load_rules(path: Path | None) -> AgreementRules:
    """Open an hjson file and apply `read_rules` to it. None gives the default rules."""
    return read_rules(load_hjson(path) if path else None)


def read_rules(given: HjsonFile | None) -> AgreementRules:
    """Return the default rules, with each setting that `given` has in place of the default's.

    Raises:
        InputError: A key is unknown, or a value is of the wrong kind or could match nothing.
    """
    default = load_bundled_hjson(DEFAULT_RULES)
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
    """Read a pattern's `head` or `dependent`: one condition, or a list of alternatives."""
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
