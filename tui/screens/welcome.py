"""What the list of runs offers while the store is empty."""

from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.text import Text

from runtally.browser import Browser
from runtally.plugin.display import grid, plain
from runtally.records.errors import InputError
from runtally.runner.registry import evaluator_names, load_evaluator

INTRODUCTION = (
    "runtally scores your systems, keeps every run, and shows which cases changed, where,"
    " and whether that is real."
)


@dataclass(frozen=True)
class Offer:
    """A way to a first run.

    Attributes:
        action: The action of the list of runs that takes it.
        name: What its row says.
        about: What will happen.
        command: The same in a shell.
    """

    action: str
    name: str
    about: str
    command: str


OFFERS = (
    Offer(
        "demo",
        "Try the demo",
        "Enter runs the bundled examples, which takes a few seconds and no network."
        " Then Enter opens a run, and ? lists the keys of any screen.",
        "runtally demo",
    ),
    Offer(
        "new",
        "Start a run on your own files",
        "Enter opens a form, which completes paths as you type. A run goes on if you quit.",
        "runtally run EVALUATOR --help",
    ),
    Offer(
        "import",
        "Import runs from a file",
        "Enter asks for a store that someone exported, or a file of BabelNAR's results.",
        "runtally import FILE",
    ),
)


def offer_report(offer: Offer) -> RenderableType:
    """Explain an offer, and name the evaluators."""
    evaluators = grid()
    for name in evaluator_names():
        evaluators.add_row(plain(name, "bold"), plain(load_evaluator(name).summary))
    command = Text.assemble(("In a shell: ", "dim"), (offer.command, "cyan"))
    return Group(offer.about, command, "", evaluators)


def start_demo(bench: Browser) -> list[str]:
    """Start each bundled example in a process of its own, and say why any could not start."""
    faults = []
    for name in evaluator_names():
        for options in load_evaluator(name).demos:
            try:
                bench.for_demo(name).run(name, detach=True, **options)
            except InputError as fault:
                faults.append(f"the {name} demo cannot run: {fault}")
    return faults
