"""`runtally diff`: what changed between systems, and the gates on it."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice
from typing import TYPE_CHECKING

import click

from runtally.analysis.limits import read_limits, read_margins
from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.gates import enforce_after, limit_options
from runtally.cli.printing import TABLE_ROWS, read_tag
from runtally.cli.statistics_options import seeds_option, unit_option
from runtally.cli.surroundings import workbench
from runtally.records.errors import InputError
from runtally.records.runs import Run

if TYPE_CHECKING:
    from runtally.analysis.diff.diff import Diff

_FIRST_CASES = 10


@click.command(cls=Command, params=[seeds_option, unit_option, *limit_options(), json_option])
@click.argument("references", metavar="RUN [RUN...]", nargs=-1, required=True)
@click.option(
    "--level",
    type=click.IntRange(1, 3),
    metavar="1|2|3",
    help="List differences in 1: who passed; 2: also steps or score (default); 3: also time.",
)
@click.option("--full", is_flag=True, help="Show every main metric, group, system and difference.")
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"List at most this many differences. Default: {_FIRST_CASES}; {TABLE_ROWS} with --full,"
    " --level, --group or --tag; all in JSON.",
)
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    help="Compare only this metric, in place of the main one. May be repeated.",
)
@click.option("--group", help="List only this group's cases.")
@click.option("--tag", metavar="NAME=VALUE", help="List only cases with this tag.")
@click.option(
    "--case", metavar="KEY", help="Show this case: the items that changed, and each output."
)
@click.option(
    "--items", is_flag=True, help="List each item, such as an attachment, that was fixed or broken."
)
@click.option("--mistake", metavar="KIND", help="List only the items with this kind of mistake.")
@click.option(
    "--fail-on-regression", is_flag=True, help="Exit with 1 if a pass became fail or error."
)
@click.option(
    "--fail-on-significant-drop",
    is_flag=True,
    help="Exit with 1 if the main metric is significantly worse, in all or in a group.",
)
@click.option("--fail-on-change", is_flag=True, help="Exit with 1 if any case's result changed.")
@click.option(
    "--max-drop",
    multiple=True,
    metavar="METRIC[@GROUP]=POINTS",
    help="Exit with 1 if the metric is worse by more than this, such as LAS=0.5. May be repeated.",
)
@click.option(
    "--allow-missing",
    is_flag=True,
    help="Let a gate pass though systems, groups or cases of the base are missing or skipped.",
)
def diff(
    references: tuple[str, ...],
    level: int | None,
    full: bool,
    metrics: tuple[str, ...],
    seeds: bool | None,
    unit: tuple[str, ...],
    group: str | None,
    tag: str | None,
    case: str | None,
    items: bool,
    mistake: str | None,
    fail_on_regression: bool,
    fail_on_significant_drop: bool,
    fail_on_change: bool,
    max_drop: tuple[str, ...],
    allow_missing: bool,
    floors: tuple[str, ...],
    ceilings: tuple[str, ...],
    limit: int | None,
    as_json: bool,
) -> None:
    """Compare the systems of one run, or several runs with the first."""
    from runtally.views.diffs import diff_report

    limits, wanted = read_limits(floors, ceilings), read_tag(tag)
    read_margins(max_drop)  # A typing mistake is refused before any work.
    if (items or mistake is not None) and (case is not None or group or tag):
        hint = "--case shows one case's items; 'runtally sql' can filter them in any way."
        raise InputError("--items and --mistake take no --case, --group or --tag", hint=hint)
    compared = workbench().diff(*references, metrics=metrics, seeds=seeds, unit=unit)
    compared.select(level or 2, group=group, tag=wanted)
    failures = compared.broken_limits(limits)
    if limits and not allow_missing:
        failures += compared.gaps()
    if fail_on_regression:
        failures += compared.gate_failures(allow_missing=allow_missing)
    if fail_on_significant_drop or fail_on_change or max_drop:
        failures += compared.gate_failures(
            significant=fail_on_significant_drop,
            change=fail_on_change,
            max_drop=max_drop,
            allow_missing=allow_missing,
        )
    output.warn(compared.warnings)
    with enforce_after(failures):
        if case is not None:
            sides = {side.label: (side.run, side.system) for side in compared.sides}
            _print_case(list(sides.values()), case, as_json)
        elif items or mistake is not None:
            _print_items(compared, mistake, limit, as_json)
        elif as_json:
            output.print_json(compared.to_json(limit))
        else:
            rows = TABLE_ROWS if full or level or group or wanted else _FIRST_CASES
            output.show(diff_report(compared, limit or rows, full=full))


def _print_items(compared: "Diff", mistake: str | None, limit: int | None, as_json: bool) -> None:
    from runtally.views.moved_items import moved_items_table

    if not (items := compared.items):
        evaluator = compared.sides[0].run.evaluator
        hint = "--case KEY lists the items that changed in one case."
        raise InputError(f"{evaluator} does not grade its items one by one", hint=hint)
    moved = (one for pair in compared.pairs for one in items.moved(pair, mistake))
    if as_json:
        for one in islice(moved, limit):
            output.print_json(asdict(one))
    elif shown := list(islice(moved, limit or TABLE_ROWS)):
        output.show(moved_items_table(shown))
        if next(moved, None):
            output.tell(f"These are the first {len(shown)} items; raise --limit to see more.")
    else:
        output.tell(f"No {'such ' * bool(mistake)}item was fixed or broken.")


def _print_case(sources: Sequence[tuple[Run, str]], key: str, as_json: bool) -> None:
    from runtally.views.cases import case_title, item_changes_report, versions_report

    bench = workbench()
    key = bench.case_key(key, sources[-1][0])
    versions, changes = bench.case_versions(key, sources), bench.items_between(key, sources)
    if as_json:
        for result in (result for view in versions for result in view.results):
            items = [change.to_json(result.system) for change in changes]
            output.print_json(result.to_json() | {"changed_items": items})
    else:
        output.show(case_title(versions[-1].case).append("\n"))
        output.show(item_changes_report(changes))
        output.show(versions_report(sources[0][0].evaluator, versions))
