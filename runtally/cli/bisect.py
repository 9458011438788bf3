"""`runtally bisect`: the commit at which a job's results went wrong."""

from typing import TYPE_CHECKING

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.surroundings import workbench

if TYPE_CHECKING:
    from runtally.runner.bisect import Bisection, Step

_UNDECIDED = 1
_MOST_CASES = 10


@click.command(cls=Command, params=[json_option])
@click.argument("job")
@click.option("--good", metavar="REV", required=True, help="A revision from before the change.")
@click.option("--bad", metavar="REV", required=True, help="A later revision that has it.")
@click.option("--case", metavar="KEY", help="Judge each commit by this case alone.")
@click.option("--system", metavar="NAME", help="The one to vary, if several have a repo.")
def bisect(
    job: str, good: str, bad: str, case: str | None, system: str | None, as_json: bool
) -> None:
    """Find the first commit at which a job's cases regress, or else change.

    The job's reasoner or model needs 'repo' and 'build' in runtally.hjson.
    """
    found = workbench().bisect(job, good=good, bad=bad, case=case, system=system, on_step=_tell)
    if as_json:
        output.print_json(found.to_json())
    else:
        from runtally.plugin.display import plain

        output.show(plain("\n".join(_conclusion(found))))
    if found.commit is None:
        raise click.exceptions.Exit(_UNDECIDED)


def _tell(step: "Step") -> None:
    run = f"run {step.run}" if step.run else ""
    why = f" ({step.reason})" if step.reason else ""
    output.tell(f"{step.verdict:<7} {step.commit[:12]} {run:<8} {step.subject}{why}")


def _conclusion(found: "Bisection") -> list[str]:
    steps = {step.commit: step for step in found.steps}
    lines = [
        "The first bad commit is:"
        if found.commit
        else "Commits that could not be run hide the first bad one. It is one of:"
    ]
    lines += [f"  {commit} {steps[commit].subject}" for commit in found.candidates]
    more = len(found.cases) - _MOST_CASES
    cases = ", ".join(found.cases[:_MOST_CASES]) + (f" and {more} more" if more > 0 else "")
    last_good = next(step for step in reversed(found.steps) if step.verdict == "good")
    command = f"runtally diff {last_good.run} {steps[found.candidates[-1]].run}"
    return [*lines, f"{found.criterion.capitalize()}: {cases}", f"'{command}' shows the change."]
