"""`runtally export` and `runtally import`: runs as files."""

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.surroundings import workbench


@click.command(cls=Command, params=[json_option])
@click.argument("references", metavar="RUN...", nargs=-1, required=True)
@click.option(
    "--format",
    "form",
    default="store",
    metavar="F",
    help="store (default), json, csv, parquet, junit, markdown, latex or html;"
    " brat for a rover run, babelnar for a nal run.",
)
@click.option("--out", required=True, metavar="PATH", help="Where to write.")
@click.option("--force", is_flag=True, help="Replace files that are there, except inputs.")
def export(references: tuple[str, ...], form: str, out: str, force: bool, as_json: bool) -> None:
    """Write runs out as files."""
    output.report(workbench().exported(references, form, out, force), as_json)


@click.command("import", cls=Command, params=[json_option])
@click.argument("file")
@click.option("--label", help="A name by which other commands find the run.")
@click.option("--note", help="Any words to keep with it.")
def import_(file: str, label: str | None, note: str | None, as_json: bool) -> None:
    """Merge an exported store's runs and decisions, or record BabelNAR's results as a run."""
    from runtally.views.runs import runs_table

    bench = workbench()
    before = set(bench.run_ids(""))
    found = bench.import_(file, label=label, note=note)
    new = [run for run in found if run.id not in before]
    output.warn(warning for run in new for warning in run.warnings)
    if as_json:
        output.print_json([run.to_json() | {"new": run in new} for run in found])
        return
    output.show(runs_table(found))
    if len(new) < len(found):
        output.tell(f"{len(found) - len(new)} of {len(found)} had been imported before.")
