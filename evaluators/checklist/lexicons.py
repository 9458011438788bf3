"""Word lists: ours, those in a suite's `lexicons` folder, and those that it spells out."""

from collections import ChainMap
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from runtally.evaluators.checklist.keys import Keys, listed
from runtally.inputs.hjson_file import load_hjson
from runtally.inputs.paths import locate
from runtally.inputs.tables import TABLE_SUFFIXES, read_table
from runtally.inputs.text import read_input
from runtally.plugin import Input
from runtally.records.errors import InputError, suggest

FOLDER = "lexicons"
_BUNDLED = Path(__file__).parent / "bundled" / "lexicons"

# A list of values, or such lists by name, as `male_from` has one for each country.
Lexicons = Mapping[str, Any]


@cache
def built_in() -> Lexicons:
    words: dict[str, Any] = {}
    for path in sorted(_BUNDLED.glob("*.hjson")):
        words |= _split(load_hjson(path).data)
    words["first_name"] = [*words["male"], *words["female"]]
    words["first_pronoun"] = [
        {"name": name, "pronoun": pronoun, "possessive": possessive, "gender": gender}
        for gender, pronoun, possessive in (("male", "he", "his"), ("female", "she", "her"))
        for name in words[gender]
    ]
    peoples = [entry.split("/") for entry in words.pop("country_and_nationality")]
    words["country"], words["nationality"] = map(list, zip(*peoples, strict=True))
    for local in ("male_from", "female_from", "last_from", "country_city"):
        words[local] = {country: lists[local] for country, lists in words["countries"].items()}
    return words


def suite_lexicons(given: Any, language: str, folder: Path, inputs: list[Input]) -> Lexicons:
    """The suite's own hide those in its folder, which hide ours."""
    beside: dict[str, Path] = {}
    for path in sorted((folder / FOLDER).glob("[!.]*")):
        is_lexicon = path.suffix.lower() in (".txt", *TABLE_SUFFIXES)
        if is_lexicon and beside.setdefault(path.stem, path) != path:
            message = f"would be the same lexicon as {beside[path.stem].name}"
            raise InputError(message, where=path, hint="Rename one.")
    files = {name: read_lexicon(path, inputs) for name, path in beside.items()}
    return extended(
        ChainMap(files, _in_language(language), dict(built_in())), given, folder, inputs
    )


def extended(known: Lexicons, given: Any, folder: Path, inputs: list[Input]) -> Lexicons:
    if not isinstance(given or {}, Mapping):
        raise InputError("lexicons must be an object", hint='Write { name: ["one", "two"] }.')
    added = {}
    for name, value in (given or {}).items():
        if not name.isidentifier() or name[-1].isdigit() or name == "mask":
            hint = "Use letters and _. A final digit marks a separate draw, as in {name1}."
            raise InputError(f"'{name}' cannot name a lexicon", hint=hint)
        if isinstance(value, Mapping):
            keys = Keys(value, f"the lexicon '{name}'", ("file", "words", "append"))
            if keys.flag("append") and not isinstance(known.get(name), list):
                raise InputError(
                    f"there is no list '{name}' to append to", hint=suggest(name, known)
                )
            value = [
                *(known[name] if keys.flag("append") else ()),
                *listed(keys.raw("words") or []),
            ]
            if "file" in keys:
                value += read_lexicon(locate(folder, keys.text("file")), inputs)
        added[name] = [value] if isinstance(value, str | int | float) else list(value or ())
    return ChainMap(added, dict(known))


def read_lexicon(path: Path, inputs: list[Input]) -> list[Any]:
    """A value a line; or a table, whose rows have fields unless it has only one column."""
    text, file = read_input(path)
    inputs.append(file)
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return [line.strip() for line in text.split("\n") if line.strip()]
    return [next(iter(row.values())) if len(row) == 1 else row for _, row in read_table(text, path)]


def _in_language(language: str) -> dict[str, Any]:
    countries = {
        lists["language"][0]: lists for lists in reversed(built_in()["countries"].values())
    }
    local = countries.get(language) if language != "en" else None
    if local is None:
        return {}
    male, female = local["male_from"], local["female_from"]
    names = {"male": male, "female": female, "first_name": [*male, *female]}
    return names | {"last_name": local["last_from"], "city": local["country_city"]}


def _split(value: Any) -> Any:
    """Our files part their words with commas, to stay short."""
    if isinstance(value, Mapping):
        return {name: _split(item) for name, item in value.items()}
    return [" ".join(word.split()) for word in value.split(",")]
