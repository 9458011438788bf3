"""A region as the queues hold it."""

from dataclasses import dataclass

from runtally.evaluators.rover.voting.document_state import DocumentState
from runtally.evaluators.rover.voting.regions import Region

# The queues of the regions that the voters dispute and nobody has decided or deferred.
UNDECIDED = ("ties", "close", "other", "proposals")


@dataclass(slots=True, eq=False)
class QueueEntry:
    """A region in its queue.

    Attributes:
        number: Its place among all the regions, which never changes.
        state: Its document.
        region: The region.
        queue: The queue that it belongs to. It may be in `priority` too.
        is_tie: The vote was tied, or decisions conflict.
        is_open: It is a tie that is not settled.
        words: What a filter searches, once one has needed it.
    """

    number: int
    state: DocumentState
    region: Region
    queue: str = ""
    is_tie: bool = False
    is_open: bool = False
    words: str | None = None

    @property
    def text(self) -> str:
        """The characters from its start to its end."""
        return self.state.document.text[self.region.start : self.region.end]
