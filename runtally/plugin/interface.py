"""The interface between runtally and an evaluator: what it supplies, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from runtally.plugin.config import Config
from runtally.plugin.files.paths import locate
from runtally.plugin.options import Option, Options
from runtally.records.basis import Basis
from runtally.records.cases import Batch, Cache, CasePairing, CaseView
from runtally.records.decisions import DecisionLog
from runtally.records.items import ItemChunk, ItemTable
from runtally.records.metrics import Metric
from runtally.records.retries import Retry
from runtally.records.run_view import RunView
from runtally.records.runs import Input, Layout, Run

if TYPE_CHECKING:
    from rich.console import RenderableType


class Closable(Protocol):
    """Anything that must be closed after use, such as a loaded model."""

    def close(self) -> None:
        """Release what it holds."""


Value = TypeVar("Value")
Resource = TypeVar("Resource", bound=Closable)
Work = Callable[[Event], Generator[Batch, None, None]]


class Cluster(Protocol):
    """The worker machines of `--scheduler`.

    Whatever is sent to them is pickled, and is run again if its worker dies.
    """

    @property
    def width(self) -> int:
        """The number of calls to have under way at once, to keep every worker busy."""

    def remote(self, run: Work, inputs: Sequence[Input]) -> Work:
        """Wrap a task's `run` so that a worker runs it, after checking its copies of `inputs`."""

    def call_on(
        self, make: Callable[[], Resource], work: Callable[[Resource, Event], Value], stop: Event
    ) -> Value:
        """Call `work` on a worker, with a resource that is slow to make, and return its result.

        Args:
            make: Makes the resource. A worker keeps it for this run's later calls.
            work: Gets the resource, and an event that is set when it should give up.
            stop: Set it to stop waiting for the result.

        Raises:
            Stopped: `stop` was set.
            RunFailed: The call raised an error, or the cluster is gone.
        """


@dataclass(frozen=True)
class Context:
    """The surroundings of a run or a tool. A tool has no store, so it gets only the first two.

    Attributes:
        folder: Where relative paths in the options start.
        config: The user's `runtally.hjson`.
        decisions: This evaluator's log of what people have decided.
        resuming: Whether the run has begun before, or is a retry of one that has.
        cache: The values that runs have stored in `Batch.cached`.
        cluster: The workers of `--scheduler`, if it was given.
        read_records: Gives a run's `Batch.records`, with those from before it was resumed.
        read_all_records: Gives the distinct records of one name among this evaluator's runs.
    """

    folder: Path
    config: Config
    decisions: DecisionLog | None = None
    resuming: bool = False
    cache: Cache | None = None
    cluster: Cluster | None = None
    read_records: Callable[[Run], Mapping[str, Any]] | None = None
    read_all_records: Callable[[str], Sequence[Any]] | None = None

    def path(self, value: str) -> Path:
        """Resolve a path from the options against `folder`, not the working directory."""
        return locate(self.folder, value)

    def remote(self, run: Work, inputs: Sequence[Input] = ()) -> Work:
        """Wrap a task's `run` so that it goes to a worker, if there is a cluster.

        Args:
            run: The task's generator function. It must be picklable.
            inputs: Files that the worker must have at the same paths, with the same content.
        """
        return self.cluster.remote(run, inputs) if self.cluster else run


@dataclass(frozen=True)
class Task:
    """A piece of a run that can be done on any thread, independently of the others.

    It must be repeatable: run again, it yields the same cases in the same batches. That is how
    `resume` knows which batches to skip.

    Attributes:
        key: Its name, which is unique in the run.
        run: Yields its batches. It is given an event that is set when the run must stop. The task
            is abandoned at its next batch anyway, so it need only watch the event in a long wait.
        run_from: Like `run`, but leaves out the given number of batches. Supply it if repeating
            them on `resume` would be slow.
    """

    key: str
    run: Work
    run_from: Callable[[Event, int], Generator[Batch, None, None]] | None = None


