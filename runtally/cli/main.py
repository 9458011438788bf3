"""The `runtally` command, and its exit statuses."""

import contextlib
import gc
import io
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from typing import Any

import click

from runtally.cli import (
    bisect,
    breakdown,
    demo,
    diff,
    export,
    output,
    prune,
    run,
    runs,
    sql,
    table,
    ties,
    trend,
)
from runtally.cli.command import Group, shared_parameters
from runtally.cli.interrupts import INTERRUPTED, exit_on_unheard_interrupt
from runtally.cli.surroundings import workbench
from runtally.cli.tools import ToolGroup
from runtally.records.errors import (
    NO_ROOM,
    DiskFull,
    InputError,
    Interrupted,
    RunFailed,
    RuntallyError,
)
from runtally.runner.registry import evaluator_names

_CLOSED_PIPE = 141


class MainGroup(Group):
    """The top command, which gives Ctrl-C, a closed pipe and a full disk their exit statuses."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse the arguments. That may print help, and so meet a closed pipe."""
        with _translate_exit_statuses(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, and flush its output while a failure can still be reported."""
        with _translate_exit_statuses(ctx):
            result = super().invoke(ctx)
            sys.stdout.flush()
        return result


@contextlib.contextmanager
def _translate_exit_statuses(context: click.Context) -> Iterator[None]:
    """Exit with 130 on Ctrl-C and 141 on a closed pipe, and report a full disk.

    Click would exit with 1 for the first two, which here means that a gate failed.
    """
    try:
        yield
    except KeyboardInterrupt as interruption:
        if isinstance(interruption, Interrupted):
            output.tell(f"Interrupted. 'runtally resume {interruption.run_id}' finishes the run.")
        context.exit(INTERRUPTED)
    except RuntimeError as error:
        # DuckDB reports Ctrl-C in this way.
        if not isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise
        context.exit(INTERRUPTED)
    except BrokenPipeError:
        output.drop_output(sys.stdout, sys.stderr)
        context.exit(_CLOSED_PIPE)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        output.drop_output(sys.stdout)
        hint = "Free some space where the output goes, or in TMPDIR."
        raise DiskFull(str(error.strerror), where=error.filename, hint=hint) from error


@click.group(
    cls=MainGroup,
    invoke_without_command=True,
    params=shared_parameters(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="runtally", message="%(package)s %(version)s")
@click.pass_context
def runtally(context: click.Context) -> None:
    """Run evaluators, keep every run, and see which cases changed.

    With no command, open the app. RUN is an id, a label, last, last~2, baseline or an exported
    store; RUN:SYSTEM picks a system.
    """
    if context.invoked_subcommand is None:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise InputError(
                "the app needs a terminal", hint="'runtally --help' lists the commands."
            )
        from runtally.tui.app import open_app

        bench = workbench()
        bench.run_ids("")  # A bad store is refused here, where the message stays on the screen.
        open_app(bench)


for command in (
    *(run.run, run.resume, run.retry, run.cancel, demo.demo),
    *(runs.runs, runs.show, runs.cases, breakdown.breakdown, runs.edit, runs.rm, prune.prune),
    *(diff.diff, bisect.bisect, table.table, table.curve, trend.trend, sql.sql),
    *(ties.ties, ties.rescore, export.export, export.import_),
    *map(ToolGroup, evaluator_names()),
):
    if command.name not in runtally.commands:
        runtally.add_command(command)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line and exit. An error is printed as one message, not as a traceback.

    Args:
        arguments: The words after `runtally`. By default, those of this process.
    """
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # Closed, as by >&-.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: PTH123, SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    settings: dict[str, Any] = {}
    try:
        with exit_on_unheard_interrupt():
            runtally.main(arguments, prog_name="runtally", obj=settings)
    except Exception as error:
        with contextlib.suppress(OSError):  # The terminal may be gone.
            if settings.get("debug"):
                traceback.print_exception(error)
            known = isinstance(error, RuntallyError)
            unexpected = f"unexpected {error!r}. Run again with --debug to see where."
            output.tell(str(error) if known else unexpected, "error: ", "bold red")
        sys.exit(getattr(error, "exit_status", RunFailed.exit_status))
    finally:
        gc.freeze()  # Spares the interpreter a last collection over all that was imported.
