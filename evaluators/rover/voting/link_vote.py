"""The vote on links, which is taken once the reference's entities are settled.

Each voter's ids are first translated into the reference's. A link is then voted on by those who
marked its targets: a voter who missed an entity has said nothing about that entity's relations.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from runtally.evaluators.rover.formats.brat import Annotations, entity_ids
from runtally.evaluators.rover.formats.links import (
    ATTRIBUTE,
    EQUIVALENCE,
    EVENT,
    NORMALISATION,
    NOTE,
    RELATION,
    Link,
    equivalence_classes,
)
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.formats.whitespace import trimmed

_WRITTEN_ORDER = (RELATION, EVENT, EQUIVALENCE, ATTRIBUTE, NORMALISATION, NOTE)


class Question(NamedTuple):
    """What rival links answer, such as how two entities are related or an attribute's value."""

    kind: str
    targets: tuple[str, ...]
    about: tuple[str, ...] = ()


@dataclass
class LinkResult:
    """The links that won, with the reference's ids, and how many were tied or left out."""

    links: list[Link] = field(default_factory=list)
    ties: int = 0
    outvoted: int = 0
    orphaned: int = 0


@dataclass(frozen=True)
class LabelRoles:
    """Which labels the voters give to the triggers of events, and which only to other entities."""

    triggers: Collection[str]
    others: Collection[str]

    @classmethod
    def of(cls, answers: Sequence[Annotations]) -> "LabelRoles":
        """Find the roles of the labels in the voters' files for the whole corpus."""
        links = (link for answer in answers for layer in answer.links for link in layer)
        triggers = {link.type for link in links if link.kind == EVENT}
        labels = {span.label for answer in answers for span in answer.spans} if triggers else set()
        return cls(triggers, labels - triggers)

    def may_replace(self, old: str, new: str) -> bool:
        """False if a trigger would become an ordinary entity, or the reverse."""
        return new not in (self.others if old in self.triggers else self.triggers)


@dataclass(eq=False)
class _Voter:
    """A voter's file, in the reference's terms.

    Attributes:
        answer: The file.
        ids: Translates its ids into the reference's.
        exact: The reference's ids that it gave unchanged.
        marked: Those, and the ones that replaced something that it gave.
    """

    answer: Annotations
    ids: dict[str, str]
    exact: set[str]
    marked: set[str]


def vote_links(
    answers: Iterable[Annotations],
    reference: Sequence[Span],
    text: str,
    roles: LabelRoles,
    *,
    omit_ties: bool,
) -> LinkResult:
    """Vote on one document's links.

    Args:
        answers: The voters' files.
        reference: The entities that won or were decided.
        text: The document.
        roles: The uses of the labels in the whole corpus.
        omit_ties: Leave out a tied link, instead of taking the first.
    """
    names = entity_ids(reference)
    voters = [_voter(answer, names, text, roles) for answer in answers]
    vote = _LinkVote(voters, {name: span.label for span, name in names.items()}, omit_ties)
    for depth in range(max(len(voter.answer.links) for voter in voters)):
        vote.take_layer(depth)
    links = vote.result.links
    vote.result.orphaned += _clear_triggers(links)
    classes = equivalence_classes(link for link in links if link.kind == EQUIVALENCE)
    links[:] = [link for link in links if link.kind != EQUIVALENCE] + [
        link._replace(arguments=tuple(sorted(link.arguments, key=_by_id))) for link in classes
    ]
    links.sort(key=lambda link: _WRITTEN_ORDER.index(link.kind))
    return vote.result


def _clear_triggers(links: list[Link]) -> int:
    """Take attributes, normalisations and notes off events' triggers, where brat refuses them.

    A note moves to the trigger's event. The others are dropped, and their number is returned.
    """
    events = {link.arguments[0][1]: link.name for link in links if link.kind == EVENT}
    kept = []
    for link in links:
        event = events.get(link.arguments[0][1])
        if event is None or link.kind not in (ATTRIBUTE, NORMALISATION, NOTE):
            kept.append(link)
        elif link.kind == NOTE:
            kept.append(link._replace(arguments=(("", event),)))
    dropped, links[:] = len(links) - len(kept), kept
    return dropped


