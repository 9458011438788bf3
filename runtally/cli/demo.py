"""The `demo` command."""

import sys
from functools import partial

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.printing import run_and_print
from runtally.cli.surroundings import workbench
from runtally.records.errors import InputError
from runtally.runner.registry import evaluator_names, load_evaluator


@click.command(cls=Command, params=[json_option])
def demo(as_json: bool) -> None:
    """Run the bundled examples, then open the app on a terminal."""
    bench = workbench()
    demos = [
        (name, options) for name in evaluator_names() for options in load_evaluator(name).demos
    ]
    faults = []
    for name, options in demos:
        try:
            run_and_print(partial(bench.run, name, **options), as_json)
        except InputError as fault:
            faults.append(f"the {name} demo cannot run: {fault}")
    if len(faults) == len(demos):
        raise InputError("\n".join(faults))
    output.warn(faults)
    if not as_json and sys.stdin.isatty() and sys.stdout.isatty():
        from runtally.tui.app import open_app

        open_app(bench)
