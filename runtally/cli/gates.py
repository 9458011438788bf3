"""Gates: what a user's CI asks of a run, and the exit status when it is not met."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from runtally.cli import output

GATE_FAILED = 1


def limit_options() -> list[click.Parameter]:
    """Make `--min` and `--max`, whose values reach a command as `floors` and `ceilings`."""
    return [
        click.Option(
            [flag, name],
            multiple=True,
            metavar="METRIC[@GROUP]=VALUE",
            help=f"Exit with 1 if a system is {side} this, such as 0.8 or 80%. May be repeated.",
        )
        for flag, name, side in (("--min", "floors", "under"), ("--max", "ceilings", "over"))
    ]


def enforce(failures: Sequence[str]) -> None:
    """Print the reasons why gates failed and exit with status 1, if there are any."""
    for reason in dict.fromkeys(failures):
        output.tell(reason, "gate failed: ", "bold red")
    if failures:
        raise click.exceptions.Exit(GATE_FAILED)


@contextmanager
def enforce_after(failures: Sequence[str]) -> Iterator[None]:
    """Let the block print a report, then `enforce` the gates, even if `head` cut the report off."""
    try:
        yield
        if failures and sys.stdout:
            sys.stdout.flush()
    except BrokenPipeError:
        if not failures:
            raise
        output.drop_output(sys.stdout)
    enforce(failures)