class _LinkVote:
    """Decides links layer by layer, so that an event is settled before what points at it."""

    def __init__(self, voters: list[_Voter], labels: Mapping[str, str], omit_ties: bool) -> None:
        self.result = LinkResult()
        self._voters = voters
        self._labels = labels
        self._omit_ties = omit_ties
        self._numbers: Counter[str] = Counter()
        self._names: dict[Link, str] = {}

    def take_layer(self, depth: int) -> None:
        """Vote on the links of one layer, and add the winners to `result`."""
        ballots: dict[Question, dict[_Voter, list[Link]]] = defaultdict(lambda: defaultdict(list))
        for voter in self._voters:
            for link in self._translated_layer(voter, depth):
                ballots[_question(link)][voter].append(link)
        for question, given in ballots.items():
            self._decide(question, given)

    def _translated_layer(self, voter: _Voter, depth: int) -> Iterator[Link]:
        """Yield a voter's links with the reference's ids. An equivalence becomes its pairs."""
        layer = voter.answer.links[depth] if depth < len(voter.answer.links) else []
        for link in equivalence_classes(link for link in layer if link.kind == EQUIVALENCE):
            members = {voter.ids[name] for _, name in link.arguments if name in voter.ids}
            is_whole = all(name in voter.ids for _, name in link.arguments)
            self.result.orphaned += not is_whole
            for pair in combinations(sorted(members), 2):
                yield link._replace(arguments=tuple(("", name) for name in pair))
        for link in (link for link in layer if link.kind != EQUIVALENCE):
            if translated := self._translated(voter, link):
                yield translated
            else:
                self.result.orphaned += 1

    def _translated(self, voter: _Voter, link: Link) -> Link | None:
        """Return a link with the reference's ids for its targets, or None if those are gone."""
        kept = tuple((role, voter.ids[name]) for role, name in link.arguments if name in voter.ids)
        if link.kind != EVENT:
            return link._replace(arguments=kept) if len(kept) == len(link.arguments) else None
        # As when one deletes in brat, an event outlives the loss of some arguments, but not of all.
        trigger = link.arguments[0][1]
        if trigger not in voter.ids or len(kept) == 1 < len(link.arguments):
            return None
        # brat refuses a file unless each event has its trigger's label, and ends a type at a colon.
        label = self._labels.get(voter.ids[trigger], ":")
        return None if ":" in label else link._replace(type="_".join(label.split()), arguments=kept)

    def _decide(self, question: Question, given: Mapping[_Voter, list[Link]]) -> None:
        """Vote on the links that compete for one place, such as the relation between two entities.

        `given` has each voter's links there. The winners join the result, each with a new id.
        """
        offered: dict[Link, Link] = {}
        for link in (link for links in given.values() for link in links):
            offered.setdefault(_meaning(link), link)
        # Notes are remarks and not claims, so all are kept.
        winners = set(offered) if question.kind == NOTE else self._winners(question, given)
        self.result.outvoted += len(offered) - len(winners)
        for meaning, link in offered.items():
            if meaning in winners and meaning not in self._names:
                self._numbers[link.kind] += 1
                number = "" if link.kind == EQUIVALENCE else self._numbers[link.kind]
                self._names[meaning] = f"{link.kind}{number}"
                self.result.links.append(link._replace(name=self._names[meaning]))
        if question.kind in (EVENT, RELATION):
            for voter, links in given.items():
                self._learn_ids(voter, links, winners)

    def _winners(self, question: Question, given: Mapping[_Voter, list[Link]]) -> set[Link]:
        """Return the links with a majority, or else those of the most frequent answer."""
        electors = [v for v in self._voters if v.exact.issuperset(question.targets)]
        electors = electors or [v for v in self._voters if v.marked.issuperset(question.targets)]
        answers = [frozenset(map(_meaning, given.get(voter, ()))) for voter in electors]
        votes = Counter(link for answer in answers for link in answer)
        if winners := {link for link, count in votes.items() if 2 * count > len(answers)}:
            tied = {link for link, count in votes.items() if 2 * count == len(answers)}
            self.result.ties += bool(tied)
            return winners if self._omit_ties else winners | tied
        counts = Counter(answers)
        best = [answer for answer, count in counts.items() if count == max(counts.values())]
        self.result.ties += len(best) > 1
        if len(best) > 1 and self._omit_ties:
            return set()
        return set(min(best, key=lambda answer: (not answer, sorted(answer))))

    def _learn_ids(self, voter: _Voter, links: Sequence[Link], winners: set[Link]) -> None:
        """Map the ids of a voter's links to those of the links that won.

        If just one of its links lost, and just one winner is not its own, the first maps to the
        second, so that links which point at the loser still have a target.
        """
        own = set(map(_meaning, links))
        lost, rivals = own - winners, winners - own
        for link in links:
            meaning = _meaning(link)
            if meaning in winners:
                voter.exact.add(self._names[meaning])
            elif len(lost) == len(rivals) == 1:
                (meaning,) = rivals
            else:
                continue
            voter.ids[link.name] = self._names[meaning]
            voter.marked.add(self._names[meaning])


