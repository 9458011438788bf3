"""Tags such as B-PER: the ways of spelling them, and the entities that a run of them marks."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

# The label of entities whose tags are a bare B or I.
DEFAULT_LABEL = "Entity"

_PREFIXED = re.compile(r"(?P<position>[BIESLUMWbi])[-_:. ](?P<label>.+)")
_SUFFIXED = re.compile(r"(?P<label>.+)[-_](?P<position>[BIESLUMW])")
_BARE = re.compile(r"([BIESLUMW])-?")
# BILOU, BMES and BMEWO are BIOES by other names.
_SAME_POSITION = {"L": "E", "U": "S", "M": "I", "W": "S", "b": "B", "i": "I"}
# Plain labels are taken for tags only if this share is O. Any column of words has the odd O.
_LEAST_OUTSIDE = 0.1

Repairs = Counter[str]
# The numbers of the first and last tokens, and the label.
Entity = tuple[int, int, str]


class Tag(NamedTuple):
    """A token's position in an entity (B, I, E, S, or O for outside), and the entity's label."""

    position: str
    label: str


OUTSIDE = Tag("O", "")
# Reads a cell, or returns None if the cell is not a tag in this notation.
Notation = Callable[[str], Tag | None]


def _tag(position: str, label: str) -> Tag:
    return Tag(_SAME_POSITION.get(position, position), label)


def prefixed(cell: str) -> Tag | None:
    """Read `B-PER`."""
    found = _PREFIXED.fullmatch(cell)
    return _tag(found["position"], found["label"]) if found else None


def suffixed(cell: str) -> Tag | None:
    """Read `PER-B`."""
    found = _SUFFIXED.fullmatch(cell)
    return _tag(found["position"], found["label"]) if found else None


def bare(cell: str) -> Tag | None:
    """Read `B`, as in a corpus with one kind of entity."""
    found = _BARE.fullmatch(cell)
    return _tag(found[1], DEFAULT_LABEL) if found else None


def plain(cell: str) -> Tag | None:
    """Read `PER`, an IO tag. A number or a dash is not a label."""
    return Tag("I", cell) if any(character.isalpha() for character in cell) else None


def is_tag(cell: str) -> bool:
    """True if the cell is a tag by its looks alone, which a plain label never is."""
    return cell == "O" or any(notation(cell) for notation in (prefixed, suffixed, bare))


def notation_of(cells: Sequence[str], scheme: str | None = None) -> Notation:
    """Tell how a column spells its tags.

    The notation that reads most cells is returned even if it cannot read them all, so that a
    mistyped tag is refused and does not turn the whole column into plain labels.
    """
    counts = Counter(cells)
    outside = counts.pop("O", 0)

    def merit(notation: Notation) -> tuple[int, bool, int]:
        """Rank a notation by how many cells it reads.

        `E-mail-B` can be read in two ways, so a draw goes to the notation that finds a B, and
        then to the one that finds the fewest labels.
        """
        read = {cell: tag for cell in counts if (tag := notation(cell))}
        begins = any(tag.position == "B" for tag in read.values())
        return sum(counts[cell] for cell in read), begins, -len({t.label for t in read.values()})

    notations: list[Notation] = [prefixed, suffixed]
    # Without a B or an I, letters such as L and M are labels.
    if {"B", "I", "B-", "I-"} & counts.keys() or counts.keys() == {"S"}:
        notations.append(bare)
    best = max(notations, key=merit)
    positions = {tag.position for cell in counts if (tag := best(cell))}
    reads_all = all(map(best, counts))
    if scheme == "IO":
        return best if reads_all and positions & {"B", "I"} else plain
    if positions or scheme or outside < _LEAST_OUTSIDE * len(cells):
        return best
    return plain


def read_cell(cell: str, notation: Notation) -> list[Tag] | None:
    """Read a cell's tags, outermost first (`I-ORG|B-LOC` has two); None if it is not tags."""
    if "|" in cell and notation is not plain:
        tags = [OUTSIDE if piece == "O" else notation(piece) for piece in cell.split("|")]
        if all(tags):
            return list(filter(None, tags))
    tag = OUTSIDE if cell == "O" else notation(cell)
    return [tag] if tag else None


def guess_scheme(sentences: Sequence[Sequence[Tag]]) -> str:
    """Name the scheme that the tags follow. It decides what counts as a repair, nothing more."""
    positions = {tag.position for sentence in sentences for tag in sentence}
    if positions & {"E", "S"}:
        return "BIOES" if positions & {"B", "S"} else "IOE"
    openings = Counter(
        tag.position
        for sentence in sentences
        for before, tag in pairwise([OUTSIDE, *sentence])
        if tag.label and before.label != tag.label
    )
    return "IOB1" if openings["I"] > openings["B"] else "BIO"


def find_entities(
    sentences: Sequence[Sequence[Tag]], scheme: str, repairs: Repairs
) -> list[Entity]:
    """Read tags as conlleval and seqeval do: one that continues nothing begins an entity."""
    entities: list[Entity] = []
    number = 0
    for sentence in sentences:
        before = OUTSIDE
        for place, tag in enumerate((*sentence, OUTSIDE), number):
            is_open = before.position in "BI"
            if tag.position in "IE" and is_open and before.label == tag.label:
                entities[-1] = entities[-1][0], place, tag.label
            else:
                repairs["entities without an E- tag ended"] += is_open and scheme == "BIOES"
                if tag.label:
                    stray = tag.position in "IE" and scheme in ("BIO", "BIOES")
                    repairs["stray I- or E- tags made to begin an entity"] += stray
                    entities.append((place, place, tag.label))
            before = tag
        number += len(sentence)
    return entities


def write_tag(label: str, scheme: str, *, first: bool, last: bool, touches: bool) -> str:
    """Return the tag of a token in an entity.

    Args:
        label: The entity's label.
        scheme: BIO, IOB1, BIOES or IO.
        first: The token is the entity's first.
        last: The token is the entity's last.
        touches: The token before it has the same label.
    """
    if scheme == "IO":
        return label
    if scheme == "BIOES" and last:
        return f"{'S' if first else 'E'}-{label}"
    return f"{'B' if first and (touches or scheme != 'IOB1') else 'I'}-{label}"
