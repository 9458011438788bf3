"""Templates: text with tags, filled from lexicons without ever holding the whole product."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Any, NamedTuple, Protocol

from runtally.evaluators.checklist.generation.articles import article
from runtally.evaluators.checklist.generation.languages import NotInLanguage, feminine_surname
from runtally.evaluators.checklist.generation.lexicons import Lexicons
from runtally.evaluators.checklist.generation.sampling import SeededRandom
from runtally.plugin import InputError, suggest

MOST_FILLINGS = 10_000_000
# Past about 2 ** 128, `SeededRandom.shuffled` would leave some tags at their first value.
MOST_TO_DRAW_FROM = 10**36
_SAMPLE_SENTENCES = 20
_MASK_WORDS = 100
_PIECE = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
_TAG = re.compile(r"(?:([aA])?(?:t(\d{1,9}))?([aA])?:)?([^\W\d]\w*)((?:\.[^.\[\]]+|\[[^\[\]]+\])*)")
_STEP = re.compile(r"\.([^.\[\]]+)|\[([^\[\]]+)\]")
_FIRST_NAME = re.compile(r"(?:(?:fe)?male(?:_from)?|first_name)\d*(?:\..*)?")
_SURNAME = re.compile(r"(?:last_name|last_from)\d*(?:\..*)?")
_MASK = re.compile(r"mask\d*")

# For each tag, the number of its value.
Filling = Sequence[int]


class MaskedSentences(NamedTuple):
    """Sample sentences for a masked language model to fill.

    Attributes:
        sentences: Each as the pieces of text before, between and after its masks.
        articles: For each mask, whether "a" or "an" is to come before it.
    """

    sentences: Sequence[Sequence[str]]
    articles: Sequence[bool]


class MaskFiller(Protocol):
    """What a template needs of a masked language model."""

    def fill(self, masked: MaskedSentences, top: int) -> list[tuple[tuple[str, ...], float]]:
        """Return the `top` likeliest words for the masks with their scores, best first."""


class _Slot(NamedTuple):
    """A place for a tag's value: the tag's number, the fields to follow, and any article.

    A surname also has the number of the tag of the `first_name` that stands beside it.
    """

    tag: int
    path: tuple[str, ...]
    article: str
    first_name: int | None = None


class Template:
    """A template, ready to be filled. A tag has one value throughout a filling.

    Args:
        shape: A string, or lists, tuples and dicts of them.
        lexicons: Where each tag's values come from.

    Attributes:
        tags: The tags' names, in the order in which they first occur.
        values: Each tag's values. A mask has none until `fill_masks` is called.

    Raises:
        InputError: A tag is malformed, or its lexicon is missing or unfit.
    """

    def __init__(self, shape: Any, lexicons: Lexicons) -> None:
        self.tags: list[str] = []
        self.values: list[list[Any]] = []
        self._lexicons = lexicons
        self._slots: list[_Slot] = []
        # Each mask's tag, with the pieces of the string in which it has most to say.
        self._masked: dict[int, list[str | _Slot]] = {}
        self._top: dict[int, int] = {}
        self._render = self._compile(shape)
        self._surnames = [
            (n, slot.first_name)
            for n, slot in enumerate(self._slots)
            if slot.first_name is not None
        ]
        self._tables: list[tuple[int, list[str]]] = []
        self._described: list[list[dict[str, str]]] = []
        self._tabulate()

    def fill_masks(self, rng: SeededRandom, model: Callable[[], MaskFiller]) -> None:
        """Give each mask its words. The model is asked for only if there is one."""
        for tag in [tag for tag in self._masked if not self.values[tag]]:
            found = model().fill(self.masked(rng, tag), self._top[tag])
            self.values[tag] = [words for words, _ in found]
            self._tabulate()

    def size(self, *, samples: int, zipped: bool, fixed: str | None) -> int:
        """Count what `fillings` would give, with a mask as one word, and refuse too many."""
        sizes = [
            len(values if zipped else _without_repeats(values)) or 1
            for tag, values in zip(self.tags, self.values, strict=True)
            if tag != fixed
        ]
        total = min(sizes, default=1) if zipped else math.prod(sizes)
        _check_total(total, samples)
        return min(total, samples or total)

    def fillings(
        self,
        rng: SeededRandom,
        *,
        samples: int = 0,
        zipped: bool = False,
        distinct: bool = False,
        fixed: str | None = None,
    ) -> Iterator[Filling]:
        """Give the ways to fill the template, each as the number of a value for every tag.

        Args:
            samples: Draw this many without replacement. With 0, give all of them in order.
            zipped: Take the tags' first values together, then their second, and so on, instead of
                every combination.
            distinct: Leave out fillings in which two tags have the same value.
            fixed: A tag that keeps its first value, because the caller goes through its values.

        Raises:
            InputError: There would be too many.
        """
        if not zipped:  # A repeated value would repeat its cases; a zip needs its places kept.
            self.values = list(map(_without_repeats, self.values))
            self._tabulate()
        sizes = [
            1 if tag == fixed else len(v) for tag, v in zip(self.tags, self.values, strict=True)
        ]
        drawn = [size for tag, size in zip(self.tags, sizes, strict=True) if tag != fixed]
        total = min(drawn, default=1) if zipped else math.prod(sizes)
        _check_total(total, samples)
        if distinct and not self._has_enough_values(fixed):
            return iter(())
        sampled = 0 < samples < total
        numbers = islice(rng.shuffled(total), MOST_FILLINGS) if sampled else range(total)
        found: Iterable[Filling]
        if zipped:
            found = ([number % size for size in sizes] for number in numbers)
        elif sampled:
            found = (_digits(number, sizes) for number in numbers)
        else:
            found = product(*map(range, sizes))
        if distinct:
            found = filter(self._distinctness(fixed), found)
        return islice(found, samples or None)

    def render(self, filling: Filling) -> Any:
        """Return the template's shape with a filling's words in place of the tags."""
        words = [table[filling[tag]] for tag, table in self._tables]
        for number, first_name in self._surnames:
            if self._is_female(first_name, filling):
                words[number] = feminine_surname(words[number])
        return self._render(words)

    def describe(self, filling: Filling, without: str | None = None) -> dict[str, str]:
        """Return a filling as a case's tags, with a value's fields as `tag.field`."""
        described: dict[str, str] = {}
        for tag, values, number in zip(self.tags, self._described, filling, strict=True):
            if tag != without:
                described |= values[number]
        return described

    def masked(self, rng: SeededRandom, tag: int) -> MaskedSentences:
        """Make sample sentences with gaps at the mask `tag`, and the other tags filled in."""
        pieces = self._masked[tag]
        sizes = [max(len(values), 1) for values in self.values]
        sentences: dict[tuple[str, ...], None] = {}
        for number in islice(rng.shuffled(math.prod(sizes)), 10 * _SAMPLE_SENTENCES):
            filling, parts = _digits(number, sizes), [""]
            for piece in pieces:
                if isinstance(piece, str):
                    parts[-1] += piece
                elif piece.tag == tag:
                    parts.append("")
                else:
                    parts[-1] += self._words(piece, self.values[piece.tag][filling[piece.tag]])
            sentences[tuple(parts)] = None
        masks = [piece for piece in pieces if not isinstance(piece, str) and piece.tag == tag]
        return MaskedSentences(
            list(sentences)[:_SAMPLE_SENTENCES], [bool(mask.article) for mask in masks]
        )

    def _compile(self, shape: Any) -> Callable[[Sequence[str]], Any]:
        """Make a function that builds the shape from the words for each slot."""
        if isinstance(shape, str):
            form = "".join(map(self._as_format, self._parse(shape))).format
            return lambda words: form(*words)
        if isinstance(shape, Mapping):
            fields = {name: self._compile(item) for name, item in shape.items()}
            return lambda words: {name: render(words) for name, render in fields.items()}
        if isinstance(shape, list | tuple):
            parts, kind = [self._compile(item) for item in shape], type(shape)
            return lambda words: kind([render(words) for render in parts])
        return lambda words: shape

    def _as_format(self, piece: str | _Slot) -> str:
        if isinstance(piece, str):
            return piece.replace("{", "{{").replace("}", "}}")
        if piece not in self._slots:
            self._slots.append(piece)
        return f"{{{self._slots.index(piece)}}}"

    def _parse(self, text: str) -> list[str | _Slot]:
        """Cut a string into literal text and slots, and note its tags and masks."""
        pieces: list[str | _Slot] = []
        masks: list[int] = []
        done = 0
        for found in _PIECE.finditer(text):
            pieces.append(text[done : found.start()])
            done = found.end()
            if found[0] in ("{{", "}}"):
                pieces.append(found[0][0])
            elif not (tag := _TAG.fullmatch((found[1] or "").strip())):
                hint = "A tag is {name}, {a:name}, {name.field} or {name[0]}; {{ is a brace."
                raise InputError(f"{found[0]!r} in {text!r} is not a tag", hint=hint)
            else:
                pieces.append(self._slot(tag, masks))
        pieces.append(text[done:])
        self._join_names(pieces)
        if len(set(masks)) > 1:
            raise InputError(f"{text!r} has masks of several names", hint="Use one in each string.")
        if masks and len(masks) > _mask_count(self._masked.get(masks[0], []), masks[0]):
            self._masked[masks[0]] = pieces
        return pieces

    def _join_names(self, pieces: list[str | _Slot]) -> None:
        """Note in each surname's slot the first name that stands before it, or else after it."""
        for place, piece in enumerate(pieces):
            if isinstance(piece, _Slot) and _SURNAME.fullmatch(self.tags[piece.tag]):
                for beside in (pieces[place - 1 :: -1][:2], pieces[place + 1 : place + 3]):
                    gap, other, *_ = *beside, ""
                    if (
                        gap == " "
                        and isinstance(other, _Slot)
                        and _FIRST_NAME.fullmatch(self.tags[other.tag])
                    ):
                        pieces[place] = piece._replace(first_name=other.tag)
                        break

    def _is_female(self, tag: int, filling: Filling) -> bool:
        name = self.values[tag][filling[tag]]
        return self.tags[tag].startswith("female") or name in self._lexicons["female"]

    def _slot(self, tag: re.Match[str], masks: list[int]) -> _Slot:
        name, path = tag[4], [field or index for field, index in _STEP.findall(tag[5])]
        is_mask = bool(_MASK.fullmatch(name))
        base = name.rstrip("0123456789")
        values: Any = [] if is_mask else self._lexicons.get(base)
        if values is None:
            raise InputError(f"there is no lexicon '{base}'", hint=suggest(base, self._lexicons))
        if isinstance(values, NotInLanguage):
            raise values.fault(base)
        while isinstance(values, Mapping):
            if not path or path[0] not in values:
                hint = suggest(path[0] if path else "", values)
                raise InputError(f"'{name}' needs one of its lists, as {name}.NAME", hint=hint)
            name, values = f"{name}.{path[0]}", values[path.pop(0)]
        if not (values or is_mask):
            raise InputError(f"the lexicon '{base}' is empty")
        if name not in self.tags:
            self.tags.append(name)
            self.values.append(list(values))
        number = self.tags.index(name)
        if is_mask:
            path = [str(len(masks))]
            masks.append(number)
            self._top[number] = int(tag[2] or self._top.get(number, _MASK_WORDS))
        return _Slot(number, tuple(path), tag[1] or tag[3] or "")

    def _tabulate(self) -> None:
        """Spell out every value for every slot once, so that rendering only looks words up."""
        self._tables = [
            (slot.tag, [self._words(slot, value) for value in self.values[slot.tag]])
            for slot in self._slots
        ]
        self._described = [
            [_fields(tag, value) for value in values]
            for tag, values in zip(self.tags, self.values, strict=True)
        ]

    def _words(self, slot: _Slot, whole: Any) -> str:
        """Spell one value for a slot: follow its fields, and put any article before it."""
        value = whole
        for step in slot.path:
            if isinstance(value, Mapping) and step in value:
                value = value[step]
            elif isinstance(value, list | tuple) and _is_index(step, len(value)):
                value = value[int(step)]
            elif isinstance(value, str | Mapping | list) or not hasattr(value, step):
                raise InputError(
                    f"{whole!r}, a value of {{{self.tags[slot.tag]}}}, has no '{step}'"
                )
            else:
                value = getattr(value, step)
        if isinstance(value, Mapping | list | tuple) or value is None:
            hint = "Pick a part of it, as in {name.field} or {name[0]}."
            raise InputError(
                f"{value!r}, a value of {{{self.tags[slot.tag]}}}, is no text", hint=hint
            )
        words = _spelt(value)
        if not slot.article:
            return words
        return f"{article(words).title() if slot.article == 'A' else article(words)} {words}"

    def _has_enough_values(self, fixed: str | None) -> bool:
        """Tell whether each tag can have a value of its own, which saves a long, vain search."""
        drawn = [v for tag, v in zip(self.tags, self.values, strict=True) if tag != fixed]
        return len({_key(value) for values in drawn for value in values}) >= len(drawn)

    def _distinctness(self, fixed: str | None) -> Callable[[Filling], bool]:
        """Make a test of whether a filling gives each tag a different value."""
        compared = [
            (number, [_key(value) for value in values])
            for number, values in enumerate(self.values)
            if self.tags[number] != fixed
        ]
        return lambda filling: len({keys[filling[n]] for n, keys in compared}) == len(compared)