@dataclass(frozen=True)
class Plan:
    """What a run will do, as `Evaluator.plan` returns it.

    Attributes:
        layout: The systems, the names of the counts, and the metrics.
        inputs: The files that the results depend on. `resume` refuses if one has changed.
        tasks: The work. It may be a lazy iterator.
        total: The number of results, if known. The run fails if its tasks give another number.
        warnings: What the user should know of the inputs. They are stored with the run.
        conclude: Gets the run once all results are stored, and returns more warnings.
        jobs_per_core: The default of `--jobs` for each core. Raise it if tasks often wait.
        retry_tasks: Gives the tasks of `runtally retry`, which yield exactly the results that a
            `Retry` names. Leave it out if asking again cannot mend an error.
        judged_together: The groups in which one case's result depends on the others. An error in
            such a group makes `retry` ask for all of its cases.
    """

    layout: Layout
    inputs: Sequence[Input]
    tasks: Iterable[Task]
    total: int | None = None
    warnings: Sequence[str] = ()
    conclude: Callable[[Run], Sequence[str]] | None = None
    jobs_per_core: int = 1
    retry_tasks: Callable[[Retry], Iterable[Task]] | None = None
    judged_together: Collection[str] = ()


@dataclass(frozen=True)
class Suggestion:
    """A value that the form's picker offers for an option."""

    value: str
    description: str = ""


@dataclass(frozen=True)
class ToolOutput:
    """What a tool, an export or a review has to tell the user.

    Attributes:
        display: What the command prints. A `str` is printed as it is, with no markup.
        data: The same as a JSON value, for `--json` and the Python API.
        warnings: Printed on standard error.
        ok: False makes a tool's command exit with status 1.
    """

    display: "RenderableType"
    data: Any
    warnings: Sequence[str] = ()
    ok: bool = True


@dataclass(frozen=True)
class Tool:
    """A command of an evaluator's own, `runtally EVALUATOR TOOL`, which records no run.

    Attributes:
        name: The command's name.
        summary: One sentence for `--help`.
        run: Gets the checked options and a `Context` that has no store.
        options: Its flags and arguments.
    """

    name: str
    summary: str
    run: Callable[[Options, Context], ToolOutput]
    options: Sequence[Option] = field(default_factory=tuple)


@dataclass(frozen=True)
class Export:
    """A format of an evaluator's own for `runtally export`.

    Attributes:
        format: Its name, for `--format`.
        write: Gets the run, its options, a context, the `--out` path and the `--force` flag.
    """

    format: str
    write: Callable[[RunView, Options, Context, Path, bool], ToolOutput]


@dataclass(frozen=True)
class DemoStory:
    """How `runtally demo` tells of the first of an evaluator's `demos`.

    It holds no result. The demo reads the scores and the finding from the run that it has made.

    Attributes:
        intro: A sentence or two on what is compared, and on which data.
        look_for: The kind of finding to report. `group` is the group in which the first two
            systems differ most surely. `cases` are those that only one of them passes. `items` are
            those that the second fixed and broke, which needs an `ItemGrading`. `ties` is what
            `Review.status` says. All but `ties` need a run of two systems or more.
        config: A configuration that the `demos` use in place of the user's.
    """

    intro: str
    look_for: Literal["group", "cases", "items", "ties"]
    config: Path | None = None


def lazy_function(target: str) -> Callable[..., Any]:
    """Return a stand-in for the function `MODULE:NAME`, which imports it when it is called.

    Use it for a `Tool`, an `Export` or the like, so that `runtally --help` does not import them.
    """
    module, name = target.split(":")

    def call(*arguments: Any) -> Any:
        return getattr(import_module(module), name)(*arguments)

    return call


