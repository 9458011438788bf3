"""Commands on what people decide: ties and rescore."""

import sys
from functools import partial
from typing import Any

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.printing import run_and_print
from runtally.cli.surroundings import workbench
from runtally.plugin.files.json_lines import json_objects
from runtally.plugin.files.text import decode, read_bytes, read_stream


@click.command(cls=Command, params=[json_option])
@click.argument("reference", metavar="RUN")
@click.option("--list", "as_list", is_flag=True, help="Print a table instead of opening the panel.")
@click.option(
    "--queue",
    metavar="NAME",
    help="Open or list this queue instead of the open ties: priority, close, decided, all, ...",
)
@click.option("--share", metavar="K/N", help="Take only the Kth of N people's parts of the work.")
@click.option("--status", is_flag=True, help="Say whether the open ties could change the ranking.")
@click.option("--apply", "source", metavar="FILE", help="Record the decisions in JSON; - is stdin.")
@click.option("--settle", is_flag=True, help="Let the applied decisions settle conflicts.")
@click.option("--by", metavar="NAME", help="Who decides. Default: $RUNTALLY_USER, else the login.")
@click.option("--blind", is_flag=True, help="Hide which system said what.")
def ties(
    reference: str,
    as_list: bool,
    queue: str | None,
    share: str | None,
    status: bool,
    source: str | None,
    settle: bool,
    by: str | None,
    blind: bool,
    as_json: bool,
) -> None:
    """Resolve a run's ties in the panel, or list and decide them as JSON."""
    if settle and source is None:
        raise click.UsageError("--settle needs --apply; in the panel, use the queue 'conflicts'.")
    if status and (source is not None or as_list or queue):
        raise click.UsageError("--status goes without --apply, --list and --queue.")
    if share is not None and (status or source is not None):
        raise click.UsageError("--share divides the panel and the list, not --apply or --status.")
    bench = workbench()
    if source is not None:
        piped = source == "-"
        name = "standard input" if piped else source
        data = read_stream(sys.stdin.buffer, name) if piped else read_bytes(bench.folder / source)
        choices = [
            (f"{name}:{line}", value) for line, value in json_objects(decode(data, name), name)
        ]
        output.report(bench.review(reference, by).apply(choices, settle=settle), as_json)
        return
    run = bench.show(reference)
    review = bench.review(reference, by)  # Before the panel, so that a refusal stays on the screen.
    if share is not None:
        review.take_share(share)
    if status:
        output.report(review.status(), as_json)
    elif as_json or as_list or queue == "all" or not (sys.stdin.isatty() and sys.stdout.isatty()):
        listing = review.listing(queue, blind=blind)
        output.warn(listing.warnings)
        if as_json:
            for entry in listing.data:
                output.print_json(entry)
        else:
            output.show(listing.display)
    else:
        from runtally.tui.app import open_app
        from runtally.tui.panels import open_panel

        if queue:
            review.listing(queue, blind=blind)  # Refuses a queue that does not exist.
        open_app(bench, over=lambda: open_panel(bench, run, review, blind=blind, queue=queue))


@click.command(cls=Command, params=[json_option])
@click.argument("reference", metavar="RUN")
@click.option("--label", help="A name by which other commands find the new run. Default: the same.")
@click.option("--note", help="Any words to keep with it.")
def rescore(reference: str, as_json: bool, **options: Any) -> None:
    """Record a new run from a run's stored inputs, with the decisions made so far."""
    run_and_print(partial(workbench().rescore, reference, **options), as_json)
