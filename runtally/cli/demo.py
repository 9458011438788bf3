"""`runtally demo`: run each evaluator's examples, and tell what they show."""

import sys
from typing import TYPE_CHECKING

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.gates import enforce
from runtally.cli.printing import print_run
from runtally.cli.surroundings import workbench
from runtally.records.errors import InputError
from runtally.records.runs import Run
from runtally.runner.registry import evaluator_names, load_evaluator

if TYPE_CHECKING:
    from runtally.browser import Browser


@click.command(cls=Command, params=[json_option])
@click.pass_context
def demo(context: click.Context, as_json: bool) -> None:
    """Run the bundled examples, say what they show, and offer to open the app."""
    from runtally.cli.demo_story import Story

    bench = workbench()
    story = Story(bench, context.ensure_object(dict).get("db"))
    if not as_json:
        story.begin()
    runs: list[Run] = []
    for name in evaluator_names():
        made = _run_examples(bench, name, as_json)
        if made and not as_json:
            story.tell(made)
        runs += made
    if not runs:
        raise InputError("none of the examples can run")
    enforce([failure for run in runs for failure in run.gate_failures])
    if as_json:
        return
    story.end()
    # The app would cover the story at once, so it waits until that has been read.
    if sys.stdin.isatty() and sys.stdout.isatty() and _wants_the_app():
        from runtally.tui.app import open_app

        open_app(bench)


def _run_examples(bench: "Browser", name: str, as_json: bool) -> list[Run]:
    """Make an evaluator's demo runs. One that cannot start gets a warning, and the rest go on."""
    runs = []
    for options in load_evaluator(name).demos:
        try:
            with output.progress_bar() as on_progress:
                runs.append(bench.for_demo(name).run(name, on_progress=on_progress, **options))
        except InputError as fault:
            output.warn([f"the {name} demo cannot run: {fault}"])
            continue
        if as_json:
            print_run(runs[-1], as_json)
        else:
            output.warn(runs[-1].caveats)
    return runs


def _wants_the_app() -> bool:
    try:
        return click.confirm("Open it now?", default=True)
    except click.Abort:  # Ctrl-C or Ctrl-D. The runs are complete, so that is a plain no.
        click.echo()
        return False
