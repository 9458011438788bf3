"""What a way of voting implements. Each module of `methods` is one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.voting.region_table import RegionTable
from runtally.evaluators.rover.voting.regions import NOTHING, Outcome, Region
from runtally.plugin import Options
from runtally.plugin.display import counted


class VoteMethod(ABC):
    """Chooses the entities of each region. Decisions, links and scores follow by themselves.

    Attributes:
        options: The run's options.
        documents: The whole corpus, for a method that weighs its voters.
        voters: The names of the systems that vote.
        omit_ties: True if a tie is to give no entity, and false if it gives its first reading.
    """

    # How the panel describes an outcome that no voter proposed.
    title = "the vote"
    # Whether it has a `profile` of each voter, for which the vote is taken before the run begins.
    profiles_voters = False

    def __init__(self, options: Options, documents: Sequence[Document], voters: Sequence[str]):
        self.options, self.documents, self.voters = options, documents, voters
        self.omit_ties = options["ties"] == "omit"

    @abstractmethod
    def decide(self, regions: RegionTable, text: str) -> Iterable[Outcome]:
        """Choose the entities of each of a document's regions, in turn. `text` is the document."""

    def learn(self, regions: Mapping[Document, RegionTable]) -> None:  # noqa: B027 - optional.
        """Look at the whole corpus, before `decide` is asked about any of its regions."""

    def scores(self, region: Region, text: str) -> Sequence[float]:
        """Rate each of a region's `spans` from 0 to 1. By default, by its share of the votes.

        The queue `priority` takes these for the chances that the spans are right.
        """
        return region.shares()

    def explain(self, region: Region, text: str) -> str:
        """Say in a sentence, which names no voter, why a region's outcome won."""
        votes, voters = region.readings[0].votes, region.voters
        leaders = "The top readings each have" if region.margin == 0 else "The top reading has"
        return f"{leaders} {votes} of {counted(voters, 'vote')}."

    def profile(self, voter: str) -> Mapping[str, str]:
        """Describe what `learn` found out about a voter, as texts by their headings."""
        return {}

    def settings(self) -> str:
        """Describe the options that change the outcome, for the run's signature."""
        return f"ties {self.options['ties']}"

    def warnings(self) -> list[str]:
        """Return what the user should know about this vote, once it has been taken."""
        return []


class Reproduction(VoteMethod):
    """A method that gives another tool's output exactly, a whole document at a time.

    Its input is not repaired, and it has no ties, proposals, decisions or links.
    """

    def decide(self, regions: RegionTable, text: str) -> Iterable[Outcome]:
        """Leave the regions empty: they only describe how the voters disagree."""
        return [NOTHING] * len(regions)

    @abstractmethod
    def output(self, document: Document) -> tuple[list[Span], bytes]:
        """Return the entities that the other tool would find, and the .ann file it would write."""


def load_method(name: str) -> type[VoteMethod]:
    """Import the method that `--vote` names."""
    method: type[VoteMethod] = import_module(f"{__package__}.methods.{name}").METHOD
    return method
