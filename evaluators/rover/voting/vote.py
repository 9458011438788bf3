"""From a corpus and a run's options to each document's reference."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from runtally.evaluators.rover.corpus.documents import Document, read_documents
from runtally.evaluators.rover.corpus.files import Corpus
from runtally.evaluators.rover.formats.brat import write_brat
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.voting.ballots import Ballots, ballots_in_blocks
from runtally.evaluators.rover.voting.decision_log import LINE_EDITED, ChoiceLog, LoggedChoice
from runtally.evaluators.rover.voting.document_state import DocumentState, choices_in_force
from runtally.evaluators.rover.voting.interface import Reproduction, load_method
from runtally.evaluators.rover.voting.link_vote import LabelRoles, LinkResult, vote_links
from runtally.evaluators.rover.voting.padding import trim_padding
from runtally.evaluators.rover.voting.proposals import add_proposals
from runtally.evaluators.rover.voting.region_table import RegionTable
from runtally.evaluators.rover.voting.regions import Region
from runtally.evaluators.rover.voting.versions import VersionedLog
from runtally.plugin import Context, Coverage, Decision, InputError, Options, short_digest, suggest
from runtally.plugin.display import counted

# The system that stands for the vote itself.
VOTE = "rover"


class CorpusVote:
    """Reads a corpus and its decisions, and takes the vote when that is first needed.

    Attributes:
        corpus: The files.
        is_partial: Each system is scored on the texts that it has a file for.
        voters: The systems that vote, in the order in which the systems were given.
        documents: The parsed files.
        file_warnings: What was odd about them.
        method: The way of voting.
        reproduction: The same, if it copies another tool; otherwise None.
        log: The store's decisions, or None if the vote takes none.
        versions: Reads that log across edits of the texts.
        choices: What the decisions that have been read say.

    Raises:
        InputError: If a file is bad, a voter is unknown, or a system is named `rover`.
    """

    def __init__(self, corpus: Corpus, options: Options, context: Context) -> None:
        self.corpus = corpus
        self.is_partial = options["missing"] == "partial"
        self.voters = _voters(options["voters"], corpus.systems)
        method = load_method(options["vote"])
        self.documents, self.file_warnings = read_documents(
            corpus,
            repair=not issubclass(method, Reproduction),
            missing=options["missing"],
            keep_going=options["keep_going"],
        )
        self.method = method(options, self.documents, self.voters)
        self.reproduction = self.method if isinstance(self.method, Reproduction) else None
        self.log = None if self.reproduction else context.decisions
        self.choices = ChoiceLog()
        self.versions = None if self.log is None else VersionedLog(self.log, self.documents)
        self._trimmed = 0
        for decision in self.new_decisions():
            self.choices.take(decision)

    @property
    def standing(self) -> list[LoggedChoice]:
        """The choices that were neither undone nor replaced."""
        return [choice for choice in self.choices.known.values() if self.choices.stands(choice)]

    @property
    def decision_ids(self) -> list[str]:
        """The ids of the standing decisions that do more than defer."""
        return sorted(
            {choice.decision.uuid for choice in self.standing if choice.spans is not None}
        )

    def count_applied(self) -> int:
        """Count the decisions that the reference follows, which leaves out those in conflict."""
        return len({one.decision.uuid for one in choices_in_force(self.documents, self.standing)})

    def new_decisions(self) -> list[Decision]:
        """Return the decisions that were logged since the last call, without applying them."""
        return self.versions.new_decisions() if self.versions else []

    @cached_property
    def states(self) -> list[DocumentState]:
        """Each document's regions, voted on and overlaid with the standing choices."""
        regions = {document: self._regions(document) for document in self.documents}
        self.method.learn(regions)
        for document, found in regions.items():
            found.settle(self.method.decide(found, document.text), self.method.title)
        if len(self.voters) == 1 and not self.reproduction:
            add_proposals(regions, self.voters[0])
        choices = defaultdict(list)
        for choice in self.standing:
            choices[choice.decision.subject].append(choice)
        states = [
            DocumentState(document, found, self.voters) for document, found in regions.items()
        ]
        for state in states:
            for choice in choices[state.document.digest]:
                state.set_standing(choice, True)
        return states

    def reference(self, state: DocumentState) -> list[Span] | None:
        """Return a document's entities, or None if no voter has a file for it."""
        if self.reproduction:
            return sorted(self.reproduction.output(state.document)[0])
        return state.reference() if state.voters else None

    def reference_file(self, state: DocumentState) -> bytes | None:
        """Return a document's .ann file with its links, or None if it has no reference."""
        if self.reproduction:
            return self.reproduction.output(state.document)[1]
        spans = self.reference(state)
        if spans is None:
            return None
        return write_brat(spans, state.document.text, self.links(state).links)

    def links(self, state: DocumentState) -> LinkResult:
        """Vote on a document's relations, events and so on, given its entities as they stand."""
        answers = [state.document.answers[voter] for voter in state.voters]
        if self.reproduction or not any(answer.links for answer in answers):
            return LinkResult()
        text, roles = state.document.text, self._label_roles
        return vote_links(answers, state.reference(), text, roles, omit_ties=self.method.omit_ties)

    def scored_on(self, document: Document) -> list[str]:
        """List the systems that have results on a document, with the vote last.

        With `--missing partial`, those that were not given it have none, so that a comparison of
        two systems takes the texts that they share.
        """
        if not self.is_partial:
            return [*self.corpus.systems, VOTE]
        has_reference = self.reproduction or not document.answers.keys().isdisjoint(self.voters)
        return [*document.answers, *([VOTE] if has_reference else [])]

    def coverage(self, system: str) -> Coverage | None:
        """Describe the texts that a system or the vote is scored on; None unless `is_partial`."""
        if not self.is_partial:
            return None
        texts = [one.digest for one in self.documents if system in self.scored_on(one)]
        return Coverage(len(texts), len(self.documents), "texts", short_digest(texts)[:8])

    def profiles(self) -> dict[str, Mapping[str, str]]:
        """Return what the method has found out about each voter, if it is one that does."""
        if not (self.method.profiles_voters and self.states):
            return {}
        return {voter: self.method.profile(voter) for voter in self.voters}

    def ties(self) -> tuple[int, int]:
        """Return how many ties are open, and how many there are."""
        are_open = [is_open for state in self.states for _, is_open in state.ties()]
        return sum(are_open), len(are_open)

    def warnings(self) -> list[str]:
        """Return what to tell the user about the vote and about decisions that need review."""
        messages = [
            f"no voter has a file for {state.document.name}, so it has no reference"
            for state in self.states
            if not state.voters and not self.reproduction
        ]
        lone = sum(len(state.voters) == 1 for state in self.states)
        if self.is_partial and lone and len(self.voters) > 1:
            messages.append(
                f"{counted(lone, 'text')} had one voter, who agrees with the vote there by"
                " definition"
            )
        statuses = [
            _reviewed_status(state, region)
            for state in self.states
            for region in state.regions_on(p for choice in state.choices for p in choice.covers)
        ]
        if changed := statuses.count("changed"):
            messages.append(
                f"the readings changed in {counted(changed, 'decided region')}. The decisions were"
                " applied; review them with 'runtally ties'"
            )
        if edited := statuses.count(LINE_EDITED):
            messages.append(
                f"the line around {counted(edited, 'decided region')} was edited. The decisions"
                " were applied; review them with 'runtally ties'"
            )
        if outdated := [s.document.name for s in self.states for _ in s.to_decide_again()]:
            names = list(dict.fromkeys(outdated))
            messages.append(
                f"the decided words were edited, so the vote stands in place of"
                f" {counted(len(outdated), 'decision')}, in {', '.join(names[:5])}"
                f"{', ...' if names[5:] else ''}; decide again with 'runtally ties'"
            )
        if conflicts := statuses.count("conflict"):
            messages.append(
                f"decisions conflict in {counted(conflicts, 'region')}, where the vote stands;"
                " settle them with 'runtally ties'"
            )
        if self._trimmed:
            messages.append(
                f"white space at the ends of {counted(self._trimmed, 'span')} was trimmed, so as"
                " not to split the vote. Exact scores still count it"
            )
        return [*messages, *self.method.warnings(), *self._link_warnings(), *self._label_warnings()]

    @cached_property
    def _label_roles(self) -> LabelRoles:
        return LabelRoles.of([s.document.answers[v] for s in self.states for v in s.voters])

    def _link_warnings(self) -> list[str]:
        results = [self.links(state) for state in self.states]
        messages = []
        if ties := sum(result.ties for result in results):
            fate = "was left out" if self.method.omit_ties else "took its first reading"
            messages.append(
                f"{counted(ties, 'tie')} over relations, events or other links: each {fate}"
                " (see --ties)"
            )
        outvoted = sum(result.outvoted for result in results)
        orphaned = sum(result.orphaned for result in results)
        if outvoted or orphaned:
            messages.append(
                f"of the voters' relations, events and other links, the reference leaves out"
                f" {outvoted} that lost the vote and {orphaned} whose target it does not have"
            )
        return messages

    def _label_warnings(self) -> list[str]:
        labels = {span.label for s in self.states for won, _ in s.regions.outcomes for span in won}
        return [
            f"BRAT has no spaces in labels, so {label!r} is written as {'_'.join(label.split())!r}"
            for label in sorted(labels)
            if len(label.split()) > 1
        ]

    def _regions(self, document: Document) -> RegionTable:
        """Find a document's regions, with each voter's reading of them."""
        answers = document.answers
        given = {name: answers[name].spans for name in self.voters if name in answers}
        return RegionTable(self._trim(block, document.text) for block in ballots_in_blocks(given))

    def _trim(self, ballots: Ballots, text: str) -> Ballots:
        """Trim the padding that would split a vote, and count the spans for a warning."""
        if self.reproduction:
            return ballots
        spans, trimmed = trim_padding(ballots.spans, text)
        self._trimmed += trimmed
        return ballots._replace(spans=spans)


def _reviewed_status(state: DocumentState, region: Region) -> str:
    """Return a region's status, or `LINE_EDITED` if that is why it has changed."""
    status = state.status(region)
    edited = any(choice.readings == LINE_EDITED for choice in state.choices_on(region.ranges))
    return LINE_EDITED if status == "changed" and edited else status


def _voters(chosen: Iterable[str], systems: Sequence[str]) -> list[str]:
    """Check the names that `--voters` gave, and put them in the order of the systems."""
    if VOTE in systems:
        hint = f"Give that system another name, as in mine={VOTE}."
        raise InputError(f"the name '{VOTE}' stands for the vote itself", hint=hint)
    for name in chosen:
        if name not in systems:
            raise InputError(f"there is no system '{name}' to vote", hint=suggest(name, systems))
    return [system for system in systems if system in chosen] or list(systems)
