"""From a corpus and a run's options to each document's reference."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from runtally.evaluators.rover.corpus.documents import Document, ignored_links, read_documents
from runtally.evaluators.rover.corpus.files import Corpus
from runtally.evaluators.rover.formats.brat import write_brat
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.formats.whitespace import padding_to_trim
from runtally.evaluators.rover.voting.decision_log import LINE_EDITED, Ruling, Rulings
from runtally.evaluators.rover.voting.document_state import Sheet
from runtally.evaluators.rover.voting.link_vote import LabelRoles, LinkResult, vote_links
from runtally.evaluators.rover.voting.methods.char import vote_characters
from runtally.evaluators.rover.voting.methods.legacy import legacy_vote
from runtally.evaluators.rover.voting.proposals import add_proposals
from runtally.evaluators.rover.voting.regions import Region, vote_regions
from runtally.evaluators.rover.voting.versions import VersionedLog
from runtally.plugin import Context, Decision, InputError, Options, suggest
from runtally.plugin.display import counted

# The system that stands for the vote itself.
VOTE = "rover"
DEFAULT_DIVISOR = 2.0


class Election:
    """The documents are read at once; the vote is taken when it is first needed."""

    def __init__(self, corpus: Corpus, options: Options, context: Context) -> None:
        self.corpus = corpus
        self.method: str = options["vote"]
        self.divisor: float = options["divisor"] or DEFAULT_DIVISOR
        self.voters = _voters(options["voters"], corpus.systems)
        self._omit_ties = options["ties"] == "omit"
        self.documents, self.notes = read_documents(
            corpus,
            repair=not self.is_legacy,
            missing_is_empty=options["missing"] == "empty",
            keep_going=options["keep_going"],
        )
        self.log = None if self.is_legacy else context.decisions
        self.rulings = Rulings()
        self.versions = None if self.log is None else VersionedLog(self.log, self.documents)
        self._legacy: dict[Document, tuple[list[Span], bytes]] = {}
        self._trimmed = 0
        for entry in self.new_entries():
            self.rulings.take(entry)

    @property
    def is_legacy(self) -> bool:
        return self.method == "legacy"

    @property
    def standing(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings.known.values() if self.rulings.stands(ruling)]

    @property
    def decision_ids(self) -> list[str]:
        return sorted({ruling.entry.uuid for ruling in self.standing if ruling.spans is not None})

    def new_entries(self) -> list[Decision]:
        return self.versions.new_entries() if self.versions else []

    @cached_property
    def sheets(self) -> list[Sheet]:
        regions = {document: self._regions(document) for document in self.documents}
        if len(self.voters) == 1 and not self.is_legacy:
            add_proposals(regions, self.voters[0])
        rulings = defaultdict(list)
        for ruling in self.standing:
            rulings[ruling.entry.subject].append(ruling)
        sheets = [Sheet(document, found, self.voters) for document, found in regions.items()]
        for sheet in sheets:
            for ruling in rulings[sheet.document.digest]:
                sheet.set_standing(ruling, True)
        return sheets

    def reference(self, sheet: Sheet) -> list[Span] | None:
        """None where no voter has a file, which is not the same as finding nothing."""
        if self.is_legacy:
            return sorted(self._by_perl(sheet.document)[0])
        return sheet.reference() if sheet.voters else None

    def reference_file(self, sheet: Sheet) -> bytes | None:
        if self.is_legacy:
            return self._by_perl(sheet.document)[1]
        spans = self.reference(sheet)
        if spans is None:
            return None
        return write_brat(spans, sheet.document.text, self.links(sheet).links)

    def links(self, sheet: Sheet) -> LinkResult:
        """Vote on a document's relations, events and so on, given its entities as they stand."""
        answers = [sheet.document.answers[voter] for voter in sheet.voters]
        if self.is_legacy or not any(answer.links for answer in answers):
            return LinkResult()
        text, roles = sheet.document.text, self._label_roles
        return vote_links(answers, sheet.reference(), text, roles, omit_ties=self._omit_ties)

    def ties(self) -> tuple[int, int]:
        """How many are open, and how many there are."""
        found = [sheet.tie(region) for sheet in self.sheets for region in sheet.regions]
        return sum(is_open for _, is_open in found), sum(is_tie for is_tie, _ in found)

    def warnings(self) -> list[str]:
        told = [
            f"no voter has a file for {sheet.document.name}, so it has no reference"
            for sheet in self.sheets
            if not sheet.voters and not self.is_legacy
        ]
        states = [
            _reviewed_state(sheet, region)
            for sheet in self.sheets
            for region in sheet.regions_on(p for ruling in sheet.rulings for p in ruling.covers)
        ]
        if changed := states.count("changed"):
            told.append(
                f"the readings changed in {counted(changed, 'decided region')}. The decisions were"
                " applied; review them with 'runtally ties'"
            )
        if edited := states.count(LINE_EDITED):
            told.append(
                f"the line around {counted(edited, 'decided region')} was edited. The decisions"
                " were applied; review them with 'runtally ties'"
            )
        if outdated := [s.document.name for s in self.sheets for _ in s.to_decide_again()]:
            names = list(dict.fromkeys(outdated))
            told.append(
                f"the decided words were edited, so the vote stands in place of"
                f" {counted(len(outdated), 'decision')}, in {', '.join(names[:5])}"
                f"{', ...' if names[5:] else ''}; decide again with 'runtally ties'"
            )
        if conflicts := states.count("conflict"):
            told.append(
                f"decisions conflict in {counted(conflicts, 'region')}, where the vote stands;"
                " settle them with 'runtally ties'"
            )
        if self._trimmed:
            told.append(
                f"white space at the ends of {counted(self._trimmed, 'span')} was trimmed, so as"
                " not to split the vote. Exact scores still count it"
            )
        if self.is_legacy:
            skipped = ignored_links(self.documents, "a legacy vote has only entities")
            return [*told, *self._losses(), *skipped]
        return [*told, *self._link_warnings(), *self._label_warnings()]

    @cached_property
    def _label_roles(self) -> LabelRoles:
        return LabelRoles.of([s.document.answers[v] for s in self.sheets for v in s.voters])

    def _link_warnings(self) -> list[str]:
        results = [self.links(sheet) for sheet in self.sheets]
        told = []
        if ties := sum(result.ties for result in results):
            fate = "was left out" if self._omit_ties else "took its first reading"
            told.append(
                f"{counted(ties, 'tie')} over relations, events or other links: each {fate}"
                " (see --ties)"
            )
        outvoted = sum(result.outvoted for result in results)
        orphaned = sum(result.orphaned for result in results)
        if outvoted or orphaned:
            told.append(
                f"of the voters' relations, events and other links, the reference leaves out"
                f" {outvoted} that lost the vote and {orphaned} whose target it does not have"
            )
        return told

    def _label_warnings(self) -> list[str]:
        labels = {span.label for s in self.sheets for region in s.regions for span in region.voted}
        return [
            f"BRAT has no spaces in labels, so {label!r} is written as {'_'.join(label.split())!r}"
            for label in sorted(labels)
            if len(label.split()) > 1
        ]

    def _regions(self, document: Document) -> list[Region]:
        answers = document.answers
        ballots = {voter: answers[voter].spans for voter in self.voters if voter in answers}
        if not self.is_legacy and (bare := padding_to_trim(ballots, document.text)):
            self._trimmed += sum(span in bare for spans in ballots.values() for span in spans)
            ballots = {v: [bare.get(span, span) for span in spans] for v, spans in ballots.items()}
        regions = vote_regions(ballots, omit_ties=self._omit_ties)
        for region in regions if self.method != "region" else ():
            if self.is_legacy:
                region.tied = False  # The scripts know of no ties.
            else:
                vote_characters(region, document.text, omit_ties=self._omit_ties)
        return regions

    def _by_perl(self, document: Document) -> tuple[list[Span], bytes]:
        if document not in self._legacy:
            self._legacy[document] = [], b""  # What the scripts leave when a file is missing.
            if not any(voter in document.absent for voter in self.voters):
                files = [document.sources.answers.get(voter) for voter in self.voters]
                contents = [f.content.data.decode(errors="replace") if f else "" for f in files]
                self._legacy[document] = legacy_vote(document.text, contents, self.divisor)
        return self._legacy[document]

    def _losses(self) -> list[str]:
        lost = invented = 0
        for sheet in self.sheets:
            written = set(self._by_perl(sheet.document)[0])
            votes: dict[Span, int] = defaultdict(int)
            for voter in sheet.voters:
                for span in set(sheet.document.answers[voter].spans):
                    votes[span] += 1
            lost += sum(2 * n > len(sheet.voters) for s, n in votes.items() if s not in written)
            invented += len(written - votes.keys())
        if not (lost or invented):
            return []
        return [
            f"the legacy vote lost {counted(lost, 'span')} on which most voters agree, and wrote"
            f" {invented} that no voter proposed; --vote region does neither"
        ]


def _reviewed_state(sheet: Sheet, region: Region) -> str:
    """Return a region's state, or `LINE_EDITED` if that is why it has changed."""
    state = sheet.state(region)
    edited = any(ruling.readings == LINE_EDITED for ruling in sheet.rulings_on(region.ranges))
    return LINE_EDITED if state == "changed" and edited else state


def _voters(chosen: Iterable[str], systems: Sequence[str]) -> list[str]:
    """In the order of the systems, however they were listed."""
    if VOTE in systems:
        hint = f"Give that system another name, as in mine={VOTE}."
        raise InputError(f"the name '{VOTE}' stands for the vote itself", hint=hint)
    for name in chosen:
        if name not in systems:
            raise InputError(f"there is no system '{name}' to vote", hint=suggest(name, systems))
    return [system for system in systems if system in chosen] or list(systems)
