"""`runtally prune`: deleting old runs, after showing them."""

import sys
from typing import Any

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.surroundings import workbench
from runtally.records.errors import InputError


@click.command(cls=Command, params=[json_option])
@click.option("--older-than", metavar="AGE", help="Runs that began this long ago: 12h, 90d, 8w.")
@click.option(
    "--keep",
    type=click.IntRange(min=0),
    metavar="N",
    help="Keep each evaluator's N newest finished runs, and any that are newer.",
)
@click.option("--evaluator", metavar="NAME", help="Only this evaluator's runs.")
@click.option("--label", metavar="NAME", help="Only runs with this label, except the newest.")
@click.option("--cache", is_flag=True, help="Also delete the models' cached answers.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def prune(dry_run: bool, yes: bool, as_json: bool, **rule: Any) -> None:
    """Free space by deleting old runs, after showing them.

    Baselines, labelled runs, running runs and runs whose texts have decisions are spared. Given
    both --older-than and --keep, a run goes only if both allow it.
    """
    from runtally.views.pruning import pruning_outcome, pruning_plan

    bench = workbench()
    pruning = bench.prune(**rule, dry_run=True)
    must_ask = pruning.loses_data and not (yes or dry_run)
    if not as_json:
        output.show(pruning_plan(pruning))
    if must_ask and (as_json or not (sys.stdin.isatty() and sys.stdout.isatty())):
        hint = "Add --yes to delete without being asked, or --dry-run only to look."
        raise InputError("nothing was deleted", hint=hint)
    if must_ask and not click.confirm("Go on?", err=True):
        raise InputError("nothing was deleted")
    if not dry_run:
        pruning = bench.carry_out(pruning)
    if as_json:
        output.print_json(pruning.to_json())
    elif not dry_run:
        output.show(f"{pruning_outcome(pruning)}\n")