def _check_total(total: int, samples: int) -> None:
    if total > MOST_TO_DRAW_FROM:
        hint = "That is too many even to draw from: use fewer tags."
        raise InputError(f"the template has over {MOST_TO_DRAW_FROM:.0e} fillings", hint=hint)
    if min(total, samples or total) > MOST_FILLINGS:
        hint = f"Draw at most {MOST_FILLINGS:,} of them with 'samples'."
        raise InputError(f"the template has {total:,} fillings", hint=hint)


def _without_repeats(values: Sequence[Any]) -> list[Any]:
    return list({_key(value): value for value in values}.values())


def _mask_count(pieces: Sequence[str | _Slot], tag: int) -> int:
    return sum(not isinstance(piece, str) and piece.tag == tag for piece in pieces)


def _is_index(step: str, size: int) -> bool:
    return step.isdecimal() and len(step) < 10 and int(step) < size


def _digits(number: int, sizes: Sequence[int]) -> list[int]:
    """Turn a filling's number into the number of a value for each tag, in mixed radix."""
    digits = []
    for size in sizes:
        number, digit = divmod(number, size)
        digits.append(digit)
    return digits


def _spelt(value: Any) -> str:
    """Return a value as text. hjson reads an unquoted true as a boolean, but a word was meant."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _bare(value: Any) -> Any:
    return value[0] if isinstance(value, list | tuple) and len(value) == 1 else value


def _key(value: Any) -> str:
    return json.dumps(_bare(value), sort_keys=True, default=repr)


def _fields(tag: str, value: Any) -> dict[str, str]:
    value = _bare(value)
    if isinstance(value, Mapping):
        return {f"{tag}.{name}": _spelt(item) for name, item in value.items()}
    return {
        tag: " / ".join(map(_spelt, value)) if isinstance(value, list | tuple) else _spelt(value)
    }
