"""Word lists: ours, those in a suite's `lexicons` folder, and those that it spells out."""

import re
from collections import ChainMap
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from runtally.evaluators.checklist.generation.languages import NotInLanguage
from runtally.evaluators.checklist.keys import KeyReader, as_list
from runtally.evaluators.checklist.options import BUNDLED
from runtally.plugin import Input, InputError, suggest
from runtally.plugin.files.hjson_file import load_hjson
from runtally.plugin.files.paths import locate
from runtally.plugin.files.tables import TABLE_SUFFIXES, read_table
from runtally.plugin.files.text import read_input

FOLDER = "lexicons"
_NAMES_AND_PLACES = (
    *("male", "female", "first_name", "first_pronoun", "last_name"),
    *("city", "country", "nationality"),
)
# Excel's line that names the separator, or a Markdown fence.
_NO_VALUE = re.compile(r"sep=.?\n|```")
_EMPTY_CELLS = re.compile(r'(?:[,;|\t]|"")*$')

# A list of values, or such lists by name, as `male_from` has one for each country.
Lexicons = Mapping[str, Any]


@cache
def built_in() -> Lexicons:
    """Return the bundled lexicons by name."""
    words: dict[str, Any] = {}
    for path in sorted((BUNDLED / FOLDER).glob("*.hjson")):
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
    """Gather a suite's lexicons. Its own hide those in its folder, which hide the bundled ones.

    Args:
        given: The value of the suite's key `lexicons`.
        language: Chooses the bundled names and cities.
        folder: The suite's folder.
        inputs: Each file that is read is added to this list.
    """
    beside: dict[str, Path] = {}
    unread = []
    for path in sorted((folder / FOLDER).glob("[!.]*")):
        if path.suffix.lower() not in (".txt", *TABLE_SUFFIXES):
            unread.append(path)
        elif beside.setdefault(path.stem, path) != path:
            message = f"would be the same lexicon as {beside[path.stem].name}"
            raise InputError(message, where=path, hint="Rename one.")
    replaced = _replaced_names(given)
    for path in unread:
        if path.is_file() and path.stem in built_in().keys() - beside.keys() - replaced:
            message = f"cannot be read as a lexicon, so the built-in '{path.stem}' would be used"
            raise InputError(message, where=path, hint="Save it as .txt or .csv, or move it.")
    beside = {name: path for name, path in beside.items() if name not in replaced}
    files = {name: read_lexicon(path, inputs) for name, path in beside.items()}
    return extended(
        ChainMap(files, _in_language(language), dict(built_in())), given, folder, inputs
    )


def _replaced_names(given: Any) -> set[str]:
    """Return the lexicons that a suite defines afresh, and does not append to."""
    entries = given.items() if isinstance(given, Mapping) else ()
    return {name for name, how in entries if not (isinstance(how, Mapping) and how.get("append"))}


def extended(known: Lexicons, given: Any, folder: Path, inputs: list[Input]) -> Lexicons:
    """Return the `known` lexicons with those that a `lexicons` or `fill` key defines.

    `given` maps each name to a list, one value, or an object with `words`, `file` and `append`.
    Files are relative to `folder`, and are added to `inputs`.
    """
    if not isinstance(given or {}, Mapping):
        raise InputError("lexicons must be an object", hint='Write { name: ["one", "two"] }.')
    added = {}
    for name, value in (given or {}).items():
        if not name.isidentifier() or name[-1].isdigit() or name == "mask":
            hint = "Use letters and _. A final digit marks a separate draw, as in {name1}."
            raise InputError(f"'{name}' cannot name a lexicon", hint=hint)
        if isinstance(value, Mapping):
            keys = KeyReader(value, f"the lexicon '{name}'", ("file", "header", "words", "append"))
            if keys.flag("append") and not isinstance(known.get(name), list):
                raise InputError(
                    f"there is no list '{name}' to append to", hint=suggest(name, known)
                )
            value = [
                *(known[name] if keys.flag("append") else ()),
                *as_list(keys.raw("words") or []),
            ]
            if "file" in keys:
                header = keys.flag("header") if "header" in keys else None
                value += read_lexicon(locate(folder, keys.text("file")), inputs, header)
        elif isinstance(value, str) and "," in value:
            hint = 'Write a list: ["one", "two"], or ["one, two"] for a single value.'
            raise InputError(f"the lexicon '{name}' is one text with commas in it", hint=hint)
        added[name] = [value] if isinstance(value, str | int | float) else list(value or ())
    return ChainMap(added, dict(known))


def read_lexicon(path: Path, inputs: list[Input], header: bool | None = None) -> list[Any]:
    """Read a value a line; or a table, whose rows have fields unless it has only one column.

    Args:
        path: A text file or a table.
        inputs: The suite's files, to which this one is added.
        header: Whether the first line names the columns. None if the suite does not say.

    Raises:
        InputError: If CSV or TSV has one column, and `header` is None.
    """
    text, file = read_input(path)
    inputs.append(file)
    if path.suffix.lower() not in TABLE_SUFFIXES:
        lines = [line.strip() for line in text.split("\n") if line.strip()]
        return lines[1:] if header else lines
    rows = [row for _, row in read_table(text, path)]
    if {*map(len, rows)} == {1} and _NO_VALUE.match(text):
        hint = "Remove the lines that are no part of the table."
        raise InputError("begins with neither a header nor a value", where=f"{path}:1", hint=hint)
    if path.suffix.lower() in (".csv", ".tsv") and text.strip() and not header:
        if all(len(row) == 1 for row in rows):
            rows = _rows_without_header(text, path, header)
        elif header is False:
            hint = "Name its columns in the first line, and remove 'header: false'."
            raise InputError("has several columns, so it needs a header", where=path, hint=hint)
    return [next(iter(row.values())) if len(row) == 1 else row for row in rows]


def _rows_without_header(text: str, path: Path, header: bool | None) -> list[Mapping[str, str]]:
    """Read every line of a one-column table as a value, or refuse if the suite did not say so."""
    first = next(line for line in text.split("\n") if line.strip())
    name = _EMPTY_CELLS.sub("", first)
    if header is None:
        raise InputError(
            f"has one column, so {name[:40]!r} could be its header or its first value",
            where=path,
            hint="In the suite's lexicons, write { file: ..., header: false } if it is a value,"
            " or header: true. A .txt file has no header.",
        )
    # A name that no value has, with the same empty last columns as the first line.
    return [row for _, row in read_table(f"\x01{first[len(name) :]}\n{text}", path)]


def _in_language(language: str) -> dict[str, Any]:
    """Return the names and places that replace the English ones for a language."""
    if language == "en":
        return {}
    lacking = dict.fromkeys(_NAMES_AND_PLACES, NotInLanguage(language))
    countries = {
        lists["language"][0]: lists for lists in reversed(built_in()["countries"].values())
    }
    if (local := countries.get(language)) is None:
        return lacking
    male, female = local["male_from"], local["female_from"]
    names = {"male": male, "female": female, "first_name": [*male, *female]}
    return lacking | names | {"last_name": local["last_from"], "city": local["country_city"]}


def _split(value: Any) -> Any:
    """Split the texts of a bundled file, which parts its words with commas, into lists."""
    if isinstance(value, Mapping):
        return {name: _split(item) for name, item in value.items()}
    return [" ".join(word.split()) for word in value.split(",")]
