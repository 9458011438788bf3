"""The diff command."""

from collections.abc import Sequence

import click

from runtally.analysis.gates import read_limits
from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.gates import enforce, limit_options
from runtally.cli.printing import TABLE_ROWS, limit_option, read_tag
from runtally.cli.surroundings import workbench
from runtally.records.runs import Run


@click.command(cls=Command, params=[limit_option("differences"), *limit_options(), json_option])
@click.argument("references", metavar="RUN [RUN...]", nargs=-1, required=True)
@click.option(
    "--level",
    type=click.IntRange(1, 3),
    default=2,
    metavar="1|2|3",
    help="List differences in 1: who passed; 2: also steps or score (default); 3: also time.",
)
@click.option("--group", help="List only this group's cases.")
@click.option("--tag", metavar="NAME=VALUE", help="List only cases with this tag.")
@click.option("--case", metavar="KEY", help="Show each system's output on this one case.")
@click.option(
    "--fail-on-regression", is_flag=True, help="Exit with 1 if a pass became fail or error."
)
@click.option(
    "--fail-on-significant-drop",
    is_flag=True,
    help="Exit with 1 if the main metric is significantly worse, in all or in a group.",
)
@click.option(
    "--allow-missing",
    is_flag=True,
    help="Let a gate pass though systems, groups or cases of the base are missing or skipped.",
)
def diff(
    references: tuple[str, ...],
    level: int,
    group: str | None,
    tag: str | None,
    case: str | None,
    fail_on_regression: bool,
    fail_on_significant_drop: bool,
    allow_missing: bool,
    floors: tuple[str, ...],
    ceilings: tuple[str, ...],
    limit: int | None,
    as_json: bool,
) -> None:
    """Compare the systems of one run, or several runs with the first."""
    from runtally.views.diffs import diff_report

    limits, wanted = read_limits(floors, ceilings), read_tag(tag)
    compared = workbench().diff(*references, level=level)
    if group or wanted:
        compared.select(level, group=group, tag=wanted)
    failures = compared.broken_limits(limits)
    output.warn(compared.warnings)
    if case is not None:
        _print_case([(side.run, side.system) for side in compared.sides], case, as_json)
    elif as_json:
        output.print_json(compared.to_json(limit))
    else:
        output.show(diff_report(compared, limit or TABLE_ROWS))
    if limits and not allow_missing:
        failures += compared.gaps()
    if fail_on_regression:
        failures += compared.gate_failures(allow_missing=allow_missing)
    if fail_on_significant_drop:
        failures += compared.gate_failures(significant=True, allow_missing=allow_missing)
    enforce(failures)


def _print_case(sources: Sequence[tuple[Run, str]], key: str, as_json: bool) -> None:
    from runtally.views.cases import case_title, versions_report

    versions = workbench().case_versions(key, sources)
    if as_json:
        for result in (result for view in versions for result in view.results):
            output.print_json(result.to_json())
    else:
        output.show(case_title(versions[-1].case).append("\n"))
        output.show(versions_report(sources[0][0].evaluator, versions))
