"""Links: the BRAT lines that point at other annotations, and not at the text.

They are relations (R), events (E), attributes (A, or M), normalisations (N), equivalences (*) and
notes (#).
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.formats.warnings import FileWarning
from runtally.evaluators.rover.formats.whitespace import LINE_BREAK

RELATION, EVENT, ATTRIBUTE, NORMALISATION, EQUIVALENCE, NOTE = "REAN*#"
LINK_WORDS = "relations, events, attributes, normalisations, equivalences or notes"

_ROLE = r"[^\s:]+:[^\s:]+"
# What follows the id, for each kind, with single spaces between its fields.
_SHAPES = {
    RELATION: re.compile(rf"(?P<type>\S+) (?P<roles>{_ROLE} {_ROLE})"),
    EVENT: re.compile(rf"(?P<type>[^\s:]+):(?P<ids>[^\s:]+)(?P<roles>(?: {_ROLE})*)"),
    ATTRIBUTE: re.compile(r"(?P<type>\S+) (?P<ids>\S+)(?: (?P<value>.+))?"),
    NORMALISATION: re.compile(r"(?P<type>\S+) (?P<ids>\S+) (?P<value>[^\s:]+:\S+)(?: .*)?"),
    EQUIVALENCE: re.compile(r"(?P<type>\S+) (?P<ids>\S+(?: \S+)+)"),
    NOTE: re.compile(r"(?P<type>\S+) (?P<ids>\S+)(?: .*)?"),
}
# The BioNLP shared tasks write a normalisation with roles.
_BIONLP_NORMALISATION = re.compile(r"^(\S+) Annotation:(\S+) Referent:")
_FIELDS_BEFORE_TEXT = {NORMALISATION: 3, NOTE: 2}


class Link(NamedTuple):
    """One line of a file. It names its targets by their ids in that file.

    Attributes:
        name: Its own id.
        kind: The first character of that id, with A for M.
        type: The relation's or event's type, the attribute's name, and so on.
        arguments: Pairs of a role, which may be empty, and an id. An event's trigger comes first.
        value: An attribute's value, or a normalisation's `database:entry`.
        text: The free text of a note or a normalisation.
    """

    name: str
    kind: str
    type: str
    arguments: tuple[tuple[str, str], ...]
    value: str = ""
    text: str = ""


def read_links(
    lines: Iterable[tuple[int, str]],
    entities: Sequence[tuple[str, Span | None]],
    where: str,
    warnings: list[FileWarning],
) -> list[list[Link]]:
    """Read a file's links, and add a note for each that is unusable.

    Args:
        lines: The lines that look like links, with their numbers.
        entities: The id of each of the file's entities, with its span if that can be voted on.
        where: The file's path.
        notes: Where the findings go.

    Returns:
        The links in layers. Each points only at entities and at links of earlier layers.
    """
    links: dict[int, Link] = {}
    for number, line in lines:
        if link := _parse(line):
            links[number] = link
        else:
            message = f"{line.strip()[:60]!r} is not a BRAT line, and was skipped"
            warnings.append(FileWarning("unreadable line", f"{where}:{number}", message))
    uses = Counter([*(name for name, _ in entities), *(link.name for link in links.values())])
    spans = {name: span for name, span in entities if span and uses[name] == 1}
    layers = []
    known = set(spans)
    while ready := [n for n, link in links.items() if not _unknown_targets(link, known)]:
        for number in ready:
            if fault := _trigger_fault(links[number], spans):
                warnings.append(
                    FileWarning("event without its trigger", f"{where}:{number}", fault)
                )
        layers.append([links.pop(number) for number in ready])
        known.update(
            link.name
            for link in layers[-1]
            if link.kind in (EVENT, RELATION) and uses[link.name] == 1
        )
    for number, link in links.items():
        target = _unknown_targets(link, known)[0]
        reasons = {0: "is not in the file", 1: "cannot be voted on"}
        reason = reasons.get(uses[target], "is the id of several lines")
        message = f"{link.name} points at {target}, which {reason}, so it has no vote"
        warnings.append(FileWarning("missing target", f"{where}:{number}", message))
    return layers


def format_link(link: Link) -> str:
    """Return a link's line, without the line end."""
    targets = [f"{role}:{target}" if role else target for role, target in link.arguments]
    joint = ":" if link.kind == EVENT else " "
    line = f"{link.name}\t{link.type}{joint}{' '.join(targets)} {link.value}".rstrip()
    return f"{line}\t{LINE_BREAK.sub(' ', link.text)}" if link.kind in _FIELDS_BEFORE_TEXT else line


def equivalence_classes(links: Iterable[Link]) -> list[Link]:
    """Join the equivalences of one type that share a member, since they are transitive."""
    classes: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for link in links:
        class_of = classes[link.type]
        first, *others = (class_of.setdefault(name, [name]) for _, name in link.arguments)
        for name in [name for other in others if other is not first for name in other]:
            if class_of[name] is not first:
                first.append(name)
                class_of[name] = first
    return [
        Link(EQUIVALENCE, EQUIVALENCE, link_type, tuple(("", member) for member in members))
        for link_type, class_of in classes.items()
        for name, members in class_of.items()
        if name == members[0]
    ]


def _parse(line: str) -> Link | None:
    """Read one line, or return None if it does not have the shape of its kind."""
    name, *rest = line.split(maxsplit=1)
    kind, body = name[0].replace("M", ATTRIBUTE), "".join(rest).rstrip()
    if kind in _FIELDS_BEFORE_TEXT:
        text = "".join(body.split(maxsplit=_FIELDS_BEFORE_TEXT[kind])[_FIELDS_BEFORE_TEXT[kind] :])
        body = _BIONLP_NORMALISATION.sub(r"\1 \2 ", body)
    else:
        text = ""
    shape = _SHAPES[kind]
    # After a second tab, brat allows any text.
    columns = (body.split("\t")[0], body)
    found = next(filter(None, (shape.fullmatch(" ".join(c.split())) for c in columns)), None)
    if not found or (kind == NOTE and name == NOTE):
        return None
    fields = defaultdict(str, found.groupdict(""))
    roles = [(role, target) for role, target in (f.split(":") for f in fields["roles"].split())]
    if kind == RELATION and roles[0][0] == roles[1][0]:
        return None
    arguments = (*(("", target) for target in fields["ids"].split()), *roles)
    return Link(name, kind, fields["type"], arguments, fields["value"], text)


def _unknown_targets(link: Link, known: Collection[str]) -> list[str]:
    return [target for _, target in link.arguments if target not in known]


def _trigger_fault(link: Link, spans: Mapping[str, Span]) -> str | None:
    """Describe the fault if an event's type is not the label of its trigger."""
    if link.kind != EVENT:
        return None
    trigger = link.arguments[0][1]
    if trigger in spans and spans[trigger].label == link.type:
        return None
    return (
        f"{link.name} is a {link.type} event, but its trigger {trigger} is not; brat refuses that"
    )
