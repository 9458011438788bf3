"""The interface between runtally and an evaluator: what it supplies, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from runtally.plugin.config import Config
from runtally.plugin.files.paths import locate
from runtally.plugin.options import Option, Options
from runtally.records.breakdowns import Breakdown
from runtally.records.cases import Batch, Cache, CaseView
from runtally.records.decisions import DecisionLog
from runtally.records.items import ItemChunk, ItemTable
from runtally.records.run_view import RunView
from runtally.records.runs import Input, Layout, Run

if TYPE_CHECKING:
    from rich.console import RenderableType


class Closable(Protocol):
    def close(self) -> None: ...


Value = TypeVar("Value")
Resource = TypeVar("Resource", bound=Closable)
Work = Callable[[Event], Generator[Batch, None, None]]


class Cluster(Protocol):
    """Other machines. Whatever is sent to them is pickled, and may be run more than once."""

    @property
    def width(self) -> int:
        """How many calls at once keep them all busy."""

    def remote(self, run: Work, inputs: Sequence[Input]) -> Work: ...

    def call_on(
        self, make: Callable[[], Resource], work: Callable[[Resource, Event], Value], stop: Event
    ) -> Value:
        """A worker keeps what `make` gives for the run's later calls."""


@dataclass(frozen=True)
class Context:
    """The surroundings of a run or a tool."""

    folder: Path
    config: Config
    # The log and the cache are None for a tool, which has no store.
    decisions: DecisionLog | None = None
    resuming: bool = False
    cache: Cache | None = None
    cluster: Cluster | None = None
    # Gives a run's `Batch.records`, with those from before it was resumed. None for a tool.
    read_records: Callable[[Run], Mapping[str, Any]] | None = None

    def path(self, value: str) -> Path:
        """A path from the options. It is relative to `folder`, never to the working directory."""
        return locate(self.folder, value)

    def remote(self, run: Work, inputs: Sequence[Input] = ()) -> Work:
        """A task's `run`, moved to a worker if there is a cluster. `inputs` must be there too."""
        return self.cluster.remote(run, inputs) if self.cluster else run


@dataclass(frozen=True)
class Task:
    """Independent, repeatable work: run again, it yields the same cases in the same batches.

    `run` gets an event that is set when the run must stop. It is abandoned at its next batch
    anyway, so it need only watch the event while it waits for something else. A task that is dear
    to repeat also gives `run_from`, which leaves out that many batches.
    """

    key: str
    run: Work
    run_from: Callable[[Event, int], Generator[Batch, None, None]] | None = None


@dataclass(frozen=True)
class Plan:
    """A run before it starts. `tasks` may be lazy; `total` is the number of results, if known.

    `conclude` gets the run once its results are all stored, and returns warnings about it.
    """

    layout: Layout
    inputs: Sequence[Input]
    tasks: Iterable[Task]
    total: int | None = None
    warnings: Sequence[str] = ()
    conclude: Callable[[Run], Sequence[str]] | None = None


@dataclass(frozen=True)
class Suggestion:
    """A value that the form's picker offers for an option."""

    value: str
    description: str = ""


@dataclass(frozen=True)
class ToolOutput:
    """`data` is the JSON form of `display`. Text is printed as it is."""

    display: "RenderableType"
    data: Any
    warnings: Sequence[str] = ()
    ok: bool = True


@dataclass(frozen=True)
class Tool:
    """A command of an evaluator's own, which needs no store: `runtally EVALUATOR TOOL`."""

    name: str
    summary: str
    run: Callable[[Options, Context], ToolOutput]
    options: Sequence[Option] = field(default_factory=tuple)


@dataclass(frozen=True)
class Export:
    """A format of an evaluator's own for `runtally export`. `write` gets `--out` and `--force`."""

    format: str
    write: Callable[[RunView, Options, Context, Path, bool], ToolOutput]


def lazy_function(target: str) -> Callable[..., ToolOutput]:
    """The function `MODULE:NAME`, imported only when it is called."""
    module, name = target.split(":")

    def call(*arguments: Any) -> ToolOutput:
        made: ToolOutput = getattr(import_module(module), name)(*arguments)
        return made

    return call


class Review(Protocol):
    """What a run leaves for people to decide, as `runtally ties` reaches it."""

    def listing(self, queue: str | None, *, blind: bool) -> ToolOutput:
        """Its `data` is a list."""

    def apply(self, choices: Sequence[tuple[str, Any]], *, settle: bool) -> ToolOutput:
        """Record all of the choices or none. Each comes with where it was written."""


class Evaluator(ABC):
    """Keep the module that defines one light: help and forms import it."""

    summary: str
    options: Sequence[Option]
    tools: Sequence[Tool] = ()
    # The options of each run that `runtally demo` makes.
    demos: Sequence[Mapping[str, Any]] = ()
    has_breakdowns = False
    # The parts of its cases, which `read_items` gives.
    items: ItemTable | None = None
    # Whether it sends work to the cluster that `--scheduler` names, as `Context.remote` does.
    uses_cluster = False
    exports: Sequence[Export] = ()

    @abstractmethod
    def plan(self, options: Options, context: Context) -> Plan:
        """Check the inputs and cut the work into tasks. Raise `InputError` to refuse."""

    @abstractmethod
    def render(self, view: CaseView) -> "RenderableType":
        """Show one case from what was stored: the input files may be gone."""

    def read_items(self, view: RunView) -> Iterable[ItemChunk]:
        """Rebuild the `items` of every system from what a run stored, a chunk at a time.

        The input files may be gone, and the run may be unfinished or from an older version.
        Items of results that were not stored are left out of the view.
        """
        return ()

    def break_down(self, view: RunView, system: str) -> Sequence[Breakdown]:
        """Analyse one system from what was stored. Set `has_breakdowns` too."""
        return ()

    def replan(self, view: RunView, options: Options, context: Context) -> Plan | None:
        """Plan a run again from what it stored, if that is enough."""
        return None

    def plan_import(self, data: bytes, path: Path) -> Plan | None:
        """Plan a run that records another tool's results, if this is a file that it reads."""
        return None

    def review(self, view: RunView, options: Options, context: Context, by: str) -> Review | None:
        """Open a run's ties for the person `by`, if its runs have any."""
        return None

    def suggest(self, option: str, options: Options, context: Context) -> Sequence[Suggestion]:
        """The choices for a pickable option, given the others as they stand."""
        return ()
