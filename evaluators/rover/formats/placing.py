"""Placing the tokens of a CoNLL file in texts, which turns its entities into spans."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from runtally.evaluators.rover.formats.conll import TaggedDocument, Token
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.formats.tags import Repairs
from runtally.plugin import InputError

_SPACE = re.compile(r"[\s\ufeff]*")
_SPACED_TOKEN = re.compile(r"[^\s\ufeff]+")

# A token's document, start and end.
_Place = tuple[str, int, int]


def place_entities(
    tagged: Sequence[TaggedDocument], texts: Mapping[str, str], path: Path, repairs: Repairs
) -> dict[str, list[Span]]:
    """Find a file's tokens in some texts, and return the entities of each text.

    Args:
        tagged: The file's documents.
        texts: The texts by name, which the tokens spell out in this order.
        path: The file, for errors.
        repairs: Counts what was mended.

    Raises:
        InputError: The tokens are not those of the texts, or an entity runs from one into the next.
    """
    tokens = [token for document in tagged for token in document.tokens]
    places = _align(tokens, texts, path, repairs)
    spans: dict[str, list[Span]] = {name: [] for name in texts}
    before = 0
    for document in tagged:
        for first, last, label in document.entities:
            (name, start, _), (other, _, end) = places[before + first], places[before + last]
            if name != other:
                where = f"{path}:{tokens[before + last].line}"
                raise InputError(f"an entity runs from {name} into {other}", where=where)
            spans[name].append(Span(start, end, label))
        before += len(document.tokens)
    return spans


def texts_spelt_out(tagged: Sequence[TaggedDocument], texts: Mapping[str, str]) -> list[str] | None:
    """Name the text that each document spells out, or return None if any has no text of its own."""
    names = defaultdict(list)
    for name, text in texts.items():
        names[_SPACE.sub("", text)].append(name)
    found = []
    for document in tagged:
        if not (same := names[_SPACE.sub("", "".join(token.form for token in document.tokens))]):
            return None
        found.append(same.pop(0))
    return found


def texts_from_tokens(name: str, tagged: Sequence[TaggedDocument]) -> dict[str, bytes]:
    """Make a text for each document, with a sentence a line and spaces between tokens."""
    width = len(str(len(tagged)))
    return {
        f"{name}-{number:0{width}}" if len(tagged) > 1 else name: "".join(
            " ".join(token.form for token in sentence) + "\n" for sentence in document.sentences
        ).encode()
        for number, document in enumerate(tagged, 1)
    }


def _end_of(form: str, text: str, start: int) -> int | None:
    """Return a token's end if it begins at `start`. A space in it matches any white space."""
    if text.startswith(form, start):
        return start + len(form)
    found = re.compile(r"\s+".join(map(re.escape, form.split()))).match(text, start)
    return found.end() if found else None


def _align(
    tokens: Sequence[Token], texts: Mapping[str, str], path: Path, repairs: Repairs
) -> list[_Place]:
    """Find each token's place in the texts, which the tokens must spell out in order.

    Where a system rewrote some tokens but kept their number, they are placed by position instead.
    """
    places: list[_Place] = []
    stuck = None
    for name, text in texts.items():
        offset = 0
        while (offset := _SPACE.match(text, offset).end()) < len(text):  # type: ignore[union-attr]
            end = len(places) < len(tokens) and _end_of(tokens[len(places)].form, text, offset)
            if not end:
                stuck = f"{name}.txt goes on with {text[offset : offset + 20]!r}"
                break
            places.append((name, offset, offset := end))
        if stuck:
            break
    if not stuck and len(places) == len(tokens):
        return places
    spaced = [
        (name, found) for name, text in texts.items() for found in _SPACED_TOKEN.finditer(text)
    ]
    if len(spaced) == len(tokens):
        rewritten = sum(word[0] != t.form for (_, word), t in zip(spaced, tokens, strict=True))
        if 2 * rewritten < len(tokens):
            repairs["rewritten tokens placed by position"] += rewritten
            return [(name, *word.span()) for name, word in spaced]
    token = tokens[min(len(places), len(tokens) - 1)]
    found = f"has {token.form!r}" if len(places) < len(tokens) else "ends"
    raise InputError(
        f"{found} where {stuck or 'the text ends'}",
        where=f"{path}:{token.line}",
        hint="The tokens must spell out the texts, taken in the order of their names.",
    )