class Review(Protocol):
    """The ties that a run leaves for people to decide. `runtally ties` works through this."""

    def take_share(self, share: str) -> None:
        """Keep only one person's part of the work, which is given as `K/N`.

        Raises:
            InputError: That is not a share.
        """

    def status(self) -> ToolOutput:
        """Say how many ties are open, and whether they could still change the ranking."""

    def listing(self, queue: str | None, *, blind: bool) -> ToolOutput:
        """List the ties of one queue, with an entry of `data` for each.

        Args:
            queue: The queue's name, or None for the ties that are still open.
            blind: Hide which system said what.
        """

    def apply(self, choices: Sequence[tuple[str, Any]], *, settle: bool) -> ToolOutput:
        """Record all of the choices as decisions, or none of them.

        Args:
            choices: Pairs of a place (such as `FILE:LINE`, for messages) and a choice's JSON.
            settle: Let the choices settle conflicts between earlier decisions.

        Raises:
            InputError: A choice is not valid.
        """


class Evaluator(ABC):
    """The base class of evaluators. A subclass must supply `plan` and `render`.

    Keep the module that defines one quick to import, since `--help` and the app's form import it.

    Attributes:
        summary: One sentence for `--help`.
        options: The options of `runtally run EVALUATOR`.
        tools: Its own commands.
        demos: The options of each run that `runtally demo` makes.
        demo_story: What the demo says of the first of them. Without it, only the scores.
        items: Declares the parts of its cases, which `read_items` gives.
        pairing: How a diff finds its cases in a file that was renamed or edited. Else by key.
        uses_cluster: Whether it can send work to `--scheduler`, through `Context.remote`.
        exports: Its own formats for `runtally export`.
    """

    summary: str
    options: Sequence[Option]
    tools: Sequence[Tool] = ()
    demos: Sequence[Mapping[str, Any]] = ()
    demo_story: DemoStory | None = None
    items: ItemTable | None = None
    pairing: CasePairing | None = None
    uses_cluster = False
    exports: Sequence[Export] = ()

    @abstractmethod
    def plan(self, options: Options, context: Context) -> Plan:
        """Check the inputs, and divide the work into tasks.

        Args:
            options: A checked value, or the default, for each of `self.options`.
            context: Where paths start, the configuration, and access to the store.

        Raises:
            InputError: The options or the files are not usable. No run is recorded.
        """

    @abstractmethod
    def render(self, view: CaseView) -> "RenderableType":
        """Show one case and its results, from stored data alone: the input files may be gone."""

    def holds_together(self, run: Run, tag: str, group: str) -> bool:
        """Say whether a group's cases that share a value of this tag belong together.

        The sentences of a document do, and so do the cases made from one filling of a template.
        Tests and intervals then take those values, and not the cases, as drawn by chance. It is
        asked of old runs too.
        """
        return False

    def basis(self, run: Run, metric: Metric, context: Context) -> Basis:
        """Say what the scores by a metric rest on, if that is more than a fixed gold standard.

        It is printed with them by `show`, `table` and the exports. It is asked anew each time, of
        old and unfinished runs too, so it may count the decisions that were made since.
        """
        return Basis()

    def conflicting_decisions(self, run: Run, context: Context) -> set[str]:
        """Return the UUIDs of the decisions on a run's texts that contradict each other."""
        return set()

    def read_items(self, view: RunView) -> Iterable[ItemChunk]:
        """Rebuild the `items` of every system from what a run stored, a chunk at a time.

        The input files may be gone, and the run may be unfinished or from an older version.
        Items of results that were not stored are left out of the view.
        """
        return ()

    def replan(self, view: RunView, options: Options, context: Context) -> Plan | None:
        """Plan `runtally rescore`: the same run again, from stored data instead of its files.

        Returns:
            None if this evaluator's runs cannot be rescored.
        """
        return None

    def plan_import(self, data: bytes, path: Path) -> Plan | None:
        """Plan `runtally import`: a run that records the results in another tool's file.

        Returns:
            None if `data`, the content of `path`, is not in a format that this evaluator reads.
        """
        return None

    def review(self, view: RunView, options: Options, context: Context, by: str) -> Review | None:
        """Open a run's ties, to be decided by the person named `by`.

        Returns:
            None if this evaluator's runs have no ties.
        """
        return None

    def suggest(self, option: str, options: Options, context: Context) -> Sequence[Suggestion]:
        """List the values that the app offers for a `pickable` option, given the form so far."""
        return ()