def _by_id(argument: tuple[str, str]) -> tuple[str, int]:
    _, name = argument
    return name[0], int(name[1:])


def _meaning(link: Link) -> Link:
    """Normalise a link, so that it equals another voter's that says the same.

    This drops the id, the order of the roles, and the name of a database entry.
    """
    text = link.text if link.kind == NOTE else ""
    return link._replace(name="", arguments=tuple(sorted(link.arguments)), text=text)


def _question(link: Link) -> Question:
    """Return the key that groups rival links, such as all relations between two entities."""
    targets = [name for _, name in link.arguments]
    if link.kind == EVENT:
        return Question(EVENT, (targets[0],))
    if link.kind == RELATION:
        return Question(RELATION, tuple(sorted(targets)))
    database = link.value.split(":")[0] if link.kind == NORMALISATION else ""
    return Question(link.kind, tuple(targets), (link.type, database))


def _voter(answer: Annotations, names: Mapping[Span, str], text: str, roles: LabelRoles) -> _Voter:
    """Match a voter's entities with the reference's: the same ones first, then those replaced."""
    by_trimmed = {trimmed(span, text): name for span, name in names.items()}
    found = {
        span: name
        for span in answer.spans
        if (name := names.get(span) or by_trimmed.get(trimmed(span, text)))
    }
    exact = set(found.values())
    spare = [span for span, name in names.items() if name not in exact]
    for old, new in _replacements(set(answer.spans) - found.keys(), spare, roles):
        found[old] = names[new]
    ids = {name: found[span] for name, span in answer.named.items() if span in found}
    return _Voter(answer, ids, exact, set(found.values()))


def _replacements(
    lost: Iterable[Span], spare: Iterable[Span], roles: LabelRoles
) -> Iterator[tuple[Span, Span]]:
    """Pair lost entities with the ones that took their place, where that leaves no doubt.

    Entities with the same bounds are paired first, then those that overlap and have the same label,
    then any that overlap.
    """
    at = defaultdict(list)
    for span in spare:
        for offset in _offsets(span):
            at[offset].append(span)
    pairs = {
        (old, new)
        for old in lost
        for offset in _offsets(old)
        for new in at.get(offset, ())
        if roles.may_replace(old.label, new.label)
    }
    taken: set[Span] = set()
    for candidates in (
        {(old, new) for old, new in pairs if old.ranges == new.ranges},
        {(old, new) for old, new in pairs if old.label == new.label},
        pairs,
    ):
        free = [pair for pair in candidates if taken.isdisjoint(pair)]
        uses = Counter(span for pair in free for span in pair)
        for old, new in free:
            if uses[old] == uses[new] == 1:
                taken.update((old, new))
                yield old, new


def _offsets(span: Span) -> Iterator[int]:
    return (offset for start, end in span.ranges for offset in range(start, end))
