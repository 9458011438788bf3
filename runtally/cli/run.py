"""Commands that make runs: run, resume, retry and cancel."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import click
from click.shell_completion import CompletionItem

from runtally.analysis.limits import Limit, read_limits
from runtally.cli import output
from runtally.cli.command import Command, DeclaredCommand, Group, shared_parameters
from runtally.cli.completion import job_names, offer
from runtally.cli.gates import limit_options
from runtally.cli.printing import run_and_print
from runtally.cli.surroundings import workbench
from runtally.plugin import Options
from runtally.records.errors import InputError
from runtally.runner.registry import evaluator_names, load_evaluator
from runtally.runner.request import (
    COMMON_OPTIONS,
    JOBS_AS_BEFORE,
    RETRY_OPTIONS,
    SCHEDULER,
    run_options,
)

_DETACH = click.Option(
    ["--detach"], is_flag=True, help="Run in the background, where a closed terminal does no harm."
)


class RunGroup(Group):
    """`runtally run`. Its commands are the installed evaluators; any other name is a job."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """List the installed evaluators."""
        return evaluator_names()

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """Offer the evaluators and the configuration's jobs."""
        return [*super().shell_complete(ctx, incomplete), *offer(job_names(ctx), incomplete)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        """Build the command for an evaluator from its options, or else the command for a job."""
        summary, options = "Run a job from runtally.hjson.", [*COMMON_OPTIONS]
        if cmd_name in evaluator_names():
            summary, options = load_evaluator(cmd_name).summary, run_options(cmd_name)
        taken = {option.flag for option in options}
        limits = [limit for limit in limit_options() if taken.isdisjoint(limit.opts)]
        command = DeclaredCommand(
            cmd_name, summary, options, partial(_run, cmd_name), [_DETACH, *limits]
        )
        if cmd_name not in evaluator_names():
            # So that `run nall suite/` is told about its name, not about its arguments.
            command.context_settings = {"ignore_unknown_options": True, "allow_extra_args": True}
        return command


run = RunGroup(
    "run",
    help="Run an evaluator, or a job from runtally.hjson.",
    subcommand_metavar="EVALUATOR|JOB [ARGS]...",
    params=shared_parameters(),
)


def _run(
    name: str,
    /,
    as_json: bool,
    floors: Sequence[str] = (),
    ceilings: Sequence[str] = (),
    **options: Any,
) -> None:
    bench, limits = workbench(), _read_limits(floors, ceilings, options)
    if extra := click.get_current_context().args:
        if name in bench.context().config.section("jobs"):
            hint = "Set its options in runtally.hjson."
            raise InputError(f"a job does not take '{extra[0]}'", hint=hint)
        options = {}
    run_and_print(partial(bench.run, name, **options), as_json, limits)


def _read_limits(floors: Sequence[str], ceilings: Sequence[str], options: Options) -> list[Limit]:
    limits = read_limits(floors, ceilings)
    if limits and options.get("detach"):
        hint = "Give them to 'runtally show' when it has finished."
        raise InputError("a detached run cannot be held to --min or --max", hint=hint)
    return limits


def _is_trusted(reference: str, trust: bool, *, retry: bool = False) -> bool:
    """Return `trust`, or on a terminal ask whether someone else's run may be executed."""
    if trust or not sys.stdin.isatty():
        return trust
    if notice := workbench().trust_notice(reference, retry=retry):
        output.tell(notice)
        if not click.confirm("Run it?", err=True):
            raise InputError("nothing was run")
    return notice is not None


def _resume(reference: str, as_json: bool, trust: bool, **options: Any) -> None:
    trust = _is_trusted(reference, trust)
    run_and_print(partial(workbench().resume, reference, trust=trust, **options), as_json)


def _retry(
    reference: str,
    as_json: bool,
    trust: bool,
    floors: Sequence[str] = (),
    ceilings: Sequence[str] = (),
    **options: Any,
) -> None:
    limits = _read_limits(floors, ceilings, options)
    trust = _is_trusted(reference, trust, retry=True)
    run_and_print(partial(workbench().retry, reference, trust=trust, **options), as_json, limits)


_GOING_ON = [
    click.Argument(["reference"], metavar="RUN"),
    click.Option(["--trust"], is_flag=True, help="Run an imported run's commands unasked."),
    _DETACH,
]
resume = DeclaredCommand(
    "resume",
    "Finish an interrupted run, unless its inputs have changed.",
    [JOBS_AS_BEFORE, SCHEDULER],
    _resume,
    _GOING_ON,
)
retry = DeclaredCommand(
    "retry",
    "Record a new run that asks again only for the cases that ended in an error.",
    RETRY_OPTIONS,
    _retry,
    [*_GOING_ON, *limit_options()],
)


@click.command(cls=Command)
@click.argument("reference", metavar="RUN")
def cancel(reference: str) -> None:
    """Stop a running run, keeping what is done."""
    workbench().cancel(reference)
    output.tell("Asked the run to stop.")
